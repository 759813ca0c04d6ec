import { median as medianOf } from "d3-array";

/** An unknown value makes the sum unknown, where d3-array would count it as 0. */
export function sum(values: Iterable<number>): number {
  let total = 0;
  for (const value of values) total += value;
  return total;
}

/** NaN if there are no values. */
export function median(values: Iterable<number>): number {
  return medianOf(values) ?? Number.NaN;
}

/** Kendall's count, for a test of a trend: of all pairs of values, in how many the later one is larger, and smaller. */
export function orderedPairs(values: ArrayLike<number>): { pairs: number; rising: number; falling: number } {
  let [rising, falling] = [0, 0];
  for (let later = 1; later < values.length; later++) {
    for (let earlier = 0; earlier < later; earlier++) {
      const change = values[later] - values[earlier];
      const rounding = 1e-9 * Math.abs(values[earlier]);
      rising += Number(change > rounding);
      falling += Number(change < -rounding);
    }
  }
  return { pairs: (values.length * (values.length - 1)) / 2, rising, falling };
}
