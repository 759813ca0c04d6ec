import { BLOCK_ROWS } from "@rankscope/core/internal";

/** A slab unpacks a block of every location. It needs a wait for so many of those calls to repay that. */
const UNPACKED_PER_WAIT = 64;
const MOST_WAITS = 1 << 21;

/** A slab's waits should stay in the processor's cache, but be enough to repay setting up every location. */
export function waitsInSlab(locations: number, calls: number): number {
  const cached = Math.min(1 << 17, Math.max(1 << 14, 512 * locations));
  return Math.max(cached, Math.min(MOST_WAITS, Math.min(calls, BLOCK_ROWS * locations) / UNPACKED_PER_WAIT));
}
