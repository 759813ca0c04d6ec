import type { Communication, RowTable, Run } from "@rankscope/core";
import { firstLocations, firstSegment, firstWhere, type TimeMap } from "@rankscope/core/internal";
import type { Gaps } from "../what-if/changes.js";

export const TIMES = { ticks: "float64" } as const;
export type Times = RowTable<typeof TIMES>;

/** When each call begins and ends in a replay. */
export class Timeline {
  readonly leaves?: Times;
  private readonly gaps?: Gaps;

  constructor(
    private readonly communication: Communication,
    /** The tick from which the tables count. */
    readonly origin: number,
    readonly enters: Times,
    /** Without `leaves`, a call ends its gap before the next one: the recorded gap, as changed by `gaps`. */
    { leaves, gaps }: { readonly leaves?: Times; readonly gaps?: Gaps },
  ) {
    this.leaves = leaves;
    this.gaps = gaps;
  }

  enter(call: number): number {
    return this.origin + this.enters.ticks.get(call);
  }

  leave(call: number): number {
    const { calls } = this.communication;
    if (this.leaves) return this.origin + this.leaves.ticks.get(call);
    const location = calls.locationOf(call);
    if (call + 1 === calls.end[location]) return this.enter(call);
    let gap = calls.enter.get(call + 1) - calls.leave.get(call);
    if (this.gaps) {
      const row = firstSegment(this.gaps, location, call + 1);
      if (row < this.gaps.end[location] && this.gaps.call.get(row) === call + 1) gap += this.gaps.ticks.get(row);
    }
    return Math.max(this.enter(call), this.enter(call + 1) - gap);
  }

  /** Where a recorded time of a location has moved to. */
  at(location: number, time: number): number {
    const { calls } = this.communication;
    const [first, end] = [calls.first[location], calls.end[location]];
    if (first === end) return time;
    const call = callAt(this.communication, location, time);
    const [enter, leave] = [calls.enter.get(call), calls.leave.get(call)];
    if (time >= leave) return this.leave(call) + time - leave;
    if (time >= enter) return between(time, enter, leave, this.enter(call), this.leave(call));
    if (call === first) return this.enter(call) - (enter - time);
    return between(time, calls.leave.get(call - 1), enter, this.leave(call - 1), this.enter(call));
  }

  /** The run with its events at these times. */
  retime(run: Run): Promise<Run> {
    const firstLocation = firstLocations(run.definitions);
    return run.retimed((location) =>
      followsMainThread(run, this.communication, firstLocation, location)
        ? this.mapOf(firstLocation[this.communication.rankOf[location]], false)
        : this.mapOf(location, true),
    );
  }

  release(): void {
    this.enters.release();
    this.leaves?.release();
  }

  private mapOf(location: number, byCall: boolean): TimeMap {
    const { calls } = this.communication;
    const [first, end] = [calls.first[location], calls.end[location]];
    const original = new Float64Array(2 * (end - first));
    const mapped = new Float64Array(original.length);
    for (let call = first, knot = 0; call < end; call++, knot += 2) {
      original[knot] = calls.enter.get(call);
      original[knot + 1] = calls.leave.get(call);
      mapped[knot] = this.enter(call);
      mapped[knot + 1] = this.leave(call);
    }
    return { original, mapped, byCall };
  }
}

/** A location's first call that ends no sooner than `time`, or else its last. */
function callAt({ calls }: Communication, location: number, time: number): number {
  return firstWhere(calls.first[location], calls.end[location] - 1, (call) => calls.leave.get(call) >= time);
}

/** The calls whose times `Timeline.at` reads. */
export function callsAround(communication: Communication, location: number, time: number): number[] {
  const { first, end } = communication.calls;
  const call = callAt(communication, location, time);
  return [call - 1, call, call + 1].filter((near) => near >= first[location] && near < end[location]);
}

function between(time: number, from: number, to: number, newFrom: number, newTo: number): number {
  return newFrom + ((time - from) / (to - from)) * (newTo - newFrom);
}

/** Counters, unused streams and threads that never meet anyone have nothing to replay. They move with their rank. */
export function followsMainThread(
  { definitions }: Run,
  { calls, rankOf }: Communication,
  firstLocation: Int32Array,
  location: number,
): boolean {
  if (location === firstLocation[rankOf[location]]) return false;
  return definitions.locations[location].kind === "metric" || calls.end[location] - calls.first[location] < 2;
}
