import { InputError } from "../errors.js";
import { BLOCK_ROWS, BLOCK_SHIFT, type ColumnType, type Layout, type Page, pageTypeOf, type Rows } from "./block.js";
import { type Blocks, ByteColumn, type Column, FloatColumn, IntColumn } from "./column.js";
import { packedPageAt, packPage, unpackPage } from "./packing.js";
import { NOWHERE, type Store } from "./store.js";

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

/** For each of some columns: what changes its pages on their way into a table. */
export type Revisions = Readonly<Record<string, ((page: Page) => void) | undefined>>;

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
  private readonly locations: number[] = [];
  private readonly rows: number[] = [];

  constructor(
    readonly store: Store,
    layout: Layout,
  ) {
    const { locations } = this;
    this.locationOf = (row) => locations[row >>> BLOCK_SHIFT];
    const blocks: Blocks = { store, rowsOfBlock: this.rows, locationOfBlock: locations, first: this.first };
    for (const [name, type] of Object.entries(layout)) this.columns.set(name, createColumn(blocks, type));
    const taken = Object.keys(layout).find((name) => name in this);
    if (taken) throw new TypeError(`A column cannot be named "${taken}", because the table uses that name.`);
    Object.assign(this, Object.fromEntries(this.columns));
  }

  /** The id that the next appended location's first row will have. */
  get nextRow(): number {
    return this.rows.length << BLOCK_SHIFT;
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

  /** Adds the next location's rows. */
  append(rows: Rows, revisions?: Revisions): void {
    this.reserve(rows.length);
    this.fill(this.first.length - 1, rows, revisions);
  }

  /** Sets all of a location's values in the columns that `rows` has. */
  fill(location: number, { layout, length, bytes }: Rows, revisions?: Revisions): void {
    const first = this.first[location] >>> BLOCK_SHIFT;
    for (let block = first, start = 0; block < first + length / BLOCK_ROWS; block++) {
      for (const name in layout) {
        const column = this.columns.get(name) as Column<Page>;
        let packed = packedPageAt(bytes, start);
        start += packed.length;
        const revise = revisions?.[name];
        if (revise) {
          const page = unpackPage(packed, pageTypeOf(column.type), this.rows[block]);
          revise(page);
          packed = packPage(page);
        }
        column.replace(block, packed);
      }
    }
  }

  /** More columns for the same rows. They start as 0, or as -1 where they refer to a row, and take no memory so. */
  alongside<L extends Layout>(layout: L): RowTable<L> {
    const table = createTable(this.store, layout);
    for (const [location, first] of this.first.entries()) table.reserve(this.end[location] - first);
    return table;
  }

  toShared(): SharedTable {
    const columns = [...this.columns];
    for (const [, column] of columns) for (let block = 0; block < this.rows.length; block++) column.save(block);
    return {
      layout: Object.fromEntries(columns.map(([name, { type }]) => [name, type])),
      rowsByLocation: new Int32Array(this.end.map((end, location) => end - this.first[location])),
      places: columns.map(([, { places }]) => new Float64Array(places)),
    };
  }

  /** It must not be written to. */
  static fromShared(store: Store, { layout, rowsByLocation, places }: SharedTable): PagedTable {
    const table = new PagedTable(store, layout);
    for (const rows of rowsByLocation) table.reserve(rows, places);
    return table;
  }

  /** Frees a table that is no longer needed. */
  release(): void {
    for (const column of this.columns.values())
      for (let block = 0; block < this.rows.length; block++) column.replace(block);
  }

  private reserve(rows: number, places?: SharedTable["places"]): void {
    const location = this.first.length;
    if (this.rows.length + rows / BLOCK_ROWS > MAX_BLOCKS) {
      throw new InputError("This run has more than 2 billion MPI calls, which is the limit. Record a shorter run.");
    }
    this.first.push(this.nextRow);
    this.end.push(this.nextRow + rows);
    this.length += rows;
    for (let left = rows; left > 0; left -= BLOCK_ROWS) {
      let index = 0;
      for (const column of this.columns.values()) column.addBlock(places ? places[index++][this.rows.length] : NOWHERE);
      this.locations.push(location);
      this.rows.push(Math.min(left, BLOCK_ROWS));
    }
  }
}

export function createTable<L extends Layout>(store: Store, layout: L): RowTable<L> {
  return new PagedTable(store, layout) as RowTable<L>;
}
