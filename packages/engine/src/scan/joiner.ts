import type { Collected, RowTable } from "@rankscope/core";
import type { IntColumn, Layout, Layouts, Rows, Store } from "@rankscope/core/internal";
import { BLOCK_ROWS, BLOCK_SHIFT, createTable, rebaseRows } from "@rankscope/core/internal";
import type { JoinedOutput } from "./shard.js";

/** The id of each location's first row, if they are appended to a table whose next row is `next`. */
function firstRows(next: number, { lengths }: Rows): number[] {
  let end = next;
  return lengths.map((length) => {
    const first = end;
    end += Math.ceil(length / BLOCK_ROWS) * BLOCK_ROWS;
    return first;
  });
}

function translate(column: IntColumn, firstRow: number, endRow: number, ids: Int32Array): void {
  for (let block = firstRow; block < endRow; block += BLOCK_ROWS) {
    const page = column.writablePage(block);
    for (let at = 0; at < page.length; at++) page[at] = ids[page[at]];
    column.save(block >>> BLOCK_SHIFT);
  }
}

/** Joins one collector's outputs, shard after shard, and gives their rows and call paths the run's numbers. */
export class Joiner implements Collected<Layouts, unknown> {
  readonly tables: Record<string, RowTable<Layout>> = {};
  readonly values: unknown[] = [];

  constructor(private readonly store: Store) {}

  /** `callPaths` is null if they keep their numbers. */
  add({ tables, values }: JoinedOutput, callPaths: Int32Array | null): void {
    const firsts: Record<string, number[]> = {};
    for (const [name, rows] of Object.entries(tables)) {
      this.tables[name] ??= createTable(this.store, rows.layout);
      firsts[name] = firstRows(this.tables[name].nextRow, rows);
    }
    for (const [name, rows] of Object.entries(tables)) {
      const table = this.tables[name];
      const bases = Object.values(rows.layout).map((type) =>
        type.startsWith("row:") ? firsts[type.slice(4)] : undefined,
      );
      if (bases.some(Boolean)) rebaseRows(rows, bases);
      table.append(rows);
      for (const [column, type] of Object.entries(rows.layout))
        if (callPaths && type === "callPath")
          translate(table[column] as IntColumn, firsts[name][0], table.nextRow, callPaths);
    }
    for (const value of values) this.values.push(value);
  }
}
