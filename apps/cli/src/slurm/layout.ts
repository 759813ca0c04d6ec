// What the coordinator and the tasks agree on: the files in the folder of one job.
import fs from "node:fs";
import type { Job } from "@rankscope/core/internal";

/** The first record of a round's inputs file. */
export interface Setup extends Pick<Job<unknown, unknown, unknown>, "task" | "shared"> {
  /** The trace's path may be relative to it. */
  readonly workingFolder: string;
}

/** A shard for a task to do, and where its record starts in the inputs file. */
export interface Assignment {
  readonly shard: number;
  readonly position: number;
}

/** The files that a shard was made from, each with its `stampOf`. */
export type Sources = Record<string, string>;

/** Left by a task that met an error, as opposed to one that was killed. */
export interface TaskError {
  readonly node: string;
  readonly message: string;
  /** The fault lies in the input or in the code, so another try would end the same way. */
  readonly isFinal: boolean;
}

/** Holds two records: the shard's `Sources`, then its output. Only these files outlive a command. */
export const shardFile = (pass: string, shard: number): string => `${pass}/${shard}.shard`;

// A round is one submission of tasks, and has a folder inside that of its pass.
export const inputsFile = (round: string): string => `${round}/inputs`;
export const assignmentsFile = (round: string, task: number): string => `${round}/${task}.json`;
export const logFile = (round: string, task: number): string => `${round}/${task}.log`;
export const errorFile = (round: string, task: number): string => `${round}/${task}.error`;

/** Changes when the file does. */
export function stampOf(file: string): string {
  const stat = fs.statSync(file, { throwIfNoEntry: false });
  return stat ? `${stat.size} ${stat.mtimeMs}` : "absent";
}
