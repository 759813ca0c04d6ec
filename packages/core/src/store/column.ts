import { firstNear } from "../search.js";
import { BLOCK_SHIFT, ROW_MASK } from "./block.js";

/** How far a search looks row by row. */
const NEAR_ROWS = 8;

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
  abstract page(row: number): Page;

  /** As `page`, for writing. It is valid only until another block of any table is touched. */
  writablePage(row: number): Page {
    const page = this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row);
    this.pager.dirty[row >>> BLOCK_SHIFT] = 1;
    return page;
  }

  protected fault(row: number): Page {
    this.pager.load(row >>> BLOCK_SHIFT);
    return this.pages[row >>> BLOCK_SHIFT] as Page;
  }

  /** For an id that no row has. A look just past a location's last row is harmless, but a loop that goes on is lost. */
  protected unused(row: number): number {
    if ((row & ROW_MASK) === (this.page(row) as ArrayLike<number>).length) return Number.NaN;
    throw new RangeError(
      `There is no row ${row}: row ids have gaps, so a loop cannot run up to a table's length. ` +
        "For each location, go from first[location] up to end[location].",
    );
  }
}

// One class for each array type, each with its own accessors: shared ones would be polymorphic, and slow.

export class FloatColumn extends Column<Float64Array> {
  page(row: number): Float64Array {
    return this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row);
  }

  /**
   * The values at the first `count` of `rows`, or -1 for a negative row. Reading them in a loop of their own lets the
   * processor wait for many cache misses at once.
   */
  gather(rows: Int32Array, count: number, into: Float64Array): Float64Array {
    for (let at = 0; at < count; at++) into[at] = rows[at] < 0 ? -1 : this.get(rows[at]);
    return into;
  }

  get(row: number): number {
    return (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] ?? this.unused(row);
  }

  set(row: number, value: number): void {
    (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] = value;
    this.pager.dirty[row >>> BLOCK_SHIFT] = 1;
  }
}

export class IntColumn extends Column<Int32Array> {
  page(row: number): Int32Array {
    return this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row);
  }

  gather(rows: Int32Array, count: number, into: Int32Array): Int32Array {
    for (let at = 0; at < count; at++) into[at] = rows[at] < 0 ? -1 : this.get(rows[at]);
    return into;
  }

  /** In sorted rows from `low` up to `high`, the first with at least `value`. It is quick when that is near `hint`. */
  search(low: number, high: number, value: number, hint: number): number {
    if (hint >= low && hint < high) {
      const page = this.pages[hint >>> BLOCK_SHIFT] ?? this.fault(hint);
      const base = hint & ~ROW_MASK;
      const first = Math.max(0, low - base, hint - base - NEAR_ROWS);
      const end = Math.min(page.length, high - base, hint - base + NEAR_ROWS);
      let at = hint - base;
      while (at < end && page[at] < value) at++;
      while (at > first && page[at - 1] >= value) at--;
      if (at > first && at < end) return base + at;
    }
    return this.searchFar(low, high, value, hint);
  }

  /** Apart from `search`, whose quick path would else pay for the closure. */
  private searchFar(low: number, high: number, value: number, hint: number): number {
    return firstNear(low, high, hint, (row) => this.get(row) >= value);
  }

  get(row: number): number {
    return (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] ?? this.unused(row);
  }

  set(row: number, value: number): void {
    (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] = value;
    this.pager.dirty[row >>> BLOCK_SHIFT] = 1;
  }
}

export class ByteColumn extends Column<Uint8Array> {
  page(row: number): Uint8Array {
    return this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row);
  }

  get(row: number): number {
    return (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] ?? this.unused(row);
  }

  set(row: number, value: number): void {
    (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] = value;
    this.pager.dirty[row >>> BLOCK_SHIFT] = 1;
  }
}
