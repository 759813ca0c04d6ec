import { key } from "../contracts/key.js";

/** The iterations of a run's main loop. */
export interface Steps {
  /** The region or MPI call that marks a step. */
  readonly name: string;
  readonly count: number;
  /** By rank, `count + 1` times in ticks: step s runs from entry s to the next. Null for a rank that has no such loop. */
  readonly boundaries: readonly (Float64Array | null)[];
}

/** Null if the run has no loop. Provided by @rankscope/metrics. */
export const STEPS = key<Steps | null>("steps");

/** One loop of the nest, as one typical rank runs it. */
export interface Loop {
  /** The region or MPI call that marks an iteration. */
  readonly name: string;
  /** The innermost call path that is known to hold the loop. */
  readonly callPath: number;
  /** 1 for an outermost loop. */
  readonly depth: number;
  /** Its iterations in the whole run, and their time. */
  readonly count: number;
  readonly ticks: number;
  /** Set if it looks like extra work that another loop does once in so many iterations. */
  readonly every?: number;
}

export interface Loops {
  /** Each loop comes before those inside it, and the extra work after all loops. */
  readonly all: readonly Loop[];
  /** The index of the one whose iterations are the steps, or -1 if none is evidently the main one. */
  readonly chosen: number;
  readonly steps: Steps | null;
}

/** Provided by @rankscope/metrics. */
export const LOOPS = key<Loops>("loops");
