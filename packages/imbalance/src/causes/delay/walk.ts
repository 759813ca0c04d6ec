import {
  type CallTree,
  type Communication,
  callerOf,
  firstSegment,
  ROW_MASK,
  type Segments,
  type WaitStates,
} from "@rankscope/core";
import { RunningTotals } from "./running-totals.js";

/** Follows each location from call to call, with its exclusive time by call path so far, less its waits. */
export class Walk {
  readonly totals: RunningTotals;
  /** By location: the call at whose entry it stands, its first wait from there on, and the ticks of those before. */
  readonly call: Int32Array;
  readonly wait: Int32Array;
  readonly waited: Float64Array;
  private readonly segment: Int32Array;
  /** By call path: the one that has the rest of the gap before a call there. */
  private readonly callers: Int32Array;

  constructor(
    private readonly communication: Communication,
    private readonly segments: Segments,
    private readonly waits: WaitStates,
    tree: CallTree,
  ) {
    const { calls, locationStart } = communication;
    this.totals = new RunningTotals(calls.first.length, tree.length);
    this.callers = Int32Array.from({ length: tree.length }, (_, node) => callerOf(tree, node));
    this.call = Int32Array.from(calls.first);
    this.wait = Int32Array.from(waits.first);
    this.segment = Int32Array.from(segments.first);
    this.waited = new Float64Array(calls.first.length);
    for (const [location, first] of calls.first.entries()) {
      if (first === calls.end[location]) continue;
      this.totals.select(location);
      this.totals.add(this.callers[calls.callPath.get(first)], calls.enter.get(first) - locationStart[location]);
      this.addSegments(location, first, 1);
    }
  }

  moveTo(location: number, call: number): void {
    const from = this.call[location];
    if (call === from) return;
    if (call > from) this.add(location, from, call, 1);
    else {
      // Only a wait that ends before its cause begins is taken out of turn.
      const segment = firstSegment(this.segments, location, call + 1 - this.communication.calls.first[location]);
      const wait = firstSegment(this.waits, location, call);
      [this.segment[location], this.wait[location]] = [segment, wait];
      this.add(location, call, from, -1);
      [this.segment[location], this.wait[location]] = [segment, wait];
    }
    this.call[location] = call;
  }

  private add(location: number, from: number, to: number, sign: number): void {
    this.totals.select(location);
    this.addCalls(from, to, sign);
    this.addSegments(location, to, sign);
    this.takeOutWaits(location, to, sign);
  }

  private addCalls(from: number, to: number, sign: number): void {
    const { calls } = this.communication;
    const { totals, callers } = this;
    // Calls often come in runs from one place, which are summed before they are booked.
    let path = calls.callPath.get(from);
    let last = calls.leave.get(from);
    let inside = last - calls.enter.get(from);
    let gaps = 0;
    for (let call = from + 1; call <= to; call = (call | ROW_MASK) + 1) {
      const enter = calls.enter.page(call);
      const leave = calls.leave.page(call);
      const callPaths = calls.callPath.page(call);
      const final = to - (call & ~ROW_MASK);
      for (let at = call & ROW_MASK, stop = Math.min(final, ROW_MASK); at <= stop; at++) {
        if (callPaths[at] !== path) {
          totals.add(path, sign * inside);
          totals.add(callers[path], sign * gaps);
          path = callPaths[at];
          inside = gaps = 0;
        }
        gaps += enter[at] - last;
        last = leave[at];
        if (at < final) inside += last - enter[at];
      }
    }
    totals.add(path, sign * inside);
    totals.add(callers[path], sign * gaps);
  }

  /** Moves the parts of the gaps up to the call `to` from the callers to the call paths that had them. */
  private addSegments(location: number, to: number, sign: number): void {
    const { calls } = this.communication;
    const { segments, callers, totals } = this;
    const base = calls.first[location];
    let row = this.segment[location];
    for (const end = segments.end[location]; row < end; row++) {
      const call = base + segments.call.get(row);
      if (call > to) break;
      const part = sign * segments.ticks.get(row);
      totals.add(segments.callPath.get(row), part);
      totals.add(callers[calls.callPath.get(call)], -part);
    }
    this.segment[location] = row;
  }

  private takeOutWaits(location: number, to: number, sign: number): void {
    const { waits } = this;
    let row = this.wait[location];
    for (const end = waits.end[location]; row < end; row++) {
      const call = waits.call.get(row);
      if (call >= to) break;
      const ticks = sign * waits.ticks.get(row);
      this.totals.add(this.communication.calls.callPath.get(call), -ticks);
      this.waited[location] += ticks;
    }
    this.wait[location] = row;
  }
}
