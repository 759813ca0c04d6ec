import type { Warning } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";

/** One thread's timers for some metrics. A row is the calls, then each metric's exclusive and inclusive value. */
export interface TimerRows {
  readonly metrics: readonly number[];
  readonly timer: Int32Array;
  readonly values: Float64Array;
}

export interface UserEventRow {
  readonly event: number;
  readonly count: number;
  readonly min: number;
  readonly max: number;
  readonly mean: number;
  readonly sumOfSquares: number;
}

export interface Thread {
  readonly node: number;
  readonly context: number;
  readonly thread: number;
  /** The attributes of THREAD_ATTRIBUTES. */
  readonly metadata: Map<string, string>;
  /** The text format has a file for each metric, and so several of these. */
  timers: TimerRows[];
  userEvents: UserEventRow[];
}

export const HOST_ATTRIBUTES = ["BGP Location", "MPI Processor Name", "Hostname", "Node Name"];
export const DEVICE_ATTRIBUTES = ["CUDA Device", "CUDA Stream", "OpenCL Device", "ROCM_GPU_ID"];
/** What is kept of every thread's metadata. Only the run's first thread has all of it kept. */
export const THREAD_ATTRIBUTES = [...HOST_ATTRIBUTES, ...DEVICE_ATTRIBUTES, "Executable", "CPUs Allowed List"];

/** Numbers names in the order in which they appear. */
export class Names {
  readonly list: string[] = [];
  private readonly ids = new Map<string, number>();

  constructor(private readonly path: string) {}

  idOf(name: string): number {
    let id = this.ids.get(name);
    if (id === undefined) {
      checkLimit("nameLength", name.length, this.path);
      checkLimit("callPaths", this.list.length, this.path);
      // A slice of a string keeps the whole file alive, and a copy does not.
      const copy = structuredClone(name);
      id = this.list.push(copy) - 1;
      this.ids.set(copy, id);
    }
    return id;
  }
}

/** A run as TAU describes it, whichever of its three formats it came in. TAU's own word for that is a trial. */
export class Trial {
  readonly metrics: Names;
  /** Functions, and call paths written as "a => b". */
  readonly timers: Names;
  /** By timer, as in "TAU_CALLPATH | MPI". */
  readonly groups: string[] = [];
  readonly userEvents: Names;
  readonly metadata = new Map<string, string>();
  readonly warnings: Warning[] = [];
  /** How many ranks there were at least, if the last of them left no usable data. */
  statedRanks = 0;
  private readonly threadsById = new Map<string, Thread>();

  constructor(readonly path: string) {
    this.metrics = new Names(path);
    this.timers = new Names(path);
    this.userEvents = new Names(path);
  }

  thread(node: number, context: number, thread: number): Thread {
    const id = `${node}.${context}.${thread}`;
    let found = this.threadsById.get(id);
    if (!found) {
      checkLimit("locations", this.threadsById.size + 1, this.path);
      found = { node, context, thread, metadata: new Map(), timers: [], userEvents: [] };
      this.threadsById.set(id, found);
    }
    return found;
  }

  /** Those that have data, in order. */
  threads(): Thread[] {
    return [...this.threadsById.values()]
      .filter(({ timers }) => timers.length > 0)
      .sort((a, b) => a.node - b.node || a.context - b.context || a.thread - b.thread);
  }

  /** Notes an attribute of a thread, or without one, of all. */
  describe(name: string, value: string, thread?: Thread): void {
    if (THREAD_ATTRIBUTES.includes(name)) thread?.metadata.set(name, structuredClone(value));
    const isFirst = !thread || thread === this.threadsById.values().next().value || thread.node + thread.thread === 0;
    if (isFirst && (!thread || thread.node === 0 || !this.metadata.has(name))) this.metadata.set(name, value);
  }
}
