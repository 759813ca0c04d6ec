/** `ranks` consecutive ranks, from `rank` on. Of a narrowed run, only the selected ones among them count. */
export interface RankRange {
  readonly rank: number;
  readonly ranks: number;
}

/** One row of a picture: the main threads of some ranks, or another thread of one, or one level of a thread's stack. */
export interface Row extends RankRange {
  readonly thread: number;
  /** 1 for the outermost regions, or 0 for whichever is innermost. */
  readonly depth: number;
}

/** The ranks of a range. `selected` lists those of the run that count, in rising order, unless all do. */
export function ranksIn({ rank, ranks }: RankRange, selected: readonly number[] | null): number[] {
  if (selected) return selected.filter((each) => each >= rank && each < rank + ranks);
  const all = new Array<number>(Math.max(0, ranks));
  for (let index = 0; index < ranks; index++) all[index] = rank + index;
  return all;
}

/** The range from the first of some ranks to the last. */
export function rangeOf(ranks: readonly number[], first = 0, count = ranks.length): RankRange {
  return { rank: ranks[first], ranks: ranks[Math.min(first + count, ranks.length) - 1] - ranks[first] + 1 };
}

/** How many ranks share a row, so that there are at most `limit`. Powers of two keep those of a node together. */
export function ranksPerRow(ranks: number, limit: number): number {
  return 2 ** Math.max(0, Math.ceil(Math.log2(ranks / Math.max(1, Math.floor(limit)))));
}

/** A row for each rank, or rows of equally many ranks if that would be more than `limit`. */
export function rankRows(ranks: readonly number[], limit: number): Row[] {
  const size = ranksPerRow(ranks.length, limit);
  return Array.from({ length: Math.ceil(ranks.length / size) }, (_, row) => ({
    ...rangeOf(ranks, row * size, size),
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
