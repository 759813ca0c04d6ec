import { PATTERNS, type PatternName } from "@rankscope/core";
import { type Point, pointAt } from "./links.js";
import type { RankRange } from "./rows.js";
import type { TimeRange } from "./time-base.js";
import type { Place, Timeline, WaitTrack } from "./timeline.js";
import { Totals } from "./track-totals.js";
import { lowerBound } from "./walk.js";

export interface Wait {
  readonly pattern: PatternName;
  /** The waiting call. */
  readonly callPath: readonly string[];
  readonly start: Point;
  readonly seconds: number;
  /** The call that was waited for, and where it begins. */
  readonly cause: { readonly callPath: readonly string[]; readonly start: Point } | null;
}

export interface Chain {
  /** A wait, then the one that held up its cause, and so on. */
  readonly waits: readonly Wait[];
  /** What the last cause's thread mostly did during the last wait. Null if the chain was cut short. */
  readonly origin: { readonly callPath: readonly string[]; readonly seconds: number; readonly place?: Place } | null;
}

const MAX_CHAIN = 256;

/** The row of the last wait on a location that starts before `time`, or -1. */
function waitBefore({ rows }: WaitTrack, location: number, time: number): number {
  const row = lowerBound(rows.start, rows.first[location], rows.end[location], time) - 1;
  return row < rows.first[location] ? -1 : row;
}

/** The row of the wait that holds `time`, or -1. */
export function waitAt(waits: WaitTrack, location: number, time: number): number {
  const row = waitBefore(waits, location, time);
  return row >= 0 && waits.rows.start.get(row) + waits.rows.ticks.get(row) >= time ? row : -1;
}

export function describeWait(timeline: Timeline, { rows }: WaitTrack, row: number): Wait {
  const { calls } = timeline.communication;
  const cause = rows.cause.get(row);
  return {
    pattern: PATTERNS[rows.pattern.get(row)],
    callPath: timeline.names(calls.callPath.get(rows.call.get(row))),
    start: pointAt(timeline, rows.locationOf(row), rows.start.get(row)),
    seconds: rows.ticks.get(row) / timeline.run.ticksPerSecond,
    cause:
      cause < 0
        ? null
        : {
            callPath: timeline.names(calls.callPath.get(cause)),
            start: pointAt(timeline, calls.locationOf(cause), calls.enter.get(cause)),
          },
  };
}

/** The longest wait that overlaps an interval on some locations and passes a test, or -1. */
export function longestWait(
  waits: WaitTrack,
  locations: readonly number[],
  from: number,
  to: number,
  test?: (row: number) => boolean,
): number {
  const { rows } = waits;
  let longest = -1;
  let most = 0;
  for (const location of locations) {
    let row = Math.max(rows.first[location], waitBefore(waits, location, from));
    for (; row < rows.end[location] && rows.start.get(row) < to; row++) {
      const ticks = Math.min(to, rows.start.get(row) + rows.ticks.get(row)) - Math.max(from, rows.start.get(row));
      if (ticks <= most || (test && !test(row))) continue;
      most = ticks;
      longest = row;
    }
  }
  return longest;
}

/** Follows a wait back, for as long as the thread that it waited for spent that time mostly waiting too. */
function followWait(timeline: Timeline, waits: WaitTrack, first: number): Chain {
  const { calls } = timeline.communication;
  const { rows } = waits;
  const { callTree } = timeline.run;
  const { regions } = timeline.run.definitions;
  const chain: Wait[] = [];
  for (let row = first; chain.length < MAX_CHAIN; ) {
    chain.push(describeWait(timeline, waits, row));
    const cause = rows.cause.get(row);
    if (cause < 0) break;
    const location = calls.locationOf(cause);
    const from = rows.start.get(row);
    const interval = { from, to: Math.min(from + rows.ticks.get(row), calls.enter.get(cause)) };
    const work = new Totals(timeline.callPaths, callTree.length).add(location, interval).ticks;
    const waited = new Totals(waits.track, waits.states).add(location, interval).ticks;
    let waitedTicks = 0;
    for (const [state, ticks] of waited.entries()) {
      if (state === 0 || ticks === 0) continue;
      work[waits.meaning(state).callPath] -= ticks;
      waitedTicks += ticks;
    }
    const busiest = work.reduce((best, ticks, callPath) => (ticks > work[best] ? callPath : best), 0);
    // Time in MPI after a wait is mostly the transfer that was held up, so that wait is followed as well.
    const isInMpi = regions[callTree.region[busiest]]?.paradigm === "mpi";
    if (waitedTicks <= (isInMpi ? 0 : work[busiest])) {
      const seconds = work[busiest] / timeline.run.ticksPerSecond;
      return {
        waits: chain,
        origin: seconds > 0 ? { callPath: timeline.names(busiest), seconds, place: timeline.placeOf(busiest) } : null,
      };
    }
    row = longestWait(waits, [location], interval.from, interval.to);
    if (row < 0) break;
  }
  return { waits: chain, origin: null };
}

export interface ChainRequest extends TimeRange, RankRange {
  /** Only this thread, of a single rank. */
  readonly thread?: number;
  /** Only waits of this kind, as in a `WaitTotal`. */
  readonly kind?: { readonly pattern: number; readonly callPath: number };
}

/** The longest wait in a window, followed back to its cause. Null if nobody waits there. */
export function findChain(timeline: Timeline, request: ChainRequest): Chain | null {
  const { waits, communication } = timeline;
  const { thread, kind } = request;
  const single = thread === undefined ? undefined : timeline.location(request.rank, thread);
  if (!waits || single === -1) return null;
  const { rows } = waits;
  const { from, to } = timeline.interval(request);
  const test =
    kind &&
    ((row: number): boolean =>
      rows.pattern.get(row) === kind.pattern && communication.calls.callPath.get(rows.call.get(row)) === kind.callPath);
  const row = longestWait(waits, single === undefined ? timeline.locations(request) : [single], from, to, test);
  return row < 0 ? null : followWait(timeline, waits, row);
}
