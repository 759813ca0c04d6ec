import { sum } from "@rankscope/core/internal";

export function mean(values: readonly number[] | Float64Array): number {
  return sum(values) / values.length;
}

/** The most frequent value and its frequency. Of two as frequent, the first to get there. */
export function mode<T>(values: Iterable<T>): { value: T | undefined; count: number } {
  const counts = new Map<T, number>();
  const best: { value: T | undefined; count: number } = { value: undefined, count: 0 };
  for (const value of values) {
    const count = (counts.get(value) ?? 0) + 1;
    counts.set(value, count);
    if (count > best.count) Object.assign(best, { value, count });
  }
  return best;
}

const GOLDEN = (Math.sqrt(5) - 1) / 2;

/** The `index`-th of a series of indices below `length`, spread evenly but in step with no period that the data may have. */
export function spread(index: number, length: number): number {
  return Math.floor(((index * GOLDEN) % 1) * length);
}

/** `at` of every index below `length`, or of `limit` that are spread over them. */
export function sample(length: number, limit: number, at: (index: number) => number): number[] {
  const values: number[] = [];
  for (let index = 0; index < Math.min(length, limit); index++)
    values.push(at(length <= limit ? index : spread(index, length)));
  return values;
}

/** `after - before`, or 0 where that is only rounding error. */
export function difference(before: number, after: number): number {
  return Math.abs(after - before) < 1e-9 * Math.abs(before) ? 0 : after - before;
}

/** The squared standard error of the mean. NaN for fewer than two values. */
export function varianceOfMean(values: readonly number[]): number {
  const centre = mean(values);
  return sum(values.map((value) => (value - centre) ** 2)) / (values.length - 1) / values.length;
}

/** The multiple of a standard error that chance exceeds once in twenty, by Fisher's expansion of Student's t. */
export function studentT(degrees: number): number {
  return 1.96 + 2.372 / degrees + 2.823 / degrees ** 2 + 2.556 / degrees ** 3 + 1.59 / degrees ** 4;
}
