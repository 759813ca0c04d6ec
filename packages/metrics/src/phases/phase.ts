import type { Run } from "@rankscope/core";

/** The name of a phase that is the main loop's body, where no one region is. */
export const STEP = "step";

/** The instances of one phase, in order. Times are summed over the ranks that have the instance. */
export interface Phase {
  readonly name: string;
  /** Each instance's number; NaN if a profile holds only their sum. */
  readonly instances: Float64Array;
  /** How often one rank entered the phase. */
  readonly count: number;
  readonly ranks: Float64Array;
  readonly seconds: Float64Array;
  /** Of the rank that took longest. */
  readonly maxSeconds: Float64Array;
  /** NaN where a profile has no call paths. */
  readonly mpiSeconds: Float64Array;
  /** From the run's first event; only a trace has them. */
  readonly startSeconds?: Float64Array;
  /** The whole phase, by index into `TIME_CLASSES`. Null where a profile has no call paths. */
  readonly classes: Float64Array | null;
  /** A view of the run with only the instances from `first` to `last`, which are indices. */
  view?(first: number, last: number): Run;
}

/** The mean time of a rank in each instance. */
export function meanSecondsOf({ seconds, ranks }: Phase): Float64Array {
  return seconds.map((total, at) => total / ranks[at]);
}
