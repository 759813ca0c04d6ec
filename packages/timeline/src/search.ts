import { ROOT } from "@rankscope/core";
import { type Inspection, inspectSpan } from "./probe.js";
import type { RankRange } from "./rows.js";
import type { Timeline } from "./timeline.js";
import { lowerBound, type TrackVisitor, walk } from "./walk.js";

/** A match by its location, and by how many come before it there. */
export interface Cursor {
  readonly location: number;
  readonly ordinal: number;
}

export interface Match extends Inspection {
  readonly cursor: Cursor;
  /** Its place among all matches, counted from 1. They are in order of time, and then of location. */
  readonly number: number;
  readonly count: number;
}

export interface SearchRequest extends RankRange {
  readonly search: string;
  /** The match to go on from, or a time. */
  readonly start: Cursor | number;
  readonly isBackward?: boolean;
}

/** Counts a location's calls of some call paths that begin before `until`, and notes the one after `skipped` others. */
class Counter implements TrackVisitor {
  count = 0;
  time = Number.NaN;
  callPath = ROOT;

  constructor(
    private readonly timeline: Timeline,
    private readonly wanted: Uint8Array,
    private readonly until: number,
    private readonly skipped: number,
  ) {}

  spans(time: Float64Array, state: Int32Array, first: number, last: number, _end: number, previous: number): void {
    for (let at = first; at <= last && time[at] < this.until; previous = state[at++]) {
      if (this.wanted[state[at]] === 0 || state[at] <= previous || this.count++ !== this.skipped) continue;
      this.time = time[at];
      this.callPath = state[at];
    }
  }

  node(_start: number, _end: number, firstSum: number, endSum: number): boolean {
    const { state, entries } = this.timeline.callPaths.sums;
    let count = this.count;
    for (let row = firstSum; row < endSum; row++) count += this.wanted[state.get(row)] * entries.get(row);
    if (this.count <= this.skipped && this.skipped < count) return false;
    this.count = count;
    return true;
  }
}

/** The next call of a region whose name holds `search`. After the last comes the first. Null if there is none. */
export function nextMatch(timeline: Timeline, request: SearchRequest): Match | null {
  const { callPaths, run } = timeline;
  const { start, isBackward = false } = request;
  const isMatch = timeline.regionsNamed(request.search);
  const wanted = Uint8Array.from({ length: run.callTree.length }, (_, node) => isMatch[run.callTree.region[node]] ?? 0);
  const scan = (location: number, until: number, skipped = -1): Counter => {
    const counter = new Counter(timeline, wanted, until, skipped);
    walk(callPaths, location, { from: -Infinity, to: until }, Infinity, counter);
    return counter;
  };
  const locations = timeline.locations(request);
  const count = locations.reduce((sum, location) => sum + scan(location, Infinity).count, 0);
  if (count === 0) return null;

  /** The nearest match past a time. `at` is a match at that very time, which decides among those that tie with it. */
  const nearest = (time: number, at?: Cursor): Match | null => {
    const justAfter = time + Math.max(1e-6, Math.abs(time) * 2 * Number.EPSILON);
    let passed = 0;
    let best: { cursor: Cursor; found: Counter } | undefined;
    for (const location of locations) {
      const before =
        location === at?.location
          ? at.ordinal + Number(!isBackward)
          : scan(location, at && location < at.location ? justAfter : time).count;
      passed += before;
      const ordinal = before - Number(isBackward);
      const found = scan(location, Infinity, ordinal);
      if (Number.isNaN(found.time)) continue;
      if (!best || (isBackward ? found.time >= best.found.time : found.time < best.found.time))
        best = { cursor: { location, ordinal }, found };
    }
    if (!best) return null;
    const { cursor, found } = best;
    const { changes } = callPaths;
    let span = lowerBound(changes.time, changes.first[cursor.location], changes.end[cursor.location], found.time);
    while (changes.state.get(span) !== found.callPath) span++;
    const inspection = inspectSpan(timeline, cursor.location, span, timeline.depthOf[found.callPath]);
    return { ...inspection, cursor, number: passed + Number(!isBackward), count };
  };

  const at = typeof start === "number" || !locations.includes(start.location) ? undefined : start;
  const time = at ? scan(at.location, Infinity, at.ordinal).time : timeline.toTicks(Number(start));
  return (Number.isNaN(time) ? null : nearest(time, at)) ?? nearest(isBackward ? Infinity : -Infinity);
}
