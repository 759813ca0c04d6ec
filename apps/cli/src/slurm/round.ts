import fs from "node:fs";
import type { Job } from "@rankscope/core/internal";
import type { Launch } from "./launcher.js";
import {
  type Assignment,
  assignmentsFile,
  errorFile,
  inputsFile,
  logFile,
  type Setup,
  type TaskError,
} from "./layout.js";
import { encodeRecord } from "./records.js";

/** Writes what the tasks of a round need. `shares` lists each task's shards. */
export function writeRound(
  round: string,
  { task, shared, inputs }: Job<unknown, unknown, unknown>,
  shares: readonly number[][],
): void {
  const descriptor = fs.openSync(inputsFile(round), "w");
  let end = 0;
  const append = (value: unknown): number => {
    const position = end;
    for (const piece of encodeRecord(value)) {
      fs.writeFileSync(descriptor, piece);
      end += piece.length;
    }
    return position;
  };
  try {
    append({ task, shared, workingFolder: process.cwd() } satisfies Setup);
    for (const [number, shards] of shares.entries()) {
      const assignments = shards.map((shard): Assignment => ({ shard, position: append(inputs[shard]) }));
      fs.writeFileSync(assignmentsFile(round, number), JSON.stringify(assignments));
    }
  } finally {
    fs.closeSync(descriptor);
  }
}

const textOf = (file: string): string | undefined => (fs.existsSync(file) ? fs.readFileSync(file, "utf8") : undefined);

export function errorOf(round: string, task: number): TaskError | undefined {
  const text = textOf(errorFile(round, task));
  return text === undefined ? undefined : JSON.parse(text);
}

const ADVICE: Readonly<Record<string, string>> = {
  TIMEOUT: "Raise --slurm-time.",
  OUT_OF_MEMORY: "Ask for more, as with --slurm-option=--mem=8G.",
};

/** Why a task did not finish its shards, as far as it or Slurm has said. */
export function whyUnfinished(round: string, task: number, launch: Launch): string {
  const error = errorOf(round, task);
  if (error) return `on ${error.node}: ${error.message}`;
  const fate = launch.fateOf(task) ?? "it ended early";
  const lastWords = textOf(logFile(round, task))?.trim().split("\n").slice(-8).join("\n");
  return [`${fate}.`, ADVICE[fate], lastWords && `Its output ends:\n${lastWords}`].filter(Boolean).join(" ");
}
