import { ROOT } from "@rankscope/core";
import type { RankRange, Timeline, TimeRange } from "./timeline.js";
import type { Track } from "./track.js";
import { type Interval, spanAt, type TrackVisitor, walk } from "./walk.js";

/** The exact time in each state of a track during an interval, and how often it was entered. */
export class Totals implements TrackVisitor {
  readonly ticks: Float64Array;
  readonly entries: Float64Array;

  constructor(
    private readonly track: Track,
    states: number,
    private readonly interval: Interval,
  ) {
    this.ticks = new Float64Array(states);
    this.entries = new Float64Array(states);
  }

  addLocation(location: number): this {
    walk(this.track, location, this.interval, Number.POSITIVE_INFINITY, this);
    return this;
  }

  spans(time: Float64Array, state: Int32Array, first: number, last: number, end: number, previous: number): void {
    const { from, to } = this.interval;
    for (let at = first; at <= last && time[at] < to; previous = state[at++]) {
      const until = Math.min(to, at < last ? time[at + 1] : end);
      if (until > from) this.ticks[state[at]] += until - Math.max(from, time[at]);
      if (time[at] > from && state[at] > previous) this.entries[state[at]]++;
    }
  }

  node(start: number, _end: number, firstSum: number, endSum: number): boolean {
    // What is entered at the interval's very start counts among the calls under way.
    if (start === this.interval.from) return false;
    const { state, ticks, entries } = this.track.sums;
    for (let row = firstSum; row < endSum; row++) {
      this.ticks[state.get(row)] += ticks.get(row);
      this.entries[state.get(row)] += entries.get(row);
    }
    return true;
  }
}

/** By call path, summed over locations. */
export interface CallPathTotals {
  readonly seconds: Float64Array;
  readonly calls: Float64Array;
}

/** Exclusive time and calls in a window. As in a narrowed profile, calls that are under way when it opens count. */
export function callPathTotals(timeline: Timeline, window: TimeRange & RankRange): CallPathTotals {
  const { callPaths, run, firstLocation } = timeline;
  const { regions, locations } = run.definitions;
  const interval = timeline.interval(window);
  const totals = new Totals(callPaths, run.callTree.length, interval);
  for (let [location, end] = timeline.locations(window); location < end; location++) {
    totals.addLocation(location);
    const span = spanAt(callPaths, location, interval.from);
    const isWorker = location !== firstLocation[locations[location].rank];
    for (
      let node = span < 0 ? ROOT : callPaths.changes.state.get(span);
      node !== ROOT;
      node = run.callTree.parent[node]
    ) {
      totals.entries[node]++;
      // What lies above a parallel region was called by the main thread alone.
      if (isWorker && regions[run.callTree.region[node]].role === "parallel") break;
    }
  }
  return { seconds: totals.ticks.map((ticks) => ticks / run.ticksPerSecond), calls: totals.entries };
}

export interface WaitTotal {
  readonly pattern: number;
  readonly callPath: number;
  readonly seconds: number;
}

/** The waiting in a window by pattern and call path, longest first. Null if wait states are not known. */
export function waitTotals(timeline: Timeline, window: TimeRange & RankRange): WaitTotal[] | null {
  const { waits, run } = timeline;
  if (!waits) return null;
  const totals = new Totals(waits.track, waits.states, timeline.interval(window));
  for (let [location, end] = timeline.locations(window); location < end; location++) totals.addLocation(location);
  return [...totals.ticks.entries()]
    .filter(([state, ticks]) => state > 0 && ticks > 0)
    .map(([state, ticks]) => ({ ...waits.meaning(state), seconds: ticks / run.ticksPerSecond }))
    .sort((a, b) => b.seconds - a.seconds);
}
