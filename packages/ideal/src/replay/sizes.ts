// The kernel in assembly/ imports this file too.

/** A replay takes a location's calls in chunks, which divide the blocks of their table. */
export const CHUNK_SHIFT = 9;
export const CHUNK_CALLS = 1 << CHUNK_SHIFT;
/** A location's ring holds its present chunk of calls and the one before. */
export const RING_CALLS = 2 * CHUNK_CALLS;
/** How many rows of the graph a location has at hand. */
export const ITEMS_AHEAD = 128;
/** The kind of a location's last item. */
export const DONE = 8;
