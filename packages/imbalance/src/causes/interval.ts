import {
  type CallTree,
  type Communication,
  callerOf,
  firstWhere,
  ROW_MASK,
  type Segments,
  type WaitStates,
} from "@rankscope/core";
import { Prefetcher } from "@rankscope/engine";
import { PathTicks } from "./path-ticks.js";

/** A longer interval is taken from checkpoints, so that a rank with many partners is not scanned once for each. */
const LONG_INTERVAL = 512;
const MIN_CHECKPOINT_STRIDE = 128;

/** A location's running totals at the leave of some of its calls. Each has a value for the first so many `paths`. */
interface Checkpoints {
  readonly paths: Int32Array;
  readonly points: { readonly call: number; readonly ticks: Float64Array; readonly waited: number }[];
}

/** Gives the exclusive time by call path, less waits, between two calls of a location. */
export class Intervals {
  /** By call path: the one that has the rest of the gap before a call there. */
  readonly callers: Int32Array;
  private readonly checkpoints = new Map<number, Checkpoints>();
  private readonly segmentHints: Int32Array;
  private readonly nearCalls: Prefetcher;
  private readonly nearSegments: Prefetcher;

  constructor(
    private readonly communication: Communication,
    private readonly segments: Segments,
    private readonly waits: WaitStates,
    tree: CallTree,
  ) {
    this.callers = Int32Array.from({ length: tree.length }, (_, node) => callerOf(tree, node));
    this.segmentHints = new Int32Array(communication.rankOf.length).fill(-1);
    const { calls } = communication;
    this.nearCalls = new Prefetcher([calls.enter, calls.leave, calls.callPath]);
    this.nearSegments = new Prefetcher([segments.call, segments.callPath, segments.ticks]);
  }

  /**
   * Adds `sign` times the interval from the leave of `from` (-1 for the location's start) to the enter of `to`.
   * `waitHint` is a row of the waits near `to`.
   */
  add(into: PathTicks, sign: number, location: number, from: number, to: number, waitHint: number): void {
    let start = Math.max(from + 1, this.communication.calls.first[location]);
    if (to - start > LONG_INTERVAL) start = this.addFromCheckpoints(into, sign, location, start, to);
    this.nearCalls.around(start);
    this.scan(into, sign, location, start, to, true, waitHint);
  }

  /** Adds the calls from `start` up to `end`, each with the gap before it, and on request the gap before `end`. */
  private scan(
    into: PathTicks,
    sign: number,
    location: number,
    start: number,
    end: number,
    withLastGap: boolean,
    waitHint: number,
  ): void {
    this.addCalls(into, sign, location, start, end, withLastGap);
    this.addSegments(into, sign, location, start, withLastGap ? end + 1 : end);
    this.takeOutWaits(into, sign, location, start, end, waitHint);
  }

  private addCalls(
    into: PathTicks,
    sign: number,
    location: number,
    start: number,
    end: number,
    withLastGap: boolean,
  ): void {
    const { calls, locationStart } = this.communication;
    const { callers } = this;
    const limit = withLastGap ? end + 1 : end;
    let last = start > calls.first[location] ? calls.leave.get(start - 1) : locationStart[location];
    for (let call = start; call < limit; call = (call | ROW_MASK) + 1) {
      const enter = calls.enter.page(call);
      const leave = calls.leave.page(call);
      const callPaths = calls.callPath.page(call);
      const base = call & ~ROW_MASK;
      const stop = Math.min(limit - base, ROW_MASK + 1);
      for (let at = call - base; at < stop; ) {
        // Calls often come in runs from one place, which are summed before they are booked.
        const callPath = callPaths[at];
        const begin = last;
        let gaps = 0;
        do {
          gaps += enter[at] - last;
          last = base + at === end ? enter[at] : leave[at];
        } while (++at < stop && callPaths[at] === callPath);
        into.add(callers[callPath], sign * gaps);
        into.add(callPath, sign * (last - begin - gaps));
      }
    }
  }

  /** Moves the parts of the gaps before some calls from the callers to the call paths that had them. */
  private addSegments(into: PathTicks, sign: number, location: number, start: number, end: number): void {
    const { calls } = this.communication;
    const { segments, callers } = this;
    const base = calls.first[location];
    const first = segments.first[location];
    let row = segments.call.search(first, segments.end[location], end - base, this.segmentHints[location]) - 1;
    this.segmentHints[location] = row;
    if (row >= first) this.nearSegments.around(row);
    for (; row >= first; row--) {
      const call = base + segments.call.get(row);
      if (call < start) break;
      const ticks = sign * segments.ticks.get(row);
      into.add(segments.callPath.get(row), ticks);
      into.add(callers[calls.callPath.get(call)], -ticks);
    }
  }

  private takeOutWaits(
    into: PathTicks,
    sign: number,
    location: number,
    start: number,
    end: number,
    hint: number,
  ): void {
    const { waits } = this;
    const first = waits.first[location];
    for (let row = waits.call.search(first, waits.end[location], end, hint) - 1; row >= first; row--) {
      const call = waits.call.get(row);
      if (call < start) break;
      const ticks = sign * waits.ticks.get(row);
      into.add(this.communication.calls.callPath.get(call), -ticks);
      into.waited += ticks;
    }
  }

  /** Adds everything up to the last checkpoint before `to`, and returns the call after that. */
  private addFromCheckpoints(into: PathTicks, sign: number, location: number, start: number, to: number): number {
    const { paths, points } = this.checkpoints.get(location) ?? this.makeCheckpoints(location);
    const first = firstWhere(0, points.length, (k) => points[k].call >= start);
    const last = firstWhere(0, points.length, (k) => points[k].call >= to) - 1;
    if (last <= first) return start;
    const [early, late] = [points[first], points[last]];
    this.scan(into, sign, location, start, early.call + 1, false, -1);
    for (let k = 0; k < late.ticks.length; k++)
      into.add(paths[k], sign * (late.ticks[k] - (k < early.ticks.length ? early.ticks[k] : 0)));
    into.waited += sign * (late.waited - early.waited);
    return late.call + 1;
  }

  private makeCheckpoints(location: number): Checkpoints {
    const { calls } = this.communication;
    const totals = new PathTicks(this.callers.length);
    const points: Checkpoints["points"] = [];
    for (let start = calls.first[location]; start < calls.end[location]; ) {
      const end = Math.min(calls.end[location], start + Math.max(MIN_CHECKPOINT_STRIDE, totals.count));
      this.scan(totals, 1, location, start, end, false, -1);
      const ticks = Float64Array.from(totals.paths.subarray(0, totals.count), (callPath) => totals.ticks[callPath]);
      points.push({ call: end - 1, ticks, waited: totals.waited });
      start = end;
    }
    const checkpoints = { paths: totals.paths.slice(0, totals.count), points };
    this.checkpoints.set(location, checkpoints);
    return checkpoints;
  }
}
