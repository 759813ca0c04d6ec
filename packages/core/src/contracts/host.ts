import type { Store } from "../store/store.js";
import type { Cluster, Executor } from "./executor.js";
import type { Files } from "./files.js";

/** Appends to a file. It has taken a copy when it returns, so the bytes may be reused. */
export type Sink = (data: Uint8Array | string) => void;
export type WriteFile = (path: string, fill: (sink: Sink) => Promise<void> | void) => Promise<void>;

/** Whatever is written through these appears whole or not at all, and replaces nothing unless the user said so. */
export interface Outputs {
  readonly file: WriteFile;
  /** `fill` is given a function that writes files by their path inside the folder. */
  folder(path: string, fill: (file: WriteFile) => Promise<void>): Promise<void>;
}

/** What a run needs from the place where it is analysed. */
export interface Host {
  readonly files: Files;
  readonly store: Store;
  readonly outputs?: Outputs;
  /** Runs jobs on several cores. Without it they run on this thread. */
  readonly executor?: Executor;
  readonly cluster?: Cluster;
  /** Told what a pass will collect, before it reads any event. */
  readonly onPass?: (collectors: readonly string[]) => void;
  readonly onProgress?: (label: string, fraction: number) => void;
}
