import type { Track } from "./track.js";
import { type Interval, type TrackVisitor, walk } from "./walk.js";

/** The exact time in each state of a track during some intervals, and how often it was entered. */
export class Totals implements TrackVisitor {
  readonly ticks: Float64Array;
  readonly entries: Float64Array;
  private interval: Interval = { from: 0, to: 0 };

  constructor(
    private readonly track: Track,
    states: number,
  ) {
    this.ticks = new Float64Array(states);
    this.entries = new Float64Array(states);
  }

  add(location: number, interval: Interval): this {
    this.interval = interval;
    if (interval.to > interval.from) walk(this.track, location, interval, Number.POSITIVE_INFINITY, this);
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
