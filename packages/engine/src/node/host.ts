import os from "node:os";
import type { Host } from "@rankscope/core";
import { createQuota, Store } from "@rankscope/core/internal";
import { diskFiles, diskOutputs, scratchFile } from "@rankscope/core/node";
import { freeAddressSpace } from "./address-space.js";
import { THREAD_ADDRESS_BYTES } from "./helper.js";
import { threadExecutor } from "./threads.js";

export interface HostOptions extends Pick<Host, "onProgress" | "onPass" | "shardExecutor"> {
  /** Threads to use at most. */
  readonly jobs?: number;
  /** Bytes of memory to stay within. */
  readonly memory?: number;
  /** The folder for what does not fit in memory. */
  readonly scratch?: string;
  /** Whether an output may replace a file. */
  readonly force?: boolean;
}

/** A login node has many cores, and many users. */
const DEFAULT_MAX_JOBS = 8;
const DEFAULT_MEMORY_SHARE = 0.5;
/** Of the columns' budget. The rest is for what may go to disk. */
const SHARED_SHARE = 0.75;
/** For Node itself, its threads and the shards in flight. */
const BASE_BYTES = 192 << 20;

/**
 * An evicted block stays resident until it is collected and its place is used again, so columns count twice. A fifth is
 * left for what never spills, such as the members of collectives.
 */
const columnBudget = (memory: number): number => Math.max(memory / 4, (memory - BASE_BYTES) * 0.4, 4 << 20);

/** A host with the disk, worker threads and a scratch file. */
export function nodeHost(options: HostOptions = {}): Host {
  // A thread that finds no address space aborts the whole process, so threads may take only a third of what is left.
  const room = freeAddressSpace() / 3;
  const available = Math.min(os.totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY, 2 * room);
  const { jobs = Math.min(os.availableParallelism(), DEFAULT_MAX_JOBS), memory = available * DEFAULT_MEMORY_SHARE } =
    options;
  const threads = Math.min(jobs, 1 + Math.floor(room / THREAD_ADDRESS_BYTES));
  const budget = columnBudget(memory);
  return {
    files: diskFiles,
    outputs: diskOutputs(options.force),
    store: new Store(
      budget,
      scratchFile(options.scratch),
      threads > 1 ? createQuota(budget * SHARED_SHARE) : undefined,
    ),
    executor: threadExecutor(threads),
    shardExecutor: options.shardExecutor,
    onPass: options.onPass,
    onProgress: options.onProgress,
  };
}
