import { CallKind, CollectiveOp, type Communication, type EventBatch, EventKind } from "@rankscope/core";
import { firstSegment, Mark } from "@rankscope/core/internal";
import type { Cut } from "./cut.js";

/** The last call, up to `call`, before which every receive and collective that was started is complete. */
function settledCall({ calls, receives, collectives }: Communication, location: number, call: number): number {
  let settled = call;
  let receive = firstSegment(receives, location, call) - 1;
  let collective = firstSegment(collectives, location, call) - 1;
  while (receive >= receives.first[location] || collective >= collectives.first[location]) {
    const ofReceive = receive >= receives.first[location] ? receives.call.get(receive) : -1;
    const ofCollective = collective >= collectives.first[location] ? collectives.call.get(collective) : -1;
    const completed =
      ofReceive > ofCollective ? receives.completeCall.get(receive--) : collectives.completeCall.get(collective--);
    if (completed >= settled) settled = Math.min(settled, Math.max(ofReceive, ofCollective));
  }
  return Math.max(settled, calls.first[location]);
}

/** Follows a location's communication records through the rows that matching made of them, to ask the cut. */
export class RecordFilter {
  private location = 0;
  private call = 0;
  /** No record of an earlier call is kept, or needed to tell what is. */
  private firstNeeded = 0;
  private callKind = 0;
  private callPath = 0;
  /** The next row of each table. */
  private send = 0;
  private receive = 0;
  private collective = 0;
  /** By open request: the kind of record that completes it, and whether it is kept. */
  private readonly requests = new Map<number, { readonly completion: number; readonly isKept: boolean }>();

  constructor(private readonly cut: Cut) {}

  begin(location: number): void {
    const { calls, sends, receives, collectives } = this.cut.communication;
    this.location = location;
    this.call = calls.first[location] - 1;
    this.callKind = CallKind.None;
    // A record may follow its call, as one does whose region was filtered out.
    const [first] = this.cut.callsInWindow(location);
    this.firstNeeded = settledCall(this.cut.communication, location, first - 1);
    this.send = firstSegment(sends, location, this.firstNeeded);
    this.receive = firstSegment(receives, location, this.firstNeeded);
    this.collective = firstSegment(collectives, location, this.firstNeeded);
    this.requests.clear();
  }

  /** Whether it would keep none of so many further events. */
  keepsNoneOf(events: number): boolean {
    return this.call + events < this.firstNeeded;
  }

  /** Call it for every event. */
  follow({ mark, callPath }: EventBatch, at: number): void {
    if (!(mark[at] & Mark.Open)) return;
    this.call++;
    this.callKind = mark[at] >> Mark.KindShift;
    this.callPath = callPath[at];
  }

  /** Call it for every record from Send to CollectiveShare, after `follow`. */
  keeps({ kind, callPath, request, tag }: EventBatch, at: number): boolean {
    const { cut } = this;
    if (this.call < this.firstNeeded) return false;
    // Matching passes over the messages that a collective is made of.
    if (this.callKind === CallKind.Collective && callPath[at] !== this.callPath) return false;
    switch (kind[at]) {
      case EventKind.Send:
        return cut.keepsSend(this.send++);
      case EventKind.Recv:
        return cut.keepsReceive(this.receive++);
      case EventKind.Isend:
        return this.start(request[at], EventKind.IsendComplete, cut.keepsSend(this.send++));
      case EventKind.IrecvRequest:
        return this.start(request[at], EventKind.Irecv, cut.keepsReceive(this.receive++));
      case EventKind.CollectiveRequest:
        return this.start(request[at], EventKind.CollectiveComplete, cut.keepsCollective(this.collective++));
      case EventKind.IsendComplete:
      case EventKind.RequestCancelled:
        return this.finish(request[at], kind[at]) ?? false;
      case EventKind.Irecv:
        return this.finish(request[at], kind[at]) ?? cut.keepsReceive(this.receive++);
      case EventKind.CollectiveComplete:
        return this.finish(request[at], kind[at]) ?? cut.keepsCollective(this.collective++);
      case EventKind.CollectiveEnd: {
        const isImplicit = this.callKind === CallKind.Init || this.callKind === CallKind.Finalize;
        return !isImplicit && tag[at] !== CollectiveOp.DestroyHandle && cut.keepsCollective(this.collective++);
      }
      case EventKind.CollectiveBegin:
        return this.keepsInThisCall(this.collective);
      default:
        return this.keepsInThisCall(this.collective) || this.keepsInThisCall(this.collective - 1);
    }
  }

  private keepsInThisCall(row: number): boolean {
    const { collectives } = this.cut.communication;
    const exists = row >= collectives.first[this.location] && row < collectives.end[this.location];
    return exists && collectives.call.get(row) === this.call && this.cut.keepsCollective(row);
  }

  private start(request: number, completion: number, isKept: boolean): boolean {
    this.requests.set(request, { completion, isKept });
    return isKept;
  }

  private finish(request: number, kind: number): boolean | undefined {
    const open = this.requests.get(request);
    this.requests.delete(request);
    return open?.completion === kind ? open.isKept : undefined;
  }
}
