import type { ProfileTable, Region, Run } from "@rankscope/core";

/** A profile's rows summed by some key. Times are NaN when the run measured none. */
export interface Totals {
  /** The keys that have a row. */
  readonly keys: number[];
  readonly calls: Float64Array;
  readonly inclusive: Float64Array;
  readonly exclusive: Float64Array;
  /** Of a rank's exclusive time, over the selected ranks. A rank without a row counts as 0. */
  readonly min: Float64Array;
  readonly max: Float64Array;
  readonly maxRank: Int32Array;
  readonly ranks: number;
}

export interface Grouping {
  /** Keys are below this. */
  readonly size: number;
  /** By id: its key, or -1 to leave it out. By default the id itself. */
  readonly keyOf?: Int32Array;
  /** By id: 1 if it lies inside another id of its key, which has its calls and inclusive time already. */
  readonly nested?: Uint8Array;
  /** By location: 1 if it counts. By default all do. */
  readonly locations?: Uint8Array;
}

/** Sums a profile table in one pass over its rows. `ranks` is the number of selected ranks. */
export function sumProfile(run: Run, profile: ProfileTable, ranks: number, grouping: Grouping): Totals {
  const { size, keyOf, nested } = grouping;
  const { first, id, seconds } = profile;
  const { locations } = run.definitions;
  const [calls, inclusive, exclusive, min, max, ofRank] = Array.from({ length: 6 }, () => new Float64Array(size));
  const maxRank = new Int32Array(size);
  const lastRank = new Int32Array(size).fill(-1);
  const ranksSeen = new Int32Array(size);
  const keys: number[] = [];

  const endRank = (key: number): void => {
    const value = ofRank[key];
    if (ranksSeen[key] === 0 || value < min[key]) min[key] = value;
    if (ranksSeen[key]++ === 0 || value > max[key]) {
      max[key] = value;
      maxRank[key] = lastRank[key];
    }
    exclusive[key] += value;
    ofRank[key] = 0;
  };

  for (let location = 0; location < locations.length; location++) {
    if (grouping.locations?.[location] === 0) continue;
    const { rank } = locations[location];
    for (let row = first[location]; row < first[location + 1]; row++) {
      const key = keyOf ? keyOf[id[row]] : id[row];
      if (key < 0) continue;
      if (lastRank[key] !== rank) {
        if (lastRank[key] < 0) keys.push(key);
        else endRank(key);
        lastRank[key] = rank;
      }
      if (seconds) ofRank[key] += seconds.exclusive[row];
      if (nested?.[id[row]]) continue;
      calls[key] += profile.calls[row];
      if (seconds) inclusive[key] += seconds.inclusive[row];
    }
  }
  for (const key of keys) {
    endRank(key);
    if (ranksSeen[key] < ranks) min[key] = 0;
  }
  if (!seconds) for (const column of [inclusive, exclusive, min, max]) column.fill(Number.NaN);
  return { keys, calls, inclusive, exclusive, min, max, maxRank, ranks };
}

/** The keys by falling value, and by falling calls where that is unknown or equal. */
export function largestFirst({ keys, calls }: Totals, values: Float64Array): number[] {
  return keys.toSorted((a, b) => values[b] - values[a] || calls[b] - calls[a] || a - b);
}

/** The cells that every table of a profile shares. */
export function cellsOf(
  totals: Totals,
  key: number,
  region?: Region,
): Record<
  "calls" | "inclusiveSeconds" | "exclusiveSeconds" | "minSeconds" | "meanSeconds" | "maxSeconds" | "maxRank",
  number
> {
  return {
    calls: region?.isSampled ? Number.NaN : totals.calls[key],
    inclusiveSeconds: totals.inclusive[key],
    exclusiveSeconds: totals.exclusive[key],
    minSeconds: totals.min[key],
    meanSeconds: totals.exclusive[key] / totals.ranks,
    maxSeconds: totals.max[key],
    maxRank: Number.isNaN(totals.max[key]) ? Number.NaN : totals.maxRank[key],
  };
}
