import { CANCELLED, type Communication, type Scope } from "@rankscope/core";
import { firstWhere } from "@rankscope/core/internal";

/** Says which operations a selection keeps. One that loses an end, or a member, is dropped whole. */
export class Cut {
  /** By instance: 0 if not yet asked, 1 if kept, 2 if dropped. */
  private readonly verdicts: Uint8Array;

  constructor(
    readonly communication: Communication,
    readonly scope: Scope,
  ) {
    this.verdicts = new Uint8Array(communication.instances.length);
  }

  /** A location's calls that touch its window: the first, and the one after the last. */
  callsInWindow(location: number): [first: number, end: number] {
    const { calls, rankOf } = this.communication;
    const from = this.scope.window?.from[rankOf[location]] ?? Number.NEGATIVE_INFINITY;
    const to = this.scope.window?.to[rankOf[location]] ?? Number.POSITIVE_INFINITY;
    const first = firstWhere(calls.first[location], calls.end[location], (call) => calls.leave.get(call) >= from);
    return [first, firstWhere(first, calls.end[location], (call) => calls.enter.get(call) > to)];
  }

  keepsSend(row: number): boolean {
    const { sends } = this.communication;
    const peer = sends.peer.get(row);
    if (peer === CANCELLED || !this.holds(sends.call.get(row), sends.time.get(row))) return false;
    const receive = sends.receive.get(row);
    return receive < 0 ? this.scope.ranks[peer] !== 0 : this.holdsCompletion(receive);
  }

  keepsReceive(row: number): boolean {
    const { receives, calls } = this.communication;
    const send = receives.send.get(row);
    if (send >= 0) return this.keepsSend(send);
    const peer = receives.peer.get(row);
    if (peer === CANCELLED) return false;
    if (receives.completeCall.get(row) >= 0) return this.scope.ranks[peer] !== 0 && this.holdsCompletion(row);
    const call = receives.call.get(row);
    return this.holds(call, calls.enter.get(call));
  }

  keepsCollective(row: number): boolean {
    const { collectives, instances } = this.communication;
    const instance = collectives.instance.get(row);
    if (instance < 0) return this.holdsMember(row);
    if (this.verdicts[instance] === 0) {
      const members = instances.members.subarray(instances.first[instance], instances.first[instance + 1]);
      this.verdicts[instance] = members.every((member) => this.holdsMember(member)) ? 1 : 2;
    }
    return this.verdicts[instance] === 1;
  }

  private holdsCompletion(row: number): boolean {
    const { receives } = this.communication;
    const complete = receives.completeCall.get(row);
    return this.onOneThread(receives.call.get(row), complete) && this.holds(complete, receives.time.get(row));
  }

  private holdsMember(row: number): boolean {
    const { collectives } = this.communication;
    const call = collectives.call.get(row);
    const complete = collectives.completeCall.get(row);
    return (
      complete >= 0 &&
      collectives.communicator.get(row) >= 0 &&
      this.onOneThread(call, complete) &&
      this.holds(call, collectives.begin.get(row)) &&
      this.holds(complete, collectives.finish.get(row))
    );
  }

  /** Locations are cut one by one, so a request that changes threads cannot be followed and counts as cut. */
  private onOneThread(call: number, other: number): boolean {
    const { calls } = this.communication;
    return calls.locationOf(call) === calls.locationOf(other);
  }

  private holds(call: number, time: number): boolean {
    const { calls, rankOf } = this.communication;
    return this.scope.holds(rankOf[calls.locationOf(call)], calls.callPath.get(call), time);
  }
}
