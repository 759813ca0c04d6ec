import { type Analysis, defineAnalysis, type Plugin, PROFILE, type Run, STEPS } from "@rankscope/core";
import { machine } from "@rankscope/core/schema";
import * as z from "zod";

function takesPart({ name, summary, requires, inputs }: Analysis, run: Run): boolean {
  if (name === "summary" || summary === false || (inputs?.min ?? 1) > 1) return false;
  return (requires !== "trace" || run.trace !== undefined) && (summary?.when?.(run) ?? true);
}

export const summary = defineAnalysis({
  name: "summary",
  description: "where the time went, and the ranked findings",
  examples: ["scorep-run/", "traces.otf2 --production-steps 100000", "profile.cubex --format markdown"],
  needs: [PROFILE],
  options: z.object({ machine: machine().optional().describe("bluegene-q, or a machine's JSON file") }),
  async run([run], options, context) {
    const parts = context.plugins.flatMap(({ analyses = [] }) => analyses).filter((part) => takesPart(part, run));
    // Before anything is awaited, so that one pass over the events serves them all.
    run.prefetch([...(run.trace ? [STEPS] : []), ...parts.flatMap(({ needs = [] }) => needs)]);
    return (await import("./summary.js")).summaryOf(run, parts, options, context);
  },
});

export const summaryPlugin: Plugin = { name: "summary", analyses: [summary] };
