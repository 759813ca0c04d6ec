import type { EventBatch } from "@rankscope/core";
import { BATCH_CAPACITY, createMemory, instantiate } from "@rankscope/core/internal";
import { type Heap, heapOf } from "./heap.js";

export type BatchColumn = Exclude<keyof EventBatch, "length">;

/** As in assembly/values.ts. */
export const TAIL = 2 << 20;

function batchIn(buffer: ArrayBuffer, addresses: Record<BatchColumn, WebAssembly.Global>): EventBatch {
  const bytes = (name: BatchColumn): Uint8Array => new Uint8Array(buffer, addresses[name].value, BATCH_CAPACITY);
  const ints = (name: BatchColumn): Int32Array => new Int32Array(buffer, addresses[name].value, BATCH_CAPACITY);
  const floats = (name: BatchColumn): Float64Array => new Float64Array(buffer, addresses[name].value, BATCH_CAPACITY);
  return {
    length: 0,
    kind: bytes("kind"),
    time: floats("time"),
    ref: ints("ref"),
    peer: ints("peer"),
    tag: ints("tag"),
    bytes: floats("bytes"),
    received: floats("received"),
    request: floats("request"),
    callPath: ints("callPath"),
    mark: bytes("mark"),
  };
}

/** Copies the first `from.length` values of some columns. */
export function copyColumns(from: EventBatch, to: EventBatch, columns: readonly BatchColumn[]): void {
  const { length } = from;
  for (const name of columns) to[name].set(length === from[name].length ? from[name] : from[name].subarray(0, length));
  to.length = length;
}

/** A kernel that holds a batch of events. All its state is in its memory, so that it can move to a larger one. */
export class BatchKernel<Exports> {
  /** `reserve` may replace all four. */
  exports!: Exports;
  buffer!: ArrayBuffer;
  batch!: EventBatch;
  heap!: () => Heap;

  constructor(
    private readonly base64: string,
    private readonly host: WebAssembly.ModuleImports,
    tailBytes: number,
  ) {
    this.moveTo(tailBytes);
  }

  /** Makes the tail at least this long. New bytes are 0. */
  reserve(tailBytes: number): void {
    const old = this.buffer;
    if (TAIL + tailBytes <= old.byteLength) return;
    this.moveTo(Math.max(tailBytes, 2 * (old.byteLength - TAIL)));
    new Uint8Array(this.buffer).set(new Uint8Array(old));
  }

  private moveTo(tailBytes: number): void {
    const memory = createMemory(TAIL + tailBytes);
    const exports = instantiate<Exports & Record<BatchColumn, WebAssembly.Global>>(this.base64, memory, this.host);
    this.heap = heapOf(memory);
    [this.exports, this.buffer, this.batch] = [exports, memory.buffer, batchIn(memory.buffer, exports)];
  }
}
