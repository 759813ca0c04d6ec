import { firstNear } from "../search.js";
import { type ColumnType, type Page, type PageType, pageTypeOf } from "./block.js";
import { grown } from "./grown.js";
import { blankPage, isPlain, packPage, unpackPage } from "./packing.js";
import type { Tenant } from "./page-cache.js";
import { BLOCK_SHIFT, ROW_MASK } from "./page-format.js";
import { NOWHERE, type Store } from "./store.js";

/** How far a search looks row by row. */
const NEAR_ROWS = 8;
/** A sweep in time order comes back to a page before it has needed this many others for each location. */
const PAGES_IN_A_ROUND = 32;
/** A sweep along a location goes on to its next page before it has needed this many others. */
const PAGES_IN_PASSING = 32;
/** Unpacking a page this often costs about as much as new memory for it. */
const MAX_UNPACKINGS = 24;

const [NO_BYTES, NO_TIMES] = [new Uint8Array(0), new Float64Array(0)];
const [NO_ROWS, ZEROS] = [blankPage(-1), blankPage(0)];

/** What a column needs from its table. */
export interface Blocks {
  readonly store: Store;
  /** By block. */
  readonly rowsOfBlock: readonly number[];
  readonly locationOfBlock: readonly number[];
  /** By location. */
  readonly first: readonly number[];
}

/** Its pages lie packed in the store, and are unpacked into the thread's cache when they are used. */
export abstract class Column<Values extends Page> implements Tenant {
  /** By block: the page if it is unpacked, and its place in the store. Both may end before the last block. */
  readonly pages: (Values | undefined)[] = [];
  places: Float64Array = NO_TIMES;
  /** By block: 1 if the page was written to since it was unpacked. */
  protected dirty = NO_BYTES;
  /** By block: how often the page was unpacked, when last by the cache's clock, and 1 if it was to stay then. */
  private unpackings = NO_BYTES;
  private unpackedAt = NO_TIMES;
  private hasStayed = NO_BYTES;
  /** The last two blocks that `page` was asked for. */
  private lent = -1;
  private lentBefore = -1;

  constructor(
    private readonly blocks: Blocks,
    readonly type: ColumnType,
  ) {}

  /**
   * The values of the block that holds `row`, at `row & ROW_MASK`. For reading in a hot loop. It is valid until two
   * other pages of this column have been asked for.
   */
  abstract page(row: number): Values;

  /** As `page`, for writing. It is valid only until another page of any column is touched. */
  writablePage(row: number): Values {
    const page = this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row);
    this.dirty[row >>> BLOCK_SHIFT] = 1;
    return page;
  }

  /** Copies a block's packed page to `into`, from the byte `at` on. */
  copyPacked(block: number, into: Uint8Array, at: number): void {
    if (block < this.dirty.length) this.save(block);
    const place = this.placeOf(block);
    if (place === NOWHERE) into.set(this.type.startsWith("row:") ? NO_ROWS : ZEROS, at);
    else this.blocks.store.copy(place, into, at);
  }

  /** Replaces a block's values by those at a place in the store, or lets it start afresh. */
  replace(block: number, place: number = NOWHERE): void {
    this.blocks.store.free(this.placeOf(block));
    this.moveTo(block, place);
    if (block >= this.pages.length || !this.pages[block]) return;
    this.pages[block] = undefined;
    this.dirty[block] = 0;
  }

  /** Brings the store up to date with a page. */
  save(block: number): void {
    if (this.dirty[block] !== 1) return;
    this.moveTo(block, this.blocks.store.put(packPage(this.pages[block] as Values), this.placeOf(block)));
    this.dirty[block] = 0;
  }

  saveAll(): void {
    for (let block = this.dirty.indexOf(1); block >= 0; block = this.dirty.indexOf(1, block)) this.save(block);
  }

  private placeOf(block: number): number {
    return block < this.places.length ? this.places[block] : NOWHERE;
  }

  private moveTo(block: number, place: number): void {
    if (place === this.placeOf(block)) return;
    if (block >= this.places.length) this.places = grown(this.places, this.blocks.rowsOfBlock.length);
    this.places[block] = place;
  }

  evict(block: number, buffer: ArrayBuffer): boolean {
    if (this.pages[block]?.buffer !== buffer) return false;
    this.save(block);
    this.pages[block] = undefined;
    return block === this.lent || block === this.lentBefore;
  }

  protected lend(row: number): void {
    if (row >>> BLOCK_SHIFT === this.lent) return;
    this.lentBefore = this.lent;
    this.lent = row >>> BLOCK_SHIFT;
  }

  protected fault(row: number): Values {
    const block = row >>> BLOCK_SHIFT;
    const { store, rowsOfBlock } = this.blocks;
    if (!(block < rowsOfBlock.length)) throw new RangeError(`There is no block ${block}.`);
    const Type = pageTypeOf(this.type);
    const place = this.placeOf(block);
    const rows = rowsOfBlock[block];
    if (block >= this.dirty.length) this.dirty = grown(this.dirty, rowsOfBlock.length);
    while (this.pages.length < rowsOfBlock.length) this.pages.push(undefined);
    // A plain page needs no copy.
    const isInPlace = isPlain(rows) && place !== NOWHERE && store.isInMemory(place);
    const page = isInPlace ? unpackPage(store.get(place), Type, rows) : this.allocate(block, Type, rows);
    if (place === NOWHERE) page.fill(this.type.startsWith("row:") ? -1 : 0);
    else if (!isInPlace) page.set(unpackPage(store.get(place), Type, rows));
    this.pages[block] = page as Values;
    return page as Values;
  }

  /** How long a page will be needed is judged by how long its neighbour was. */
  private allocate(block: number, Type: PageType, rows: number): Page {
    const { store, locationOfBlock, first } = this.blocks;
    const { cache } = store;
    if (block >= this.unpackings.length) {
      const { length } = locationOfBlock;
      this.unpackings = grown(this.unpackings, length);
      this.unpackedAt = grown(this.unpackedAt, length);
      this.hasStayed = grown(this.hasStayed, length);
    }
    const { unpackedAt } = this;
    const now = ++cache.clock;
    const isPopular = this.unpackings[block] === MAX_UNPACKINGS;
    const follows = (other: number): boolean =>
      locationOfBlock[other] === locationOfBlock[block] && now - unpackedAt[other] <= PAGES_IN_PASSING;
    const isPassing = !isPopular && ((block > 0 && follows(block - 1)) || follows(block + 1));
    if (this.hasStayed[block] === 1 && (isPopular || now - unpackedAt[block] < PAGES_IN_A_ROUND * first.length))
      cache.staying.grow(isPassing ? 0 : rows * Type.BYTES_PER_ELEMENT);
    if (!isPopular) this.unpackings[block]++;
    unpackedAt[block] = now;
    this.hasStayed[block] = Number(!isPassing);
    return (isPassing ? cache.passing : cache.staying).allocate(this, block, Type, rows);
  }

  /** For an id that no row has. A look just past a location's last row is harmless, but a loop that goes on is lost. */
  protected unused(row: number): number {
    if ((row & ROW_MASK) === this.blocks.rowsOfBlock[row >>> BLOCK_SHIFT]) return Number.NaN;
    throw new RangeError(
      `There is no row ${row}: row ids have gaps, so a loop cannot run up to a table's length. ` +
        "For each location, go from first[location] up to end[location].",
    );
  }
}

// One class for each array type, each with its own accessors: shared ones would be polymorphic, and slow.

export class FloatColumn extends Column<Float64Array> {
  page(row: number): Float64Array {
    this.lend(row);
    return this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row);
  }

  get(row: number): number {
    return (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] ?? this.unused(row);
  }

  set(row: number, value: number): void {
    (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] = value;
    this.dirty[row >>> BLOCK_SHIFT] = 1;
  }
}

export class IntColumn extends Column<Int32Array> {
  page(row: number): Int32Array {
    this.lend(row);
    return this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row);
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
    this.dirty[row >>> BLOCK_SHIFT] = 1;
  }
}

export class ByteColumn extends Column<Uint8Array> {
  page(row: number): Uint8Array {
    this.lend(row);
    return this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row);
  }

  get(row: number): number {
    return (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] ?? this.unused(row);
  }

  set(row: number, value: number): void {
    (this.pages[row >>> BLOCK_SHIFT] ?? this.fault(row))[row & ROW_MASK] = value;
    this.dirty[row >>> BLOCK_SHIFT] = 1;
  }
}
