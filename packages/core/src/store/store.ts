import { packedLength } from "./packing.js";
import { PageCache } from "./page-cache.js";

/** A file for the pages that do not fit in memory. */
export interface Scratch {
  write(bytes: Uint8Array, position: number): void;
  read(into: Uint8Array, position: number): void;
  /** With this, other threads can read the file. */
  readonly descriptor?: number;
}

/** A stretch of the store's addresses: its memory, or its position in the scratch file. */
type Chunk = Uint8Array | number;

/** What another thread needs to read a store. */
export interface SharedStore {
  readonly chunks: readonly Chunk[];
  /** Of the scratch file. Other processes are given a path. */
  readonly file?: number | string;
  readonly cacheBytes: number;
}

/** Handing memory to another thread has a fixed cost, so many pages lie in one chunk. */
const CHUNK_BYTES = 1 << 20;
/** A place is an address times this, plus a length. Both are multiples of 8 and count in those. */
const PLACE_SCALE = 1 << 14;
/** Of the budget, for the unpacked pages of the store's own thread. The other threads together may take as much. */
const CACHE_SHARE = 0.6;

/**
 * Long pages beyond this go to the scratch file even within the budget. The system keeps that in memory while it has
 * some to spare, and can take it back.
 */
const RESIDENT_BYTES = 96 << 20;
/** A shorter page is not worth a read from the file. */
const LONG_PAGE_BYTES = 2100;

/** The chunk that is being filled. */
interface Open {
  chunk: number;
  used: number;
}

/** No page has this place, because each has a length. */
export const NOWHERE = 0;
const lengthOf = (place: number): number => 8 * (place % PLACE_SCALE);
const placeAt = (address: number, bytes: number): number => (address / 8) * PLACE_SCALE + bytes / 8;
const addressOf = (place: number): number => 8 * Math.floor(place / PLACE_SCALE);

/** Holds the packed pages of all tables, in memory or in the scratch file. Any thread may read it. */
export class Store {
  private chunks: Chunk[] = [];
  /** By chunk: the bytes that are in use. */
  private live: number[] = [];
  private readonly empty = { inMemory: [] as number[], inFile: [] as number[] };
  private readonly short: Open = { chunk: -1, used: CHUNK_BYTES };
  private readonly long: Open = { chunk: -1, used: CHUNK_BYTES };
  private readonly unmirrored = new Set<number>();
  private residentBytes = RESIDENT_BYTES;
  private memoryBytes = 0;
  private scratchBytes = 0;
  private readonly fromFile = new Uint8Array(8 * PLACE_SCALE);

  /** Without a scratch file, everything stays in memory. */
  constructor(
    readonly budgetBytes: number = Number.POSITIVE_INFINITY,
    private readonly scratch?: Scratch,
    /** How many may read it. */
    readonly threads = 1,
    readonly cache: PageCache = new PageCache(CACHE_SHARE * budgetBytes),
  ) {}

  /** Another thread's store, to which this thread adds in memory of its own. */
  static fromShared({ chunks }: SharedStore, read: Scratch["read"], cache: PageCache): Store {
    const write = (): never => {
      throw new TypeError("Only the thread that made a table may change it.");
    };
    const store = new Store(Number.POSITIVE_INFINITY, { read, write }, 1, cache);
    store.residentBytes = Number.POSITIVE_INFINITY;
    store.chunks = [...chunks];
    store.live = chunks.map(() => Number.POSITIVE_INFINITY);
    return store;
  }

  get isOverBudget(): boolean {
    return this.memoryBytes + this.scratchBytes > this.budgetBytes;
  }

  /** What each of the other threads may keep unpacked. */
  get helperCacheBytes(): number {
    return this.cache.limitBytes / Math.max(1, this.threads - 1);
  }

  /** A long array that other threads read without a copy of their own. */
  integers(length: number): Int32Array {
    return new Int32Array(this.buffer(4 * length));
  }

  toShared(): SharedStore {
    return { chunks: [...this.chunks], file: this.scratch?.descriptor, cacheBytes: this.helperCacheBytes };
  }

  /** Brings a copy of the store up to date, for other processes to read. A store can have only one. */
  mirror(file: string, write: Scratch["write"]): SharedStore {
    const fromFile = new Uint8Array(CHUNK_BYTES);
    for (const index of this.unmirrored) {
      const chunk = this.chunks[index];
      if (this.live[index] === 0) continue;
      if (typeof chunk === "number") this.scratch?.read(fromFile, chunk);
      write(typeof chunk === "number" ? fromFile : chunk, index * CHUNK_BYTES);
    }
    this.unmirrored.clear();
    return { chunks: this.chunks.map((_, index) => index * CHUNK_BYTES), file, cacheBytes: this.cache.limitBytes };
  }

  /** Keeps a packed page instead of the one at `former`, and returns its place. */
  put(packed: Uint8Array, former: number = NOWHERE): number {
    if (packed.length <= lengthOf(former)) {
      this.write(packed, addressOf(former));
      return former;
    }
    // A page that keeps changing would else leave a gap each time.
    const bytes = Math.max(packed.length, 2 * lengthOf(former));
    const place = placeAt(this.add(packed, bytes, this.openFor(bytes)), bytes);
    this.free(former);
    return place;
  }

  /** Keeps packed pages that lie one after the other, and returns their places. Neighbours are copied together. */
  putAll(pages: Uint8Array): number[] {
    const places: number[] = [];
    for (let start = 0, end = 0; start < pages.length; start = end) {
      const open = this.openFor(packedLength(pages, start));
      const room = CHUNK_BYTES - open.used;
      do end += packedLength(pages, end);
      while (
        end < pages.length &&
        this.openFor(packedLength(pages, end)) === open &&
        end + packedLength(pages, end) - start <= room
      );
      const shift = this.add(pages.subarray(start, end), end - start, open) - start;
      for (let at = start; at < end; at += packedLength(pages, at))
        places.push(placeAt(at + shift, packedLength(pages, at)));
    }
    return places;
  }

  isInMemory(place: number): boolean {
    return typeof this.chunks[Math.floor(addressOf(place) / CHUNK_BYTES)] === "object";
  }

  /** Valid until the next call. Bytes of no meaning may follow the page. */
  get(place: number): Uint8Array {
    const address = addressOf(place);
    const chunk = this.chunks[Math.floor(address / CHUNK_BYTES)];
    const start = address % CHUNK_BYTES;
    if (typeof chunk !== "number") return chunk.subarray(start, start + lengthOf(place));
    const bytes = this.fromFile.subarray(0, lengthOf(place));
    this.scratch?.read(bytes, chunk + start);
    return bytes;
  }

  /** As `get`, to `into` from the byte `at` on. */
  copy(place: number, into: Uint8Array, at: number): void {
    const address = addressOf(place);
    const chunk = this.chunks[Math.floor(address / CHUNK_BYTES)];
    const start = address % CHUNK_BYTES;
    if (typeof chunk === "number") this.scratch?.read(into.subarray(at, at + lengthOf(place)), chunk + start);
    else into.set(chunk.subarray(start, start + lengthOf(place)), at);
  }

  free(place: number): void {
    if (place === NOWHERE) return;
    const index = Math.floor(addressOf(place) / CHUNK_BYTES);
    this.live[index] -= lengthOf(place);
    if (this.live[index] > 0) return;
    const open = [this.short, this.long].find(({ chunk }) => chunk === index);
    if (open) open.used = 0;
    else this.empty[this.isInMemory(place) ? "inMemory" : "inFile"].push(index);
  }

  private openFor(pageBytes: number): Open {
    return pageBytes < LONG_PAGE_BYTES ? this.short : this.long;
  }

  /** Writes to `bytes` new addresses, and returns the first. */
  private add(packed: Uint8Array, bytes: number, open: Open): number {
    const address = this.allocate(bytes, open);
    try {
      this.write(packed, address);
      return address;
    } catch (error) {
      // A scratch folder that is full or absent matters only to a run that needs it.
      if (this.residentBytes > RESIDENT_BYTES || this.memoryBytes + CHUNK_BYTES > this.budgetBytes) throw error;
      this.residentBytes = Number.POSITIVE_INFINITY;
      this.long.used = CHUNK_BYTES;
      return this.add(packed, bytes, open);
    }
  }

  private write(packed: Uint8Array, address: number): void {
    const chunk = this.chunks[Math.floor(address / CHUNK_BYTES)];
    if (typeof chunk === "number") this.scratch?.write(packed, chunk + (address % CHUNK_BYTES));
    else chunk.set(packed, address % CHUNK_BYTES);
    this.unmirrored.add(Math.floor(address / CHUNK_BYTES));
  }

  private allocate(bytes: number, open: Open): number {
    if (open.used + bytes > CHUNK_BYTES) {
      const room = Math.min(this.budgetBytes, open === this.long ? this.residentBytes : Number.POSITIVE_INFINITY);
      open.chunk = this.empty.inMemory.pop() ?? this.addChunk(room);
      open.used = 0;
    }
    open.used += bytes;
    this.live[open.chunk] += bytes;
    return open.chunk * CHUNK_BYTES + open.used - bytes;
  }

  private addChunk(room: number): number {
    const isInFile = this.scratch && this.memoryBytes + CHUNK_BYTES > room;
    const known = isInFile ? this.empty.inFile.pop() : undefined;
    if (known !== undefined) return known;
    this.live.push(0);
    if (isInFile) this.scratchBytes += CHUNK_BYTES;
    else this.memoryBytes += CHUNK_BYTES;
    return this.chunks.push(isInFile ? this.scratchBytes - CHUNK_BYTES : new Uint8Array(this.buffer(CHUNK_BYTES))) - 1;
  }

  private buffer(bytes: number): ArrayBufferLike {
    return this.threads > 1 ? new SharedArrayBuffer(bytes) : new ArrayBuffer(bytes);
  }
}
