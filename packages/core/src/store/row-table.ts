import { InputError } from "../errors.js";
import { Arena, createQuota, isShared } from "./arena.js";
import { BLOCK_ROWS, BLOCK_SHIFT, type Block, BlockShape, type ColumnType, type Layout } from "./block.js";
import { ByteColumn, type Column, FloatColumn, IntColumn, type Pager } from "./column.js";
import type { Store } from "./store.js";

type ColumnOf<T extends ColumnType> = T extends "float64" ? FloatColumn : T extends "uint8" ? ByteColumn : IntColumn;

/** A table of the whole run, with its columns as properties: `calls.enter.get(row)`. */
export type RowTable<L extends Layout> = PagedTable & { readonly [Name in keyof L]: ColumnOf<L[Name]> };

/** A table as plain data, which is cheap to send to another thread. */
export interface SharedTable {
  readonly layout: Layout;
  readonly rowsByLocation: Int32Array;
  readonly buffers: readonly ArrayBufferLike[];
  /** For each block: its buffer, and its start in that. */
  readonly places: Int32Array;
}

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
    readonly store: Store,
    layout: Layout,
    arena?: Arena,
  ) {
    const { locations } = this;
    this.locationOf = (row) => locations[row >>> BLOCK_SHIFT];
    this.shape = new BlockShape(layout, arena);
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

  /** The first row of each of a location's blocks. A loop over one block, in a function of its own, compiles best. */
  blocksOf(location: number): number[] {
    const blocks = [];
    for (let row = this.first[location]; row < this.end[location]; row += BLOCK_ROWS) blocks.push(row);
    return blocks;
  }

  /** Adds the next location's rows. */
  append(blocks: readonly Block[]): void {
    const firstBlock = this.rows.length;
    this.reserve(blocks.reduce((rows, block) => rows + block.rows, 0));
    for (let index = 0; index < blocks.length; index++) {
      const { position } = blocks[index];
      if (position === undefined) this.admit(firstBlock + index, blocks[index], 1);
      else this.positions[firstBlock + index] = position;
    }
  }

  /** More columns for the same rows. They start as 0, or as -1 where they refer to a row. */
  alongside<L extends Layout>(layout: L, arena?: Arena): RowTable<L> {
    const table = this.sparselyAlongside(layout, arena);
    const isMadeNow = arena !== undefined || this.store.hasRoomFor(table.length * table.shape.rowBytes);
    for (let block = 0; isMadeNow && block < this.rows.length; block++) table.load(block);
    return table;
  }

  /** As `alongside`, but a block takes memory only once it is used. */
  sparselyAlongside<L extends Layout>(layout: L, arena?: Arena): RowTable<L> {
    const table = new PagedTable(this.store, layout, arena) as RowTable<L>;
    for (let location = 0; location < this.first.length; location++) {
      table.reserve(this.end[location] - this.first[location]);
    }
    return table;
  }

  /** The bytes of all rows, and of those that `toShared` would have to copy. */
  get byteCounts(): { bytes: number; unshared: number } {
    let unshared = 0;
    for (let block = 0; block < this.rows.length; block++) {
      const data = this.resident[block];
      if (!data || !isShared(data.buffer)) unshared += this.rows[block];
    }
    return { bytes: this.length * this.shape.rowBytes, unshared: unshared * this.shape.rowBytes };
  }

  /** The table for other threads to read. Blocks that are not in shared memory are copied there. */
  toShared(): SharedTable {
    const copies = new BlockShape(this.shape.layout, new Arena(createQuota(Number.POSITIVE_INFINITY)));
    const buffers = new Map<ArrayBufferLike, number>();
    const places = new Int32Array(2 * this.rows.length);
    for (let block = 0; block < this.rows.length; block++) {
      if (!this.resident[block]) this.load(block);
      const own = this.resident[block] as Block;
      const data = isShared(own.buffer) ? own : copies.allocate(own.rows);
      if (data !== own) copies.bytes(data).set(copies.bytes(own));
      if (!buffers.has(data.buffer)) buffers.set(data.buffer, buffers.size);
      places[2 * block] = buffers.get(data.buffer) as number;
      places[2 * block + 1] = data.start;
    }
    const rowsByLocation = Int32Array.from(this.end, (end, location) => end - this.first[location]);
    return { layout: this.shape.layout, rowsByLocation, buffers: [...buffers.keys()], places };
  }

  static fromShared(store: Store, { layout, rowsByLocation, buffers, places }: SharedTable): PagedTable {
    const table = new PagedTable(store, layout);
    for (const rows of rowsByLocation) table.reserve(rows);
    for (let block = 0; block < table.rows.length; block++)
      table.open(block, { rows: table.rows[block], buffer: buffers[places[2 * block]], start: places[2 * block + 1] });
    return table;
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
    this.store.entered(this, block, data.rows * this.shape.rowBytes, !isShared(data.buffer));
    this.open(block, data);
    this.dirty[block] = dirty;
  }

  /** Pages are made at once: while no read has ever missed one, the compiler leaves that path out of the hot loops. */
  private open(block: number, data: Block): void {
    this.resident[block] = data;
    for (let index = 0; index < this.columns.length; index++)
      this.columns[index].pages[block] = this.shape.column(data, index);
  }
}

export function createTable<L extends Layout>(store: Store, layout: L): RowTable<L> {
  return new PagedTable(store, layout) as RowTable<L>;
}
