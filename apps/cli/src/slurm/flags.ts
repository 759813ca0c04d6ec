import { type Executor, parseOptions } from "@rankscope/core";
import { count } from "@rankscope/core/schema";
import type { Command } from "commander";
import * as z from "zod";
import { addFlags, type Flags } from "../flags.js";
import { tell } from "../terminal.js";

const text = (placeholder: string) => z.string().meta({ placeholder }).optional();

const slurmFlags = z.object({
  slurm: z.boolean().optional().describe("read the events in Slurm tasks; the flags below imply it"),
  slurmPartition: text("NAME").describe("the partition to submit to"),
  slurmAccount: text("NAME").describe("the account to charge"),
  slurmTime: text("LIMIT").describe("each task's time limit, as in 10 or 1:00:00"),
  slurmTasks: count().optional().describe("how many tasks (default: one for each 256 MiB, up to 200)"),
  slurmDir: text("DIR").describe("a folder that all nodes see (default: this one)"),
  slurmOption: z
    .array(z.string().regex(/^-/, "expected one flag of sbatch or srun with its value, as in --mem=8G."))
    .meta({ placeholder: "FLAG" })
    .optional()
    .describe("a flag to pass on, as in --qos=debug"),
});

export type SlurmOptions = z.infer<typeof slurmFlags>;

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
