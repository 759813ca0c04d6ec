import type { RankRange } from "./timeline.js";

/** One row of a picture: the main threads of some ranks, or another thread of one, or one level of a thread's stack. */
export interface Row extends RankRange {
  readonly thread: number;
  /** 1 for the outermost regions, or 0 for whichever is innermost. */
  readonly depth: number;
}

/** A row for each rank, or rows of equally many ranks if that would be more than `limit`. */
export function rankRows({ rank, ranks }: RankRange, limit: number): Row[] {
  // Powers of two keep the ranks of a node together.
  const size = 2 ** Math.max(0, Math.ceil(Math.log2(ranks / Math.max(1, Math.floor(limit)))));
  return Array.from({ length: Math.ceil(ranks / size) }, (_, row) => ({
    rank: rank + row * size,
    ranks: Math.min(size, ranks - row * size),
    thread: 0,
    depth: 0,
  }));
}

/** The steps in which a picture tells the share of a pixel that was spent waiting. */
export const WAIT_STEPS = 8;

/** Calls `visit` for each stretch of a run-length list whose value is not 0. */
export function forEachStretch(
  stretches: readonly number[],
  visit: (value: number, column: number, length: number) => void,
): void {
  for (let at = 0, column = 0; at < stretches.length; column += stretches[at + 1], at += 2) {
    if (stretches[at] !== 0) visit(stretches[at], column, stretches[at + 1]);
  }
}
