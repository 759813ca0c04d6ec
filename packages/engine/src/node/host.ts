import os from "node:os";
import type { Host } from "@rankscope/core";
import { Store } from "@rankscope/core";
import { diskFiles, diskOutputs, scratchFile } from "@rankscope/core/node";
import { threadExecutor } from "./threads.js";

export interface HostOptions extends Pick<Host, "onProgress" | "shardExecutor"> {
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

/**
 * An evicted block stays resident until it is collected and its place is used again, so columns count twice. A fifth is
 * left for what never spills, such as the members of collectives.
 */
const columnBudget = (memory: number): number => Math.max(memory / 4, (memory - BASE_BYTES) * 0.4, 4 << 20);

/** A host with the disk, worker threads and a scratch file. */
export function nodeHost(options: HostOptions = {}): Host {
  const available = Math.min(os.totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const { jobs = Math.min(os.availableParallelism(), DEFAULT_MAX_JOBS), memory = available * DEFAULT_MEMORY_SHARE } =
    options;
  return {
    files: diskFiles,
    outputs: diskOutputs(options.force),
    store: new Store(columnBudget(memory), scratchFile(options.scratch)),
    executor: threadExecutor(jobs),
    shardExecutor: options.shardExecutor,
    onProgress: options.onProgress,
  };
}
