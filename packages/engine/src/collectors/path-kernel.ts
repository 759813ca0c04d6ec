import type { CallTree, EventBatch } from "@rankscope/core";
import { callerOf } from "@rankscope/core/internal";
import { kernel } from "../kernel.generated.js";
import { type BatchColumn, BatchKernel, copyColumns, TAIL } from "../kernels/batch-kernel.js";

/** A `PathSums` of assembly/call-paths.ts has its ticks, its calls, and then two integers, the first its parent. */
const SUMS_BYTES = 24;
const FIRST_PATHS = 4096;

/** A kernel that keeps sums for each call path. */
export class PathKernel<Exports> extends BatchKernel<Exports> {
  private known = 0;
  private sums = new Float64Array(0);

  constructor(
    private readonly tree: CallTree,
    host: WebAssembly.ModuleImports,
  ) {
    super(kernel, host, FIRST_PATHS * SUMS_BYTES);
    this.learnPaths();
  }

  load(events: EventBatch, columns: readonly BatchColumn[]): void {
    if (this.known < this.tree.length) this.learnPaths();
    copyColumns(events, this.batch, columns);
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
    this.sums = new Float64Array(this.buffer, TAIL);
    const ints = new Int32Array(this.buffer, TAIL);
    for (; this.known < tree.length; this.known++) ints[6 * this.known + 4] = callerOf(tree, this.known);
  }
}
