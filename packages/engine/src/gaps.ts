import type { CallTree, Communication } from "@rankscope/core";
import { callerOf, firstNear, firstSegment, type Segments } from "@rankscope/core/internal";

type VisitTime = (callPath: number, ticks: number) => void;

/** Tells in which call paths the computation between two calls was spent. It is quickest when asked in time order. */
export class Gaps {
  /** By location: the call and the segment that were last looked at. */
  private readonly lastCall: Int32Array;
  private readonly lastSegment: Int32Array;
  /** The gap before this call needs no search. */
  private nextCall = -1;

  constructor(
    private readonly tree: CallTree,
    private readonly communication: Communication,
    private readonly segments: Segments,
  ) {
    this.lastCall = Int32Array.from(communication.calls.first);
    this.lastSegment = Int32Array.from(segments.first);
  }

  /** When the gap before `call`, a row of `location`, begins. */
  startOf(location: number, call: number): number {
    const { calls, locationStart } = this.communication;
    return call > calls.first[location] ? calls.leave.get(call - 1) : locationStart[location];
  }

  /**
   * Visits each call path that has time in the gap before `call`. The order within a gap is not kept, so if only
   * `ticks` of it are wanted, each call path gives the same share.
   */
  before(location: number, call: number, visit: VisitTime, ticks?: number): void {
    const { segments } = this;
    const { calls } = this.communication;
    const index = call - calls.first[location];
    const length = calls.enter.get(call) - this.startOf(location, call);
    let rest = ticks ?? length;
    if (!(rest > 0)) return;
    const share = rest / length;
    const end = segments.end[location];
    let row = this.lastSegment[location];
    if (call !== this.nextCall || index === 0) row = firstSegment(segments, location, index, row);
    this.nextCall = call + 1;
    for (; row < end && segments.call.get(row) === index; row++) {
      // Corrected clocks can make a gap a little shorter than its parts.
      const part = Math.min(rest, share * segments.ticks.get(row));
      if (part > 0) visit(segments.callPath.get(row), part);
      rest -= part;
    }
    this.lastSegment[location] = row;
    if (rest > 0) visit(callerOf(this.tree, calls.callPath.get(call)), rest);
  }

  /** Visits a location's computation from one time to another, and the ticks of each call in that. */
  between(
    location: number,
    from: number,
    to: number,
    compute: VisitTime,
    inCall: (call: number, ticks: number) => void,
  ): void {
    const { calls } = this.communication;
    const inside = (start: number, end: number): number => Math.min(end, to) - Math.max(start, from);
    const end = calls.end[location];
    let call = firstNear(calls.first[location], end, this.lastCall[location], (row) => calls.leave.get(row) > from);
    this.lastCall[location] = call;
    for (let last = this.startOf(location, call); call < end && last < to; call++) {
      const enter = calls.enter.get(call);
      this.before(location, call, compute, inside(last, enter));
      last = calls.leave.get(call);
      if (inside(enter, last) > 0) inCall(call, inside(enter, last));
    }
  }
}
