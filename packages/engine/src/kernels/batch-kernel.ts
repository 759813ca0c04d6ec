import type { CollectorContext, EventBatch } from "@rankscope/core";
import { createMemory, instantiate, sliceBatch } from "@rankscope/core/internal";
import { kernel } from "../kernel.generated.js";
import { type Heap, heapOf } from "./heap.js";
import { BATCH, BATCH_ROWS, CAPACITY, DECODER, DECODER_BYTES } from "./memory-map.js";

/** The columns as in assembly/batch.ts, with all their rows. */
function columnsIn({ buffer }: WebAssembly.Memory): EventBatch {
  const at = (bytesBefore: number): number => BATCH + bytesBefore * BATCH_ROWS;
  return {
    length: 0,
    kind: new Uint8Array(buffer, at(48), BATCH_ROWS),
    time: new Float64Array(buffer, at(0), BATCH_ROWS),
    ref: new Int32Array(buffer, at(32), BATCH_ROWS),
    peer: new Int32Array(buffer, at(36), BATCH_ROWS),
    tag: new Int32Array(buffer, at(40), BATCH_ROWS),
    bytes: new Float64Array(buffer, at(8), BATCH_ROWS),
    received: new Float64Array(buffer, at(16), BATCH_ROWS),
    request: new Float64Array(buffer, at(24), BATCH_ROWS),
    callPath: new Int32Array(buffer, at(44), BATCH_ROWS),
    mark: new Uint8Array(buffer, at(49), BATCH_ROWS),
  };
}

/** A scanner's batch. A decoder's kernel can fill it in place. */
export interface SharedBatch extends EventBatch {
  readonly memory: WebAssembly.Memory;
  /** The tails that a kernel has taken. */
  readonly taken: Set<number>;
}

export function createSharedBatch(): SharedBatch {
  const memory = createMemory(DECODER + DECODER_BYTES);
  return { ...sliceBatch(columnsIn(memory), 0, CAPACITY), length: 0, memory, taken: new Set() };
}

/** The built-in collectors are told of the scanner's batch. */
export interface KernelContext extends CollectorContext {
  readonly batch: SharedBatch;
}

export const batchOf = (context: CollectorContext): SharedBatch => (context as KernelContext).batch;

export type BatchColumn = Exclude<keyof EventBatch, "length">;

/**
 * A kernel of stage 1. It works in the scanner's memory, unless another of its kind does or it outgrows its place there.
 * All its state is in its memory, so that it can move to a larger one.
 */
export class BatchKernel<Exports> {
  /** `reserve` may replace all three. */
  exports!: Exports;
  columns!: EventBatch;
  heap!: () => Heap;
  private isShared!: boolean;

  constructor(
    private readonly batch: SharedBatch,
    private readonly host: WebAssembly.ModuleImports,
    readonly tail: number,
    private end: number,
  ) {
    this.moveTo(batch.taken.has(tail) ? createMemory(end) : batch.memory);
    batch.taken.add(tail);
  }

  /** Makes the tail at least this long. New bytes are 0. */
  reserve(tailBytes: number): void {
    if (this.tail + tailBytes <= this.end) return;
    const old = this.heap().bytes.subarray(0, this.end);
    this.end = this.tail + Math.max(tailBytes, 2 * (this.end - this.tail));
    this.moveTo(createMemory(this.end));
    this.heap().bytes.set(old);
  }

  /** The row of the kernel's columns at which some events begin. Those that lie elsewhere are copied. */
  rowOf(events: EventBatch, needed: readonly BatchColumn[]): number {
    const { columns } = this;
    if (events === this.batch && this.isShared) return 0;
    if (events.kind.buffer === columns.kind.buffer) return events.kind.byteOffset - columns.kind.byteOffset;
    for (const name of needed) columns[name].set(events[name].subarray(0, events.length), CAPACITY);
    return CAPACITY;
  }

  private moveTo(memory: WebAssembly.Memory): void {
    this.exports = instantiate<Exports>(kernel, memory, this.host);
    this.columns = columnsIn(memory);
    this.heap = heapOf(memory);
    this.isShared = memory === this.batch.memory;
  }
}
