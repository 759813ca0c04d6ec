// The columns of core's `EventBatch`. A kernel exports them, and the host finds them by these names.
import { Values } from "./values";

export const CAPACITY: i32 = 2048;
/** Columns a power of two apart would fight for the same cache sets. */
const ROWS: i32 = CAPACITY + 64;

export const kind = changetype<Values<u8>>(memory.data(ROWS, 8));
export const time = changetype<Values<f64>>(memory.data(8 * ROWS, 8));
export const ref = changetype<Values<i32>>(memory.data(4 * ROWS, 8));
export const peer = changetype<Values<i32>>(memory.data(4 * ROWS, 8));
export const tag = changetype<Values<i32>>(memory.data(4 * ROWS, 8));
export const bytes = changetype<Values<f64>>(memory.data(8 * ROWS, 8));
export const received = changetype<Values<f64>>(memory.data(8 * ROWS, 8));
export const request = changetype<Values<f64>>(memory.data(8 * ROWS, 8));
export const callPath = changetype<Values<i32>>(memory.data(4 * ROWS, 8));
export const mark = changetype<Values<u8>>(memory.data(ROWS, 8));
