import { BLOCK_ROWS } from "@rankscope/core/internal";

/** Of all locations together. The kernel keeps about 40 bytes for each. */
const MOST_CALLS = 1 << 23;

/**
 * How many calls of a location a replay prepares at a time: a power of two. A block is quickest, because it is unpacked
 * once. Many locations get less, to save memory.
 */
export const callsInLeg = (locations: number): number =>
  Math.min(BLOCK_ROWS, Math.max(128, 2 ** Math.floor(Math.log2(MOST_CALLS / locations))));
