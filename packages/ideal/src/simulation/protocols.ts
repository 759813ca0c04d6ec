import { CallKind, type Communication, type Run } from "@rankscope/core";
import { isBuffered, isSynchronous } from "@rankscope/core/internal";
import { Protocol } from "./actions.js";

/** A short blocking send that ends this long after it began, just when its receive is posted, has waited for that. */
const SEEN_WAITING_SECONDS = 20e-6;
/** No library uses a rendezvous for less. */
const MIN_RENDEZVOUS_BYTES = 256;

/** Whether a call can have waited for something at `time`. A call of no length at that very time did not. */
function lastsUntil({ calls }: Communication, call: number, time: number): boolean {
  const leave = calls.leave.get(call);
  return time < leave || (time === leave && calls.enter.get(call) < leave);
}

/** How each matched send goes, given its call, its size and what the trace shows. */
export class Protocols {
  private readonly nodeOfRank: Int32Array;
  private readonly waitingTicks: number;
  /**
   * By class of short blocking sends: those that ended when their receive was posted, less those that ended before.
   * A slow send can end just then by chance, so one alone proves nothing.
   */
  private readonly votes = new Int32Array(2 * 33);

  constructor(
    run: Run,
    private readonly communication: Communication,
    private readonly eagerLimit: number,
  ) {
    this.nodeOfRank = run.definitions.system.nodeOfRank;
    this.waitingTicks = SEEN_WAITING_SECONDS * run.ticksPerSecond;
    const { calls, sends } = communication;
    for (let location = 0; location < sends.first.length; location++) {
      for (let send = sends.first[location]; send < sends.end[location]; send++) {
        const call = sends.call.get(send);
        if (calls.kind.get(call) !== CallKind.Send || sends.receive.get(send) < 0) continue;
        if (sends.bytes.get(send) >= eagerLimit) continue;
        if (!lastsUntil(communication, call, sends.partnerEnter.get(send))) this.votes[this.classOf(send)]--;
        else if (this.endsWithPost(send)) this.votes[this.classOf(send)]++;
      }
    }
  }

  of(send: number): number {
    const { communication } = this;
    const { calls, sends } = communication;
    const call = sends.call.get(send);
    const kind = calls.kind.get(call);
    if (isSynchronous(kind)) return Protocol.Rendezvous;
    const bytes = sends.bytes.get(send);
    const isLong = bytes >= this.eagerLimit;
    if (isBuffered(kind) || (!isLong && (kind !== CallKind.Send || bytes < MIN_RENDEZVOUS_BYTES)))
      return Protocol.Eager;
    const completeCall = sends.completeCall.get(send);
    const posted = sends.partnerEnter.get(send);
    const canHaveWaited = completeCall < 0 || lastsUntil(communication, completeCall, posted);
    if (isLong) return canHaveWaited || posted <= calls.enter.get(call) ? Protocol.BySize : Protocol.SeenEager;
    const hasWaited = canHaveWaited && this.endsWithPost(send) && this.votes[this.classOf(send)] >= 0;
    return hasWaited ? Protocol.SeenRendezvous : Protocol.Eager;
  }

  private endsWithPost(send: number): boolean {
    const { calls, sends } = this.communication;
    const call = sends.call.get(send);
    const posted = sends.partnerEnter.get(send);
    return posted - calls.enter.get(call) > Math.max(this.waitingTicks, calls.leave.get(call) - posted);
  }

  /** Libraries choose by size, and have one limit inside a node and another between nodes. */
  private classOf(send: number): number {
    const { sends, rankOf } = this.communication;
    const isInside = this.nodeOfRank[rankOf[sends.locationOf(send)]] === this.nodeOfRank[sends.peer.get(send)];
    return 2 * Math.clz32(sends.bytes.get(send)) + Number(isInside);
  }
}
