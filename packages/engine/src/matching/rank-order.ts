import type { IntColumn, Operations, PagedTable } from "@rankscope/core/internal";
import { ROW_MASK } from "@rankscope/core/internal";

/** Rows from `start` up to `end`, all in one block. */
export type Stretch = readonly [start: number, end: number];

/** A rank's rows in the order in which their calls began. Only a rank that calls MPI on several threads needs sorting. */
export function stretchesOf(
  table: PagedTable & { readonly call: IntColumn },
  calls: Operations["calls"],
  firstLocation: number,
  endLocation: number,
): Stretch[] {
  const stretches: Stretch[] = [];
  let threads = 0;
  for (let location = firstLocation; location < endLocation; location++) {
    const end = table.end[location];
    threads += Number(end > table.first[location]);
    for (let row = table.first[location]; row < end; row += ROW_MASK + 1) {
      stretches.push([row, Math.min(end, row + ROW_MASK + 1)]);
    }
  }
  if (threads < 2) return stretches;
  const enter = (row: number): number => calls.enter.get(table.call.get(row));
  return stretches
    .flatMap(([start, end]) => Array.from({ length: end - start }, (_, index) => start + index))
    .sort((a, b) => enter(a) - enter(b) || a - b)
    .map((row) => [row, row + 1]);
}
