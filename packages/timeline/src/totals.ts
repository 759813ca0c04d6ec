import { ROOT } from "@rankscope/core";
import type { RankRange } from "./rows.js";
import type { TimeRange } from "./time-base.js";
import type { Timeline } from "./timeline.js";
import { Totals } from "./track-totals.js";
import { spanAt } from "./walk.js";
import { atOnce, type Work } from "./work.js";

/** By call path, summed over locations. */
export interface CallPathTotals {
  readonly seconds: Float64Array;
  readonly calls: Float64Array;
}

/**
 * Exclusive time and calls in the selected part of a window. As in a narrowed profile, calls that are under way when
 * it opens count. Time in no region counts on the locations that have a 1 in `working`, by default the main threads.
 */
export function callPathTotals(
  timeline: Timeline,
  window: TimeRange & RankRange,
  working?: Uint8Array,
): CallPathTotals {
  return atOnce(summingCallPaths(timeline, window, working));
}

export function* summingCallPaths(
  timeline: Timeline,
  window: TimeRange & RankRange,
  working?: Uint8Array,
): Work<CallPathTotals> {
  const { callPaths, run, firstLocation, scope } = timeline;
  const { regions, locations } = run.definitions;
  const totals = new Totals(callPaths, run.callTree.length);
  for (const location of timeline.locations(window)) {
    yield;
    const interval = timeline.selectedInterval(location, window);
    if (interval.to <= interval.from) continue;
    const isMain = location === firstLocation[locations[location].rank];
    const outside = totals.ticks[ROOT];
    totals.add(location, interval);
    if (!(working ? working[location] : isMain)) totals.ticks[ROOT] = outside;
    const span = spanAt(callPaths, location, interval.from);
    for (
      let node = span < 0 ? ROOT : callPaths.changes.state.get(span);
      node !== ROOT;
      node = run.callTree.parent[node]
    ) {
      totals.entries[node]++;
      // What lies above a parallel region was called by the main thread alone.
      if (!isMain && regions[run.callTree.region[node]].role === "parallel") break;
    }
  }
  const selected = (node: number): number => scope.callPaths?.[node] ?? 1;
  return {
    seconds: totals.ticks.map((ticks, node) => (selected(node) * ticks) / run.ticksPerSecond),
    calls: totals.entries.map((calls, node) => selected(node) * calls),
  };
}

export interface WaitTotal {
  readonly pattern: number;
  readonly callPath: number;
  readonly seconds: number;
}

export interface WaitTotals {
  /** By pattern and call path, longest first. */
  readonly entries: readonly WaitTotal[];
  /** The time of the main threads, of which waiting is a share, and that of all threads. */
  readonly rankSeconds: number;
  readonly threadSeconds: number;
}

/** The waiting in the selected part of a window. Null if wait states are not known. */
export function* summingWaits(timeline: Timeline, window: TimeRange & RankRange): Work<WaitTotals | null> {
  const { waits, run, scope, firstLocation } = timeline;
  if (!waits) return null;
  const { time, first, end } = timeline.callPaths.changes;
  const totals = new Totals(waits.track, waits.states);
  let [rankSeconds, threadSeconds] = [0, 0];
  for (const location of timeline.locations(window)) {
    yield;
    const { kind, rank } = run.definitions.locations[location];
    if (kind === "metric" || first[location] === end[location]) continue;
    const interval = timeline.selectedInterval(location, window);
    totals.add(location, interval);
    if (kind !== "thread") continue;
    const ticks =
      Math.min(interval.to, time.get(end[location] - 1)) - Math.max(interval.from, time.get(first[location]));
    const seconds = Math.max(0, ticks) / run.ticksPerSecond;
    threadSeconds += seconds;
    if (location === firstLocation[rank]) rankSeconds += seconds;
  }
  const entries = [...totals.ticks.entries()]
    .filter(([state, ticks]) => state > 0 && ticks > 0)
    .map(([state, ticks]) => ({ ...waits.meaning(state), seconds: ticks / run.ticksPerSecond }))
    .filter(({ callPath }) => scope.callPaths?.[callPath] !== 0)
    .sort((a, b) => b.seconds - a.seconds);
  return { entries, rankSeconds, threadSeconds };
}
