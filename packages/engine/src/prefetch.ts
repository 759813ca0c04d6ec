import type { Column, Page } from "@rankscope/core/internal";
import { BLOCK_SHIFT, ROW_MASK } from "@rankscope/core/internal";

const STRETCH_SHIFT = 8;
const STRETCH_ROWS = 1 << STRETCH_SHIFT;
const REMEMBERED = 1024;

/**
 * For a sweep that hops between locations, where the processor cannot guess the next row and so waits for memory at
 * each one. Reading a stretch of rows in one go lets those waits overlap, and the sweep then finds them in the cache.
 */
export class Prefetcher {
  /** Keeps the compiler from dropping the reads. */
  sum = 0.5;
  private readonly fetched = new Int32Array(REMEMBERED).fill(-1);

  constructor(private readonly columns: readonly Column<Page>[]) {}

  around(row: number): void {
    const stretch = row >> STRETCH_SHIFT;
    const slot = Math.imul(stretch, 0x9e3779b1) >>> 22;
    if (this.fetched[slot] === stretch) return;
    this.fetched[slot] = stretch;
    this.fetch(stretch << STRETCH_SHIFT);
  }

  private fetch(first: number): void {
    let sum = 0;
    for (const { pages } of this.columns) {
      const page = pages[first >>> BLOCK_SHIFT];
      if (!page) continue;
      const end = Math.min(page.length, (first & ROW_MASK) + STRETCH_ROWS);
      if (page instanceof Float64Array) for (let at = first & ROW_MASK; at < end; at += 8) sum += page[at];
      else for (let at = first & ROW_MASK; at < end; at += 16) sum += page[at];
    }
    this.sum = sum;
  }
}
