/** How many more chunks the arenas of all threads may take. */
export type Quota = Int32Array<SharedArrayBuffer>;

/** A file for the blocks that do not fit in memory. */
export interface Scratch {
  write(bytes: Uint8Array, position: number): void;
  read(into: Uint8Array, position: number): void;
}

interface Evictable {
  evict(block: number): void;
}

/** Keeps the blocks of all tables within a budget. Analyses sweep through time, so the oldest block goes first. */
export class Store {
  private residentBytes = 0;
  private scratchBytes = 0;
  private queue: { table: Evictable; block: number }[] = [];
  private head = 0;

  /** Without a scratch file, everything stays in memory. */
  constructor(
    readonly budgetBytes: number = Number.POSITIVE_INFINITY,
    private readonly scratch?: Scratch,
    /** With this, the tables that stage 2 reads may lie in memory that other threads share. */
    readonly quota?: Quota,
  ) {}

  get canSpill(): boolean {
    return this.scratch !== undefined;
  }

  hasRoomFor(bytes: number): boolean {
    return this.residentBytes + bytes <= this.budgetBytes;
  }

  entered(table: Evictable, block: number, bytes: number, mayLeave: boolean): void {
    this.residentBytes += bytes;
    if (!this.scratch) return;
    while (this.residentBytes > this.budgetBytes && this.head < this.queue.length) {
      const oldest = this.queue[this.head++];
      oldest.table.evict(oldest.block);
    }
    if (this.head * 2 > this.queue.length) {
      this.queue = this.queue.slice(this.head);
      this.head = 0;
    }
    if (mayLeave) this.queue.push({ table, block });
  }

  left(bytes: number): void {
    this.residentBytes -= bytes;
  }

  /** Writes a block to `position`, or to a new place if that is -1, and returns where it lies. */
  save(bytes: Uint8Array, position: number): number {
    const place = position < 0 ? this.scratchBytes : position;
    if (position < 0) this.scratchBytes += bytes.length;
    this.scratch?.write(bytes, place);
    return place;
  }

  restore(into: Uint8Array, position: number): void {
    this.scratch?.read(into, position);
  }
}

/** Counts the blocks that are written and are in no table yet, and moves those that the store has no room for to disk. */
export class Overflow {
  heldBytes = 0;

  constructor(readonly store: Store) {}

  /** Where it has put the bytes, or -1. */
  take(bytes: Uint8Array): number {
    if (this.store.canSpill && !this.store.hasRoomFor(this.heldBytes + bytes.length)) return this.store.save(bytes, -1);
    this.heldBytes += bytes.length;
    return -1;
  }
}
