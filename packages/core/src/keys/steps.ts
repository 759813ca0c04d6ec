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
