import { type Layout, RowPacker, type Rows } from "@rankscope/core/internal";

/** The host of a kernel's tables, as assembly/table.ts numbers them. It packs their pages as they fill. */
export class KernelRows {
  private readonly tables;

  constructor(
    layouts: readonly Layout[],
    private readonly memory: () => ArrayBuffer,
  ) {
    this.tables = layouts.map((layout) => ({ packer: new RowPacker(layout), length: 0 }));
  }

  readonly host = {
    keepPage: (index: number, column: number, from: number, rows: number): void => {
      const table = this.tables[index];
      table.packer.add(new table.packer.types[column](this.memory(), from, rows));
      if (column === 0) table.length += rows;
    },
    patch: (table: number, column: number, row: number, value: number): void =>
      this.tables[table].packer.patch(column, row, value),
  };

  /** A location's rows, once the kernel has ended that table. */
  take(index: number): Rows {
    const table = this.tables[index];
    const rows = table.packer.take(table.length);
    table.length = 0;
    return rows;
  }
}
