import { execFile } from "node:child_process";
import { fileURLToPath } from "node:url";
import { InputError } from "@rankscope/core";
import { SMALL_MEMORY_FLAGS } from "@rankscope/engine/node";

/** Tasks that were handed to Slurm together. */
export interface Launch {
  /** As in "job 1234". */
  readonly name: string;
  /** Whether any task may still run. It is cheap to ask often. */
  isActive(): Promise<boolean>;
  /** What Slurm said of how a task ended, if anything. */
  fateOf(task: number): string | undefined;
  /** Synchronous, because it is called while the process exits. */
  cancel(): void;
}

/** A way to start tasks: as a job array, or inside an allocation. */
export interface Launcher {
  /** How many tasks to use for this many bytes, given the number that the user asked for. */
  taskCount(bytes: number, asked?: number): number;
  launch(round: string, tasks: number): Launch;
}

/** What each task runs, followed by its round's folder. A compute node may limit its address space where this one does not. */
export const TASK_COMMAND = [
  process.execPath,
  ...SMALL_MEMORY_FLAGS,
  fileURLToPath(new URL("./slurm-task.js", import.meta.url)),
];

/** A user's defaults for these commands would hide our jobs from us, or ask before cancelling them. */
export function slurmEnvironment(): NodeJS.ProcessEnv {
  return Object.fromEntries(Object.entries(process.env).filter(([name]) => !/^(SQUEUE|SCANCEL)_/.test(name)));
}

/** Why one of Slurm's commands failed, in its own words where it has any. */
export function refusal(command: string, error: Error | undefined, stderr: string | null): InputError {
  if ((error as NodeJS.ErrnoException | undefined)?.code === "ENOENT") {
    return new InputError(`--slurm: ${command} is not on the PATH. Load Slurm's module, or leave out --slurm.`);
  }
  return new InputError(`--slurm: ${stderr?.trim() || `${command} failed: ${error?.message ?? "no reason given"}`}`);
}

export function askSlurm(command: string, args: readonly string[]): Promise<string> {
  return new Promise((resolve, reject) => {
    execFile(command, args, { env: slurmEnvironment(), maxBuffer: 1 << 26 }, (error, stdout, stderr) =>
      error ? reject(refusal(command, error, stderr)) : resolve(stdout),
    );
  });
}
