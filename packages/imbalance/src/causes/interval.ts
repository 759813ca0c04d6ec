import {
  type CallTree,
  type Communication,
  callerOf,
  firstSegment,
  ROW_MASK,
  type Segments,
  type WaitStates,
} from "@rankscope/core";
import { firstWhere } from "../search.js";

/** A longer interval is taken from checkpoints, so that a rank with many partners is not scanned once for each. */
const LONG_INTERVAL = 512;
const MIN_CHECKPOINT_STRIDE = 128;

/** Ticks by call path, with a list of the call paths that have any. */
export class PathTicks {
  readonly ticks: Float64Array;
  readonly paths: Int32Array;
  count = 0;
  /** The ticks of waits, which are left out of `ticks`. */
  waited = 0;
  private readonly isListed: Uint8Array;

  constructor(size: number) {
    this.ticks = new Float64Array(size);
    this.paths = new Int32Array(size);
    this.isListed = new Uint8Array(size);
  }

  add(callPath: number, ticks: number): void {
    this.ticks[callPath] += ticks;
    if (this.isListed[callPath] === 1) return;
    this.isListed[callPath] = 1;
    this.paths[this.count++] = callPath;
  }

  clear(): void {
    for (let k = 0; k < this.count; k++) {
      this.ticks[this.paths[k]] = 0;
      this.isListed[this.paths[k]] = 0;
    }
    this.count = this.waited = 0;
  }
}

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

  constructor(
    private readonly communication: Communication,
    private readonly segments: Segments,
    private readonly waits: WaitStates,
    tree: CallTree,
  ) {
    this.callers = Int32Array.from({ length: tree.length }, (_, node) => callerOf(tree, node));
    this.segmentHints = new Int32Array(communication.rankOf.length).fill(-1);
  }

  /**
   * Adds `sign` times the interval from the leave of `from` (-1 for the location's start) to the enter of `to`.
   * `waitHint` is a row of the waits near `to`.
   */
  add(into: PathTicks, sign: number, location: number, from: number, to: number, waitHint: number): void {
    let start = Math.max(from + 1, this.communication.calls.first[location]);
    if (to - start > LONG_INTERVAL) start = this.addFromCheckpoints(into, sign, location, start, to);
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
    const { calls, locationStart } = this.communication;
    const { segments, waits, callers } = this;
    const base = calls.first[location];
    let last = start > base ? calls.leave.get(start - 1) : locationStart[location];
    for (let call = start; call < end; ) {
      const enter = calls.enter.page(call);
      const leave = calls.leave.page(call);
      const callPath = calls.callPath.page(call);
      const stop = Math.min(end, (call | ROW_MASK) + 1);
      for (; call < stop; call++) {
        const at = call & ROW_MASK;
        into.add(callers[callPath[at]], sign * (enter[at] - last));
        last = leave[at];
        into.add(callPath[at], sign * (last - enter[at]));
      }
    }
    if (withLastGap) into.add(callers[calls.callPath.get(end)], sign * (calls.enter.get(end) - last));

    let row = firstSegment(segments, location, end - base + Number(withLastGap), this.segmentHints[location]) - 1;
    for (; row >= segments.first[location] && segments.call.get(row) >= start - base; row--) {
      const ticks = sign * segments.ticks.get(row);
      into.add(segments.callPath.get(row), ticks);
      into.add(callers[calls.callPath.get(base + segments.call.get(row))], -ticks);
    }
    this.segmentHints[location] = row;
    for (
      row = firstSegment(waits, location, end, waitHint) - 1;
      row >= waits.first[location] && waits.call.get(row) >= start;
      row--
    ) {
      const ticks = sign * waits.ticks.get(row);
      into.add(calls.callPath.get(waits.call.get(row)), -ticks);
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
