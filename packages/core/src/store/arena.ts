import type { Overflow, Quota } from "./store.js";

/** Handing a buffer to another thread has a fixed cost, so many blocks lie in one. */
const CHUNK_BYTES = 4 << 20;

export function createQuota(bytes: number): Quota {
  return new Int32Array(new SharedArrayBuffer(4)).fill(Math.min(2 ** 30, bytes / CHUNK_BYTES));
}

/**
 * Memory that all threads can read. The garbage collector is in no hurry to free that, so it is never evicted, and
 * the quota is never given back.
 */
export class Arena {
  private chunk?: SharedArrayBuffer;
  private used = 0;

  constructor(
    private readonly quota?: Quota,
    readonly overflow?: Overflow,
  ) {}

  /** Undefined once the quota is used up. */
  take(bytes: number): { buffer: SharedArrayBuffer; start: number } | undefined {
    if (!this.chunk || this.used + bytes > CHUNK_BYTES) {
      if (!this.quota || Atomics.sub(this.quota, 0, 1) <= 0) return undefined;
      this.chunk = new SharedArrayBuffer(CHUNK_BYTES);
      this.used = 0;
    }
    this.used += bytes;
    return { buffer: this.chunk, start: this.used - bytes };
  }
}

export const isShared = (buffer: ArrayBufferLike): boolean => buffer[Symbol.toStringTag] === "SharedArrayBuffer";
