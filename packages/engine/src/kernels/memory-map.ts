// The kernels of stage 1 share one memory, so that a batch of events is never copied between them. They import this
// file too, so it holds only numbers. Their static data lies before all of these addresses.

/** As core's `BATCH_CAPACITY`. The columns hold a second batch, for events that come from elsewhere. */
export const CAPACITY = 2048;
export const BATCH = 640 << 10;
/** Columns a power of two apart would fight for the same cache sets. */
export const BATCH_ROWS = 2 * CAPACITY + 64;

/** Each kernel's tail holds what grows with the input, and ends where the next address is. */
export const STACK_TAIL = 1 << 20;
export const PROFILE_TAIL = 2 << 20;
export const SEGMENTS_HEAP = 3 << 20;
export const SEGMENTS_TAIL = SEGMENTS_HEAP + (128 << 10);
export const OPERATIONS_HEAP = 4 << 20;
export const OPERATIONS_TAIL = 5 << 20;
/** For a format's decoder. */
export const DECODER = 6 << 20;
export const DECODER_BYTES = 18 << 20;
