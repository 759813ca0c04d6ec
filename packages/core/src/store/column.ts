import { BLOCK_SHIFT, ROW_MASK } from "./block.js";

/** What a column needs from its table. */
export interface Pager {
  /** Brings a block into memory, which fills in every column's page. */
  load(block: number): void;
  /** 1 for each block that was written to since it came into memory. */
  readonly dirty: number[];
}

export abstract class Column<Page> {
  readonly pages: (Page | undefined)[] = [];

  constructor(protected readonly pager: Pager) {}

  /** The values of the block that holds `row`, at `row & ROW_MASK`. For reading in a hot loop. */
  page(row: number): Page {
    return this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row);
  }

  /** As `page`, for writing. It is valid only until another block of any table is touched. */
  writablePage(row: number): Page {
    const page = this.page(row);
    this.pager.dirty[row >>> BLOCK_SHIFT] = 1;
    return page;
  }

  protected fault(row: number): Page {
    this.pager.load(row >>> BLOCK_SHIFT);
    return this.pages[row >>> BLOCK_SHIFT] as Page;
  }
}

// One class for each array type, each with its own accessors: shared ones would be polymorphic, and slow.

export class FloatColumn extends Column<Float64Array> {
  get(row: number): number {
    return (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK];
  }

  set(row: number, value: number): void {
    (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] = value;
    this.pager.dirty[row >>> BLOCK_SHIFT] = 1;
  }
}

export class IntColumn extends Column<Int32Array> {
  get(row: number): number {
    return (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK];
  }

  set(row: number, value: number): void {
    (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] = value;
    this.pager.dirty[row >>> BLOCK_SHIFT] = 1;
  }
}

export class ByteColumn extends Column<Uint8Array> {
  get(row: number): number {
    return (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK];
  }

  set(row: number, value: number): void {
    (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] = value;
    this.pager.dirty[row >>> BLOCK_SHIFT] = 1;
  }
}
