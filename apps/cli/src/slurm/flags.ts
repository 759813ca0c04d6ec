import { type Executor, parseOptions } from "@rankscope/core/internal";
import type { Command } from "commander";
import { addFlags, type Flags } from "../flags.js";
import { tell } from "../terminal.js";
import { slurmFlags } from "./options.js";

export function addSlurmFlags(command: Command): void {
  addFlags(command, slurmFlags, "Slurm:");
}

/** The executor that the flags ask for, if any, and the folder that its tasks share. */
export function slurmFromFlags(flags: Flags): { executor: Executor; folder: string } | undefined {
  if (!Object.keys(slurmFlags.shape).some((name) => flags[name] !== undefined)) return undefined;
  const options = parseOptions(slurmFlags, flags);
  let engine: Promise<Executor> | undefined;
  process.once("beforeExit", (code) => {
    if (!engine && code === 0) tell("Slurm was not used: only a trace with a file for each rank can be shared out.");
  });
  const executor: Executor = async (job) => {
    engine ??= import("./executor.js").then(({ slurmExecutor }) => slurmExecutor(options));
    return (await engine)(job);
  };
  return { executor, folder: options.slurmDir ?? "." };
}
