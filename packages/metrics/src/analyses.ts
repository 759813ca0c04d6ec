import { COMMUNICATION, defineAnalysis, PROFILE } from "@rankscope/core";
import * as z from "zod";

// Every command loads this file, so the analyses themselves are imported only when they run.

const flag = (description: string): z.ZodOptional<z.ZodBoolean> => z.boolean().optional().describe(description);
const text = (placeholder: string, description: string): z.ZodOptional<z.ZodString> =>
  z.string().min(1).meta({ placeholder }).optional().describe(description);

const MANY = Number.POSITIVE_INFINITY;

export const profile = defineAnalysis({
  name: "profile",
  description: "where the time went, in one run or against rank count",
  examples: ["RUN", "RUN --callers MPI_Recv", "RUN-16 RUN-32 RUN-64"],
  inputs: { min: 1, max: MANY },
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
  description: "load balance and imbalanced regions, from totals",
  needs: [PROFILE],
  // A trace shows who really waits for whom.
  summary: { when: (run) => !run.trace },
  run: async ([run]) => (await import("./profile/balance.js")).balanceOf(run),
});

export const messages = defineAnalysis({
  name: "messages",
  description: "who sends what to whom, sizes and collectives",
  examples: ["RUN", "RUN --each --ranks 0 --format csv --table messages"],
  needs: [COMMUNICATION],
  options: z.object({ each: flag("list every single message") }),
  summary: false,
  run: async ([run], options) => (await import("./messages/messages.js")).messagesOf(run, options),
});
