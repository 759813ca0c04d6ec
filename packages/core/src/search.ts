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

/** As `firstWhere`, but quick when the answer lies near `hint`: the steps away from that double. */
export function firstNear(low: number, high: number, hint: number, test: (index: number) => boolean): number {
  if (!(hint >= low && hint < high)) return firstWhere(low, high, test);
  let step = 1;
  if (test(hint)) {
    while (hint - step >= low && test(hint - step)) step *= 2;
    return firstWhere(Math.max(low, hint - step + 1), hint - (step >> 1), test);
  }
  while (hint + step < high && !test(hint + step)) step *= 2;
  return firstWhere(hint + (step >> 1) + 1, Math.min(high, hint + step), test);
}
