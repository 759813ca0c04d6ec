import { COMMUNICATION, defineAnalysis, PROFILE, type Region } from "@rankscope/core";
import { consistentPart, SEGMENTS } from "@rankscope/core/internal";
import { count, fraction, seconds } from "@rankscope/core/schema";
import * as z from "zod";
import { DEVICE_ACTIVITY, hasDevices } from "./devices/keys.js";
import { TRANSFERS } from "./io/keys.js";
import { providers } from "./providers.js";

// Every command loads this file, so the analyses themselves are imported only when they run.

const flag = (description: string): z.ZodOptional<z.ZodBoolean> => z.boolean().optional().describe(description);
const text = (placeholder: string, description: string): z.ZodOptional<z.ZodString> =>
  z.string().min(1).meta({ placeholder }).optional().describe(description);

const isFileCall = ({ name, paradigm }: Region): boolean => paradigm === "io" || name.startsWith("MPI_File_");

const MANY = Number.POSITIVE_INFINITY;

export const profile = defineAnalysis({
  name: "profile",
  description: "where the time went, in one run or against rank count",
  examples: ["RUN", "RUN --callers MPI_Recv", "RUN-16 RUN-32 RUN-64"],
  inputs: { min: 1, max: MANY, series: true },
  needs: [PROFILE],
  options: z.object({
    ungroup: flag("list MPI by function in the flat profile"),
    callers: text("REGION", "show who calls a region"),
    callees: text("REGION", "show what a region calls"),
    weak: flag("with several runs: the problem grows with the ranks"),
  }),
  summary: false,
  run: async (runs, options) => (await import("./profile/profile.js")).profileOf(runs, options),
});

export const balance = defineAnalysis({
  name: "balance",
  description: "which functions take longer on some ranks",
  needs: [PROFILE],
  // A trace shows who really waits for whom.
  summary: { when: (run) => !run.trace },
  run: async ([run]) => (await import("./profile/balance.js")).balanceOf(await consistentPart(run)),
});

export const messages = defineAnalysis({
  name: "messages",
  description: "who sends how much to whom, and the collectives",
  examples: ["RUN", "RUN --each --ranks 0 --format csv --table messages"],
  needs: [COMMUNICATION],
  options: z.object({ each: flag("list every single message") }),
  summary: false,
  run: async ([run], options) => (await import("./messages/messages.js")).messagesOf(run, options),
});

export const phases = defineAnalysis({
  name: "phases",
  description: "the loops, and which steps are slow or get slower",
  providers,
  examples: ["RUN", "RUN --phase solve --phase write_output"],
  needs: [PROFILE, COMMUNICATION, SEGMENTS],
  options: z.object({
    phase: z
      .array(z.string().min(1))
      .meta({ placeholder: "REGION" })
      .optional()
      .describe("take each call of this region as an instance"),
  }),
  summary: false,
  run: async ([run], options) => (await import("./phases/phases.js")).phasesOf(run, options),
});

export const compare = defineAnalysis({
  name: "compare",
  description: "what changed between two runs, and what explains it",
  providers,
  examples: ["BEFORE AFTER", "OLD-1 OLD-2 OLD-3 NEW-1 NEW-2 NEW-3 --fail-above 5%"],
  inputs: { min: 2, max: MANY },
  options: z.object({
    before: count().optional().describe("how many runs come before the change (default: half)"),
    failAbove: fraction().optional().describe("exit with 1 if the run got slower by more than this"),
  }),
  summary: false,
  run: async (runs, options) => (await import("./compare/compare.js")).compareRuns(runs, options),
});

export const overhead = defineAnalysis({
  name: "overhead",
  description: "what measuring costs, and a filter to lower it",
  examples: ["PLAIN PROFILED TRACED", "times.csv", "RUN --filter scorep.filter"],
  inputs: { min: 1, max: MANY, tables: true },
  options: z.object({
    filter: text("FILE", "with one run: write a filter file"),
    filterFormat: z.enum(["scorep", "tau"]).optional().describe("the filter's tool, by default the run's"),
    shorterThan: seconds().default(10e-6).describe("filter functions quicker than this (default: 10us)"),
    minCalls: count().default(1000).describe("filter functions that a rank calls this often (default: 1000)"),
    callCost: seconds().optional().describe("what measuring one call costs (default: estimated)"),
  }),
  summary: false,
  run: async (runs, options, context) => (await import("./overhead/overhead.js")).overheadOf(runs, options, context),
});

export const io = defineAnalysis({
  name: "io",
  description: "bytes and rates of file I/O and one-sided MPI",
  providers,
  requires: "trace",
  needs: [PROFILE, TRANSFERS],
  summary: { when: ({ definitions }) => definitions.regions.some(isFileCall) },
  async run([run], _, { isSummary }) {
    const { ioFindings, ioOf } = await import("./io/io.js");
    return isSummary ? ioFindings(run) : ioOf(run);
  },
});

export const devices = defineAnalysis({
  name: "devices",
  description: "how busy the GPUs are, why they idle, and their kernels",
  providers,
  needs: [PROFILE, DEVICE_ACTIVITY],
  summary: { tables: ["devices", "kernels", "deviceWaits"], when: hasDevices },
  run: async ([run], _, { isSummary }) => (await import("./devices/devices.js")).devicesOf(run, isSummary),
});
