// The kernels import this file too, so it holds only numbers.

/** A row's id is its block's number shifted left by this, plus its place in the block. */
export const BLOCK_SHIFT = 12;
export const BLOCK_ROWS = 1 << BLOCK_SHIFT;
export const ROW_MASK = BLOCK_ROWS - 1;

/** A packed page begins with its length in two bytes, its `Form` in two, and in four a base for its rows' ids. */
export const HEADER_BYTES = 8;
/** Room for the longest packed page, and as much again that the store keeps spare. */
export const PACKED_BYTES = 18 * BLOCK_ROWS;
/** With thousands of ranks most pages are short. Packing those would cost more than it saves. */
export const MAX_PLAIN_ROWS = 256;

export enum Form {
  /** The values as they are. */
  Plain = 0,
  Planes = 1,
  /** Planes of floats that are all whole numbers. */
  WholePlanes = 2,
  /** Every byte of every value is the base's lowest. */
  Blank = 3,
}
