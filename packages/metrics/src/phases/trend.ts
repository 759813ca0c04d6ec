import { median, orderedPairs } from "@rankscope/core/internal";
import { sample } from "../statistics.js";

const NEIGHBOURS = 5;
/** A slow instance takes this much longer than its neighbours, and so many median deviations longer. */
const SLOW_EXCESS = 0.15;
const SLOW_DEVIATIONS = 5;
/** Chance gives this score to one series in 200. Six rising instances are the fewest that reach it. */
const TREND_SCORE = 2.8;

export interface Drift {
  /** The fitted times of the first and the last instance. */
  readonly first: number;
  readonly last: number;
}

/** The Mann-Kendall test, on up to 300 instances: do later ones tend to be longer, or shorter? */
function hasTrend(times: Float64Array): boolean {
  const picked = sample(times.length, 300, (at) => at).sort((a, b) => a - b);
  const { length } = picked;
  const { rising, falling } = orderedPairs(picked.map((at) => times[at]));
  return Math.abs(rising - falling) > TREND_SCORE * Math.sqrt((length * (length - 1) * (2 * length + 5)) / 18);
}

/** A line through the medians of the first and last third, which slow instances do not bend. Null if there is no trend. */
export function driftOf(times: Float64Array): Drift | null {
  const { length } = times;
  if (!hasTrend(times)) return null;
  const third = Math.floor(length / 3);
  const [early, late] = [times.subarray(0, third), times.subarray(-third)].map(median);
  const slope = (late - early) / (length - third);
  // Growth that speeds up would have the line start below any real instance.
  const shortest = times.reduce((least, time) => Math.min(least, time));
  const margin = (slope * (third - 1)) / 2;
  return { first: Math.max(shortest, early - margin), last: Math.max(shortest, late + margin) };
}

/** By how much each slow instance exceeds the median of its neighbours; 0 for the others. */
export function slowExcess(times: Float64Array, drift: Drift | null): Float64Array {
  const { length } = times;
  if (length < 4) return new Float64Array(length);
  const slope = drift ? (drift.last - drift.first) / (length - 1) : 0;
  const level = times.map((time, at) => time - slope * at);
  const excess = level.map((time, at) => {
    const from = Math.max(0, Math.min(at - NEIGHBOURS, length - 2 * NEIGHBOURS - 1));
    return time - median(level.subarray(from, from + 2 * NEIGHBOURS + 1));
  });
  const deviation = median(excess.map(Math.abs));
  return excess.map((extra, at) =>
    extra > SLOW_EXCESS * (times[at] - extra) && extra > SLOW_DEVIATIONS * deviation ? extra : 0,
  );
}
