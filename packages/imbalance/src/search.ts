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

interface CallColumn {
  readonly first: readonly number[];
  readonly end: readonly number[];
  readonly call: { get(row: number): number };
}

/** The first of a location's rows whose `call` is at least `call`. */
export function firstFrom(table: CallColumn, location: number, call: number): number {
  return firstWhere(table.first[location], table.end[location], (row) => table.call.get(row) >= call);
}
