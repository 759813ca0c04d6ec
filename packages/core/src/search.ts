/** The first index from `low` up to `high` for which `test` holds, or `high`. It must hold for all after that too. */
export function firstWhere(low: number, high: number, test: (index: number) => boolean): number {
  let [from, to] = [low, high];
  while (from < to) {
    const middle = from + ((to - from) >> 1);
    if (test(middle)) to = middle;
    else from = middle + 1;
  }
  return from;
}
