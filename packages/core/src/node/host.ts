import os from "node:os";
import type { Host } from "../contracts/host.js";
import { Store } from "../store/store.js";
import { diskFiles } from "./files.js";
import { diskOutputs } from "./outputs.js";
import { scratchFile } from "./temporary.js";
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
/** The rest is for Node itself, the shards in flight and blocks that wait for the garbage collector. */
const COLUMN_SHARE = 0.65;
const MIN_COLUMN_BYTES = 4 << 20;

/** A host with the disk, worker threads and a scratch file. */
export function nodeHost(options: HostOptions = {}): Host {
  const available = Math.min(os.totalmem(), process.constrainedMemory() || Number.POSITIVE_INFINITY);
  const { jobs = Math.min(os.availableParallelism(), DEFAULT_MAX_JOBS), memory = available * DEFAULT_MEMORY_SHARE } =
    options;
  return {
    files: diskFiles,
    outputs: diskOutputs(options.force),
    store: new Store(Math.max(MIN_COLUMN_BYTES, memory * COLUMN_SHARE), scratchFile(options.scratch)),
    executor: threadExecutor(jobs),
    shardExecutor: options.shardExecutor,
    onProgress: options.onProgress,
  };
}
