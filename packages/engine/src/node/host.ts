import os from "node:os";
import type { Host } from "@rankscope/core";
import { Store } from "@rankscope/core/internal";
import { diskFiles, diskOutputs, scratchFile } from "@rankscope/core/node";
import { freeAddressSpace } from "./address-space.js";
import { THREAD_ADDRESS_BYTES } from "./helper.js";
import { threadExecutor } from "./threads.js";

export interface HostOptions extends Pick<Host, "onProgress" | "onPass" | "cluster"> {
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
/** For Node itself, its threads and the shards in flight. */
const BASE_BYTES = 192 << 20;

/** For the packed pages. The caches of unpacked ones take about as much, and the rest is for what never spills. */
const storeBudget = (memory: number): number => Math.max(memory / 8, (memory - BASE_BYTES) * 0.4);

/** A host with the disk, worker threads and a scratch file. */
export function nodeHost(options: HostOptions = {}): Host {
  // A thread that finds no address space aborts the whole process, so threads may take only a third of what is left.
  const room = freeAddressSpace() / 3;
  const available = Math.min(os.totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY, 2 * room);
  const { jobs = Math.min(os.availableParallelism(), DEFAULT_MAX_JOBS), memory = available * DEFAULT_MEMORY_SHARE } =
    options;
  const threads = Math.min(jobs, 1 + Math.floor(room / THREAD_ADDRESS_BYTES));
  return {
    files: diskFiles,
    outputs: diskOutputs(options.force),
    store: new Store(storeBudget(memory), scratchFile(options.scratch), threads),
    executor: threadExecutor(threads),
    cluster: options.cluster,
    onPass: options.onPass,
    onProgress: options.onProgress,
  };
}
