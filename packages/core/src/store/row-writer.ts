import { type BlockColumns, type Layout, type Page, type PageType, pageTypeOf } from "./block.js";
import { grown } from "./grown.js";
import { packedLength, packPage, unpackPage } from "./packing.js";
import { BLOCK_ROWS, BLOCK_SHIFT, ROW_MASK } from "./page-format.js";
import type { Rows } from "./rows.js";

/** With thousands of ranks most have few rows, and a buffer for each would cost more than filling it. */
const MAX_POOLED_BYTES = 4 << 10;
const POOL_BYTES = 32 << 10;
const NO_BYTES = new Uint8Array(0);
/** New memory is slow to touch, so all packers of a thread share what they have gathered pages in. */
const spareBytes: Uint8Array[] = [];
const MAX_SPARE_BYTES = 8 << 20;

/** Packs the pages of one location after another. They must come in the order that `Rows` has them in. */
export class RowPacker {
  private bytes: Uint8Array = NO_BYTES;
  private used = 0;
  /** The locations that have ended, and where the present one's bytes begin. */
  private lengths: number[] = [];
  private start = 0;
  private pool = new Uint8Array(0);
  private pooled = 0;
  /** By the number of a page: pairs of a place in it and the value that belongs there. */
  private readonly patches = new Map<number, number[]>();
  /** By column. */
  private readonly types: readonly PageType[];

  constructor(readonly layout: Layout) {
    this.types = Object.values(layout).map(pageTypeOf);
  }

  add(page: Page): void {
    this.addPacked(packPage(page));
  }

  /** Adds the first `length` values of whole columns. */
  addColumns(columns: readonly Page[], length: number): void {
    for (let start = 0; start < length; start += BLOCK_ROWS)
      for (const column of columns) this.add(column.subarray(start, Math.min(length, start + BLOCK_ROWS)));
  }

  addPacked(packed: Uint8Array): void {
    this.bytes = grown(this.used > 0 ? this.bytes : (spareBytes.pop() ?? NO_BYTES), this.used + packed.length);
    this.bytes.set(packed, this.used);
    this.used += packed.length;
  }

  /** Changes a value of the present location that is packed already. `column` is its place in the layout. */
  patch(column: number, row: number, value: number): void {
    const page = (row >>> BLOCK_SHIFT) * this.types.length + column;
    this.patches.get(page)?.push(row & ROW_MASK, value) ?? this.patches.set(page, [row & ROW_MASK, value]);
  }

  /** Ends a location of so many rows. */
  end(length: number): this {
    if (this.patches.size > 0) this.applyPatches(length);
    this.lengths.push(length);
    this.start = this.used;
    return this;
  }

  /** Hands over the locations that have ended. */
  take(): Rows {
    const { layout, lengths, bytes, used } = this;
    this.used = this.start = 0;
    this.lengths = [];
    this.bytes = NO_BYTES;
    if (used === 0) return { layout, lengths, bytes };
    if (bytes.length <= MAX_SPARE_BYTES) spareBytes.push(bytes);
    if (used > MAX_POOLED_BYTES) return { layout, lengths, bytes: bytes.slice(0, used) };
    // A pool that went to another thread has no bytes left.
    if (this.pooled + used >= this.pool.length) {
      this.pool = new Uint8Array(Math.min(POOL_BYTES, 16 * used + 8));
      this.pooled = 0;
    }
    this.pool.set(bytes.subarray(0, used), this.pooled);
    this.pooled += used;
    return { layout, lengths, bytes: this.pool.subarray(this.pooled - used, this.pooled) };
  }

  private applyPatches(length: number): void {
    const { types } = this;
    const bytes = this.bytes.slice(this.start, this.used);
    this.used = this.start;
    for (let number = 0, start = 0; start < bytes.length; number++) {
      const packed = bytes.subarray(start, start + packedLength(bytes, start));
      start += packed.length;
      const patches = this.patches.get(number);
      if (!patches) {
        this.addPacked(packed);
        continue;
      }
      const rows = Math.min(BLOCK_ROWS, length - Math.floor(number / types.length) * BLOCK_ROWS);
      const page = unpackPage(packed, types[number % types.length], rows);
      for (let at = 0; at < patches.length; at += 2) page[patches[at]] = patches[at + 1];
      this.add(page);
    }
    this.patches.clear();
  }
}

/** Appends rows for one location after another. Set every column of a new row: its memory is not cleared. */
export class RowWriter<L extends Layout> {
  /** Rows of the present location so far. */
  length = 0;
  /** The block that holds the newest row. */
  readonly last: BlockColumns<L>;
  private readonly packer: RowPacker;
  private readonly pages: Page[];

  constructor(layout: L) {
    const columns = Object.entries(layout).map(([name, type]) => [name, new (pageTypeOf(type))(BLOCK_ROWS)]);
    this.last = Object.fromEntries(columns);
    this.pages = Object.values(this.last);
    this.packer = new RowPacker(layout);
  }

  /** Adds a row and returns its place in `last`. */
  add(): number {
    const at = this.length++ & ROW_MASK;
    if (at === 0 && this.length > 1) this.packer.addColumns(this.pages, BLOCK_ROWS);
    return at;
  }

  /** Hands over this location's rows and starts on the next location. */
  take(): Rows {
    const { length } = this;
    this.length = 0;
    if (length > 0) this.packer.addColumns(this.pages, ((length - 1) & ROW_MASK) + 1);
    return this.packer.end(length).take();
  }
}
