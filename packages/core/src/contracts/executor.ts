import type { Files } from "./files.js";
import type { Portable } from "./portable.js";

export interface TaskOutput<Output> {
  readonly value: Output;
  /** Buffers of `value` that may be moved to the receiving thread instead of copied. */
  readonly transfer?: readonly ArrayBufferLike[];
}

/** Is set up once on each thread with the shared data, then called for one input after another. */
export type Task<Shared, Input, Output> = (
  shared: Shared,
  files: Files,
) => Promise<(input: Input) => Promise<TaskOutput<Output>>>;

export interface Job<Shared, Input, Output> {
  readonly task: Portable<Task<Shared, Input, Output>>;
  /** Plain data. Tables in its objects, though not in its arrays, reach other threads as tables. */
  readonly shared: Shared;
  readonly inputs: readonly Input[];
  /** How much each input reads, for an executor that must share them out in advance. */
  readonly bytes?: readonly number[];
  /** About how long one core would need for all inputs; short jobs do not repay starting threads. */
  readonly estimatedSeconds: number;
  /** Called in the order of the inputs, so that results do not depend on how the work was shared. */
  readonly onOutput: (output: Output, index: number) => void;
}

/** Runs a job's inputs here, on threads or on a cluster. */
export type Executor = <Shared, Input, Output>(job: Job<Shared, Input, Output>) => Promise<void>;

/** Other machines. They take all of stage 1, and the jobs of stage 2 that repay the wait for them. */
export interface Cluster {
  readonly execute: Executor;
  /** How long its tasks took to deliver their first output. It is infinite before any has. */
  readonly startSeconds: number;
}
