import { InputError } from "../errors.js";
import { BLOCK_ROWS, BLOCK_SHIFT, type Block, BlockShape, type ColumnType, type Layout } from "./block.js";
import { ByteColumn, type Column, FloatColumn, IntColumn, type Pager } from "./column.js";
import type { Store } from "./store.js";

type ColumnOf<T extends ColumnType> = T extends "float64" ? FloatColumn : T extends "uint8" ? ByteColumn : IntColumn;

/** A table of the whole run, with its columns as properties: `calls.enter.get(row)`. */
export type RowTable<L extends Layout> = PagedTable & { readonly [Name in keyof L]: ColumnOf<L[Name]> };

/** Row ids are 31 bits. */
const MAX_BLOCKS = 2 ** (31 - BLOCK_SHIFT) - 1;

function createColumn(type: ColumnType, pager: Pager): Column<unknown> {
  if (type === "float64") return new FloatColumn(pager);
  return type === "uint8" ? new ByteColumn(pager) : new IntColumn(pager);
}

/**
 * Rows in blocks that the store may move to disk. A location's rows have consecutive ids, from `first[location]` up
 * to `end[location]`. Each location starts a new block, so ids between two locations are unused.
 */
export class PagedTable {
  readonly first: number[] = [];
  readonly end: number[] = [];
  /** Rows over all locations. */
  length = 0;
  /** Not a method: tables differ in shape, so code that they share would be slow. */
  readonly locationOf: (row: number) => number;
  private readonly shape: BlockShape<Layout>;
  /** In the order of the shape's columns. */
  private readonly columns: Column<unknown>[];
  private readonly locations: number[] = [];
  private readonly rows: number[] = [];
  private readonly resident: (Block | undefined)[] = [];
  /** Where each block lies in the scratch file, or -1. */
  private readonly positions: number[] = [];
  private readonly dirty: number[] = [];

  constructor(
    private readonly store: Store,
    layout: Layout,
  ) {
    const { locations } = this;
    this.locationOf = (row) => locations[row >>> BLOCK_SHIFT];
    this.shape = new BlockShape(layout);
    const pager: Pager = { load: (block) => this.load(block), dirty: this.dirty };
    this.columns = this.shape.columns.map(({ type }) => createColumn(type, pager));
    const taken = Object.keys(layout).find((name) => name in this);
    if (taken) throw new TypeError(`A column cannot be named "${taken}", because the table uses that name.`);
    Object.assign(this, Object.fromEntries(this.shape.columns.map(({ name }, index) => [name, this.columns[index]])));
  }

  /** The id that the next appended location's first row will have. */
  get nextRow(): number {
    return this.rows.length << BLOCK_SHIFT;
  }

  /** Adds the next location's rows. */
  append(blocks: readonly Block[]): void {
    const firstBlock = this.rows.length;
    this.reserve(blocks.reduce((rows, block) => rows + block.rows, 0));
    for (const [index, block] of blocks.entries()) this.admit(firstBlock + index, block, 1);
  }

  /** More columns for the same rows. They start as 0, or as -1 where they refer to a row. */
  alongside<L extends Layout>(layout: L): RowTable<L> {
    const table = createTable(this.store, layout);
    for (let location = 0; location < this.first.length; location++) {
      table.reserve(this.end[location] - this.first[location]);
    }
    return table;
  }

  /** A copy of each location's blocks for other threads, in memory that they share where the platform has it. */
  sharedCopy(): Block[][] {
    const copies = this.first.map((): Block[] => []);
    for (const [block, rows] of this.rows.entries()) {
      if (!this.resident[block]) this.load(block);
      const bytes = this.shape.bytes(this.resident[block] as Block);
      const buffer = new (globalThis.SharedArrayBuffer ?? ArrayBuffer)(bytes.length);
      new Uint8Array(buffer).set(bytes);
      copies[this.locations[block]].push({ rows, buffer, start: 0 });
    }
    return copies;
  }

  /** Frees a table that is no longer needed. */
  release(): void {
    this.dirty.fill(0);
    for (let block = 0; block < this.rows.length; block++) this.evict(block);
  }

  /** For the store: takes a block out of memory. */
  evict(block: number): void {
    const data = this.resident[block];
    if (!data) return;
    if (this.dirty[block]) this.positions[block] = this.store.save(this.shape.bytes(data), this.positions[block]);
    this.resident[block] = undefined;
    for (const column of this.columns) column.pages[block] = undefined;
    this.store.left(data.rows * this.shape.rowBytes);
  }

  private reserve(rows: number): void {
    const location = this.first.length;
    if (this.rows.length + rows / BLOCK_ROWS > MAX_BLOCKS) {
      throw new InputError("This run has more than 2 billion MPI calls, which is the limit. Record a shorter run.");
    }
    this.first.push(this.nextRow);
    this.end.push(this.nextRow + rows);
    this.length += rows;
    for (let left = rows; left > 0; left -= BLOCK_ROWS) {
      this.locations.push(location);
      this.rows.push(Math.min(left, BLOCK_ROWS));
      this.resident.push(undefined);
      this.positions.push(-1);
      this.dirty.push(0);
      for (const column of this.columns) column.pages.push(undefined);
    }
  }

  private load(block: number): void {
    if (!(block < this.rows.length)) throw new RangeError(`There is no block ${block}.`);
    const data = this.shape.allocate(this.rows[block]);
    const isNew = this.positions[block] < 0;
    if (!isNew) this.store.restore(this.shape.bytes(data), this.positions[block]);
    this.admit(block, data, 0);
    if (!isNew) return;
    for (const [index, { type }] of this.shape.columns.entries()) {
      if (type.startsWith("row:")) (this.columns[index].pages[block] as Int32Array).fill(-1);
    }
  }

  private admit(block: number, data: Block, dirty: number): void {
    this.store.entered(this, block, data.rows * this.shape.rowBytes);
    this.resident[block] = data;
    this.dirty[block] = dirty;
    for (let index = 0; index < this.columns.length; index++)
      this.columns[index].pages[block] = this.shape.column(data, index);
  }
}

export function createTable<L extends Layout>(store: Store, layout: L): RowTable<L> {
  return new PagedTable(store, layout) as RowTable<L>;
}
