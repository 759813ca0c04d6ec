import { InputError } from "../errors.js";
import { type ColumnType, type Layout, type Page, pageTypeOf } from "./block.js";
import { type Blocks, ByteColumn, type Column, FloatColumn, IntColumn } from "./column.js";
import { BLOCK_ROWS, BLOCK_SHIFT } from "./page-format.js";
import { type Rows, recycle } from "./rows.js";
import type { Store } from "./store.js";

type ColumnOf<T extends ColumnType> = T extends "float64" ? FloatColumn : T extends "uint8" ? ByteColumn : IntColumn;

/** A table of the whole run, with its columns as properties: `calls.enter.get(row)`. */
export type RowTable<L extends Layout> = PagedTable & { readonly [Name in keyof L]: ColumnOf<L[Name]> };

/** A table as plain data, with which another thread can read it from the same store. */
export interface SharedTable {
  readonly layout: Layout;
  readonly rowsByLocation: Int32Array;
  /** By column and block. */
  readonly places: readonly Float64Array[];
}

/** Row ids are 31 bits. */
const MAX_BLOCKS = 2 ** (31 - BLOCK_SHIFT) - 1;

function createColumn(blocks: Blocks, type: ColumnType): Column<Page> {
  if (type === "float64") return new FloatColumn(blocks, type);
  return type === "uint8" ? new ByteColumn(blocks, type) : new IntColumn(blocks, type);
}

/**
 * Rows in blocks, whose pages the store keeps packed. A location's rows have consecutive ids, from `first[location]` up
 * to `end[location]`. Each location starts a new block, so ids between two locations are unused.
 */
export class PagedTable {
  readonly first: number[] = [];
  readonly end: number[] = [];
  /** Rows over all locations. */
  length = 0;
  /** Not a method: tables differ in shape, so code that they share would be slow. */
  readonly locationOf: (row: number) => number;
  private readonly columns = new Map<string, Column<Page>>();
  private readonly blocks: Blocks & { readonly rowsOfBlock: number[]; readonly locationOfBlock: number[] };

  constructor(
    readonly store: Store,
    layout: Layout,
  ) {
    const locationOfBlock: number[] = [];
    this.locationOf = (row) => locationOfBlock[row >>> BLOCK_SHIFT];
    this.blocks = { store, rowsOfBlock: [], locationOfBlock, first: this.first };
    this.widen(layout);
  }

  /** The id that the next appended location's first row will have. */
  get nextRow(): number {
    return this.blocks.rowsOfBlock.length << BLOCK_SHIFT;
  }

  /** The unpacked bytes of one block of each location, which a sweep in time order needs at once. */
  get frontBytes(): number {
    let rowBytes = 0;
    for (const { type } of this.columns.values()) rowBytes += pageTypeOf(type).BYTES_PER_ELEMENT;
    return rowBytes * Math.min(this.length, this.first.length * BLOCK_ROWS);
  }

  /** The first row of each of a location's blocks. A loop over one block, in a function of its own, compiles best. */
  blocksOf(location: number): number[] {
    const blocks = [];
    for (let row = this.first[location]; row < this.end[location]; row += BLOCK_ROWS) blocks.push(row);
    return blocks;
  }

  rowsIn(block: number): number {
    return this.blocks.rowsOfBlock[block];
  }

  /** Adds the rows of the next locations. */
  append(rows: Rows): void {
    const location = this.first.length;
    for (const length of rows.lengths) this.reserve(length);
    this.fill(location, rows);
  }

  /** Sets the columns that `rows` has, from some location on. `rows` is used up. */
  fill(location: number, { layout, bytes }: Rows): void {
    const columns = Object.keys(layout).map((name) => this.columns.get(name) as Column<Page>);
    const places = this.store.putAll(bytes);
    for (let at = 0, block = this.first[location] >>> BLOCK_SHIFT; at < places.length; block++)
      for (const column of columns) column.replace(block, places[at++]);
    recycle(bytes);
  }

  /** Gives the table more columns. They start as 0, or as -1 where they refer to a row, and take no memory so. */
  widen<L extends Layout>(layout: L): this & RowTable<L> {
    for (const [name, type] of Object.entries(layout)) {
      if (name in this) throw new TypeError(`A column cannot be named "${name}", because the table uses that name.`);
      this.columns.set(name, createColumn(this.blocks, type));
    }
    return Object.assign(this, Object.fromEntries(this.columns)) as this & RowTable<L>;
  }

  /** As `widen`, but in a table of their own. */
  alongside<L extends Layout>(layout: L): RowTable<L> {
    const table = createTable(this.store, layout);
    for (const [location, first] of this.first.entries()) table.reserve(this.end[location] - first);
    return table;
  }

  toShared(): SharedTable {
    const columns = [...this.columns];
    for (const [, column] of columns) column.saveAll();
    return {
      layout: Object.fromEntries(columns.map(([name, { type }]) => [name, type])),
      rowsByLocation: new Int32Array(this.end.map((end, location) => end - this.first[location])),
      places: columns.map(([, { places }]) => places.slice(0, this.nextRow >>> BLOCK_SHIFT)),
    };
  }

  /** It must not be written to. */
  static fromShared(store: Store, { layout, rowsByLocation, places }: SharedTable): PagedTable {
    const table = new PagedTable(store, layout);
    for (const rows of rowsByLocation) table.reserve(rows);
    for (const [index, column] of [...table.columns.values()].entries()) column.places = places[index];
    return table;
  }

  /** Frees a table that is no longer needed. */
  release(): void {
    for (const column of this.columns.values())
      for (let block = 0; block < this.nextRow >>> BLOCK_SHIFT; block++) column.replace(block);
  }

  private reserve(rows: number): void {
    const { rowsOfBlock, locationOfBlock } = this.blocks;
    const location = this.first.length;
    if (rowsOfBlock.length + rows / BLOCK_ROWS > MAX_BLOCKS) {
      throw new InputError("This run has more than 2 billion MPI calls, which is the limit. Record a shorter run.");
    }
    this.first.push(this.nextRow);
    this.end.push(this.nextRow + rows);
    this.length += rows;
    for (let left = rows; left > 0; left -= BLOCK_ROWS) {
      locationOfBlock.push(location);
      rowsOfBlock.push(Math.min(left, BLOCK_ROWS));
    }
  }
}

export function createTable<L extends Layout>(store: Store, layout: L): RowTable<L> {
  return new PagedTable(store, layout) as RowTable<L>;
}
