// The columns of core's `EventBatch`, as in src/kernels/batch-kernel.ts.
import { BATCH, BATCH_ROWS } from "../src/kernels/memory-map";
import { Values } from "./values";

export const time = changetype<Values<f64>>(BATCH);
export const bytes = changetype<Values<f64>>(BATCH + 8 * BATCH_ROWS);
export const received = changetype<Values<f64>>(BATCH + 16 * BATCH_ROWS);
export const request = changetype<Values<f64>>(BATCH + 24 * BATCH_ROWS);
export const ref = changetype<Values<i32>>(BATCH + 32 * BATCH_ROWS);
export const peer = changetype<Values<i32>>(BATCH + 36 * BATCH_ROWS);
export const tag = changetype<Values<i32>>(BATCH + 40 * BATCH_ROWS);
export const callPath = changetype<Values<i32>>(BATCH + 44 * BATCH_ROWS);
export const kind = changetype<Values<u8>>(BATCH + 48 * BATCH_ROWS);
export const mark = changetype<Values<u8>>(BATCH + 49 * BATCH_ROWS);
