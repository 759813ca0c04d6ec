import { type Analysis, type Host, InputError, type Plugin, type Run, type Settings } from "@rankscope/core";
import { flagOf, parseOptions } from "@rankscope/core/internal";
import { bytes, count, fraction, range, ranks, seconds } from "@rankscope/core/schema";
import { nodeHost } from "@rankscope/engine/node";
import { listRuns, openRun } from "@rankscope/formats/node";
import { jobPath } from "@rankscope/record/node";
import type { Command } from "commander";
import * as z from "zod";
import { refuseUnusedFlags } from "./commands/unused-flags.js";
import type { Config } from "./config.js";
import { addFlags, type Flags } from "./flags.js";
import { addSlurmFlags, slurmFromFlags } from "./slurm/flags.js";
import { showProgress, tell } from "./terminal.js";

/** What every command is given. */
export interface App {
  /** The built-in ones, then the user's. */
  readonly plugins: readonly Plugin[];
  readonly analyses: readonly Analysis[];
  readonly config: Config;
}

const choosing = z.object({ job: count().optional().describe("this job of a recorded script (default: the longest)") });

const narrowing = z.object({
  from: seconds().optional().describe("start this long after the first event"),
  to: seconds().optional().describe("end this long after the first event"),
  ranks: ranks().optional().describe("only these ranks, as in 0-3,8"),
  within: z.string().meta({ placeholder: "REGION" }).optional().describe("only the time inside this region"),
  steps: range().optional().describe("only these steps, counted from 1"),
});

const reading = z.object({
  loop: count().optional().describe('take loop N of "rankscope phases" as the steps'),
  productionSteps: count().optional().describe("give the figures of a job with N steps"),
  group: z
    .array(z.string())
    .meta({ placeholder: "NAME=RANKS" })
    .optional()
    .describe("ranks that run one program of a coupled code"),
  minShare: fraction().optional().describe("report losses from this share on (default: 2%)"),
  strict: z.boolean().optional().describe("refuse damaged input instead of repairing it"),
  clockCorrection: z.boolean().default(true).describe("keep clocks that contradict the messages"),
});

const resources = z.object({
  jobs: count().optional().describe("threads to use (default: the cores, up to 8)"),
  memory: bytes().optional().describe("memory to stay within (default: half of the machine's or the job's)"),
  scratch: z.string().meta({ placeholder: "DIR" }).optional().describe("folder for the tables of a large trace"),
  force: z.boolean().optional().describe("replace an existing output file"),
});

/** The flags of a command that opens runs. */
export function addRunFlags(command: Command): void {
  addFlags(command, choosing, "Narrowing:");
  addFlags(command, narrowing, "Narrowing:");
  addFlags(command, reading, "Reading the run:");
  addFlags(command, resources, "Resources:");
  addSlurmFlags(command);
  refuseUnusedFlags(command);
}

function parseGroups(groups: readonly string[]): Settings["groups"] {
  return Object.fromEntries(
    groups.map((group) => {
      const [, name, members] = /^([^=]+)=(.*)$/.exec(group) ?? [];
      const parsed = ranks().safeParse(members);
      if (!parsed.success) throw new InputError(`--group: "${group}" is not a name and its ranks, such as ocean=0-15.`);
      return [name.trim(), parsed.data];
    }),
  );
}

/** Opens runs as the flags say. */
export interface Session {
  readonly host: Host;
  open(path: string): Promise<Run>;
  /** The runs in a folder or archive. */
  list(path: string): Promise<string[]>;
}

export function startSession({ plugins, config }: App, flags: Flags): Session {
  const { job } = parseOptions(choosing, flags);
  const selection = parseOptions(narrowing, flags);
  const { group, clockCorrection, minShare, ...rest } = parseOptions(reading, flags);
  const settings = {
    ...rest,
    correctClocks: clockCorrection,
    minShare: minShare ?? config.thresholds?.minShare,
    groups: group ? parseGroups(group) : config.groups,
  };
  const limits = parseOptions(resources, flags);
  const slurm = slurmFromFlags(flags);
  const onPass = (collectors: readonly string[]): void => {
    if (process.env.RANKSCOPE_DEBUG)
      tell(`A pass over the events collects: ${collectors.join(", ") || "their extent"}.`);
  };
  const host = nodeHost({ ...limits, cluster: slurm?.cluster, onPass, onProgress: showProgress });
  // An archive must be unpacked where the tasks can see it.
  const scratch = slurm?.folder ?? limits.scratch;
  return {
    host,
    async open(given) {
      const path = job === undefined ? given : await jobPath(given, job, host.files);
      const run = await openRun(path, { host, plugins, settings, scratch });
      const needsTrace = !run.trace && (["loop", "productionSteps"] as const).find((name) => rest[name]);
      if (needsTrace)
        throw new InputError(`${run.path}: a profile has no loops, so ${flagOf(needsTrace)} needs a trace.`);
      return run.narrow(selection);
    },
    list: (path) => listRuns(path, { host, plugins, scratch }),
  };
}
