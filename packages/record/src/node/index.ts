// Every command of the CLI loads this module, so the work behind it is imported when it is asked for.
import type { Plugin, Result, Run } from "@rankscope/core";
import { createRecordPlugin } from "../plugin.js";
import type { OverheadRequest } from "./overhead.js";
import type { Recorded, RecordRequest } from "./record.js";

export { jobPath } from "../jobs.js";
export { recordOptions } from "../options.js";
export type { OverheadRequest, Recorded, RecordRequest };

/** Opens raw recordings, and looks up the names of their functions in the files that ran. */
export const recordPlugin: Plugin = createRecordPlugin(async () => (await import("./symbols.js")).binutilsFinder);

/** Runs a command with the recorder preloaded, and with this process's input and output. */
export async function record(command: readonly string[], request: RecordRequest): Promise<Recorded> {
  return (await import("./record.js")).record(command, request);
}

/** Sets a recording up for a batch job, and returns the path of the shell script that goes before the program. */
export async function prepare(request: RecordRequest): Promise<string> {
  return (await import("./record.js")).prepare(request);
}

/** Writes a raw trace as OTF2 into the folder that it was recorded in. */
export async function writeArchive(run: Run, output: string): Promise<void> {
  return (await import("./folder.js")).writeArchive(run, output);
}

/** Times a command plain and at each level. */
export async function measureOverhead(command: readonly string[], request: OverheadRequest): Promise<Result> {
  return (await import("./overhead.js")).measureOverhead(command, request);
}

/** Runs a command with this process's input, output and signals, and returns its exit code as a shell would. */
export async function runInPlace(command: readonly string[]): Promise<number> {
  return (await import("./launch.js")).runToEnd({ command, env: process.env }, "inherit");
}
