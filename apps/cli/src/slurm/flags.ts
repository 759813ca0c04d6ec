import { type Cluster, parseOptions } from "@rankscope/core/internal";
import type { Command } from "commander";
import { addFlags, type Flags } from "../flags.js";
import { tell } from "../terminal.js";
import { slurmFlags } from "./options.js";

export function addSlurmFlags(command: Command): void {
  addFlags(command, slurmFlags, "Slurm:");
}

/** The cluster that the flags ask for, if any, and the folder that its tasks share. */
export function slurmFromFlags(flags: Flags): { cluster: Cluster; folder: string } | undefined {
  if (!Object.keys(slurmFlags.shape).some((name) => flags[name] !== undefined)) return undefined;
  const options = parseOptions(slurmFlags, flags);
  let engine: Promise<Cluster> | undefined;
  let started: Cluster | undefined;
  process.once("beforeExit", (code) => {
    if (!engine && code === 0) tell("Slurm was not used: only a trace with a file for each rank can be shared out.");
  });
  const cluster: Cluster = {
    get startSeconds() {
      return started?.startSeconds ?? Number.POSITIVE_INFINITY;
    },
    async execute(job) {
      engine ??= import("./executor.js").then(({ slurmCluster }) => slurmCluster(options));
      started = await engine;
      return started.execute(job);
    },
  };
  return { cluster, folder: options.slurmDir ?? "." };
}
