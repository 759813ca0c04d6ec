import type { Layout } from "./block.js";
import { packedLength, rebasePage } from "./packing.js";
import { BLOCK_ROWS } from "./page-format.js";

/** The rows that one location, or several in a row, have in a table, as plain data. */
export interface Rows {
  readonly layout: Layout;
  /** By location. */
  readonly lengths: readonly number[];
  /** The packed pages, block after block, and within a block in the order of the layout. */
  readonly bytes: Uint8Array;
}

export function joinRows(parts: readonly Rows[]): Rows {
  if (parts.length === 1) return parts[0];
  const bytes = new Uint8Array(parts.reduce((length, part) => length + part.bytes.length, 0));
  let at = 0;
  for (const part of parts) {
    bytes.set(part.bytes, at);
    at += part.bytes.length;
  }
  return { layout: parts[0].layout, lengths: parts.flatMap(({ lengths }) => lengths), bytes };
}

/** Adds to the ids of rows in some columns, without unpacking them. `bases` is by column and location. */
export function rebaseRows({ lengths, bytes }: Rows, bases: readonly (readonly number[] | undefined)[]): void {
  const view = new DataView(bytes.buffer, bytes.byteOffset, bytes.length);
  for (let location = 0, start = 0; location < lengths.length; location++) {
    for (let left = lengths[location]; left > 0; left -= BLOCK_ROWS) {
      for (const base of bases) {
        if (base) rebasePage(view, start, Math.min(left, BLOCK_ROWS), base[location]);
        start += packedLength(bytes, start);
      }
    }
  }
}

const MIN_RECYCLED_BYTES = 64 << 10;
let nowhere: MessagePort | undefined;

/**
 * Frees bytes that have a buffer to themselves, by sending it to a closed port. Left to the garbage collector, they would
 * set it off again and again, and their successors would lie in cold memory.
 */
export function recycle({ buffer, length }: Uint8Array): void {
  if (length < MIN_RECYCLED_BYTES || length < buffer.byteLength) return;
  if (!nowhere) {
    nowhere = new MessageChannel().port1;
    nowhere.close();
  }
  nowhere.postMessage(null, [buffer]);
}
