import type { CallTree, CollectorContext, EventBatch } from "@rankscope/core";
import { callerOf } from "@rankscope/core/internal";
import { type BatchColumn, BatchKernel, batchOf } from "../kernels/batch-kernel.js";

/** A `PathSums` of assembly/call-paths.ts has its ticks, its calls, and then two integers, the first its parent. */
const SUMS_BYTES = 24;

/** A kernel that keeps sums for each call path. */
export class PathKernel<Exports> extends BatchKernel<Exports> {
  private readonly tree: CallTree;
  private known = 0;
  private sums: Float64Array = new Float64Array(0);

  constructor(context: CollectorContext, host: WebAssembly.ModuleImports, tail: number, end: number) {
    super(batchOf(context), host, tail, end);
    this.tree = context.callTree;
    this.learnPaths();
  }

  override rowOf(events: EventBatch, needed: readonly BatchColumn[]): number {
    if (this.known < this.tree.length) this.learnPaths();
    return super.rowOf(events, needed);
  }

  /** Returns a call path's sums, and clears them. */
  takeSums(callPath: number): { ticks: number; calls: number } {
    const { sums } = this;
    const taken = { ticks: sums[3 * callPath], calls: sums[3 * callPath + 1] };
    sums[3 * callPath] = sums[3 * callPath + 1] = 0;
    return taken;
  }

  private learnPaths(): void {
    const { tree } = this;
    this.reserve(tree.length * SUMS_BYTES);
    this.sums = new Float64Array(this.heap().bytes.buffer, this.tail);
    const ints = new Int32Array(this.heap().bytes.buffer, this.tail);
    for (; this.known < tree.length; this.known++) ints[6 * this.known + 4] = callerOf(tree, this.known);
  }
}
