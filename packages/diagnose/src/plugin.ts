import { type Analysis, defineAnalysis, type Plugin, PROFILE, type Run, STEPS } from "@rankscope/core";
import { machine } from "@rankscope/core/schema";
import { idealPlugin } from "@rankscope/ideal";
import { imbalancePlugin, causes as plainCauses } from "@rankscope/imbalance";
import { metricsPlugin } from "@rankscope/metrics";
import { hardwarePlugin } from "@rankscope/metrics/hardware";
import * as z from "zod";

// Every command loads this file, so the work itself is imported only when it is asked for.

const SOURCES = [imbalancePlugin, idealPlugin, metricsPlugin, hardwarePlugin];
const providers = SOURCES.flatMap((plugin) => plugin.providers ?? []);

function takesPart({ name, summary, requires, inputs }: Analysis, run: Run): boolean {
  if (name === "summary" || summary === false || (inputs?.min ?? 1) > 1) return false;
  return (requires !== "trace" || run.trace !== undefined) && (summary?.when?.(run) ?? true);
}

/** The built-in analyses, whichever plugins the run was opened with, and then those of its other plugins. */
function partsOf(run: Run): Analysis[] {
  const analyses = [...SOURCES, ...run.plugins].flatMap((plugin) => plugin.analyses ?? []);
  return analyses.filter(
    (analysis, at) => analyses.findIndex(({ name }) => name === analysis.name) === at && takesPart(analysis, run),
  );
}

export const summary = defineAnalysis({
  name: "summary",
  description: "where the time went, and the ranked findings",
  examples: ["scorep-run/", "traces.otf2 --production-steps 100000", "profile.cubex --format markdown"],
  needs: [PROFILE],
  providers,
  options: z.object({ machine: machine().optional().describe("bluegene-q, or a machine's JSON file") }),
  async run([run], options, context) {
    const parts = partsOf(run);
    for (const part of parts) run.provide(part.providers ?? []);
    // Before anything is awaited, so that one pass over the events serves them all.
    run.prefetch([...(run.trace ? [STEPS] : []), ...parts.flatMap(({ needs = [] }) => needs)]);
    return (await import("./summary.js")).summaryOf(run, parts, options, context);
  },
});

/** `causes` of @rankscope/imbalance, with its findings ranked by what a replay of their remedies gains. */
export const causes: Analysis = {
  ...plainCauses,
  providers,
  async run([run], options, context) {
    const outcome = await plainCauses.run([run], options, context);
    const { rankByGain } = await import("./gains.js");
    return { ...outcome, findings: await rankByGain(run, outcome.findings ?? []), isRanked: true };
  },
};

/** `summary` and all that it draws on, for a program that offers each analysis by itself too. */
export const diagnosisPlugins: readonly Plugin[] = [
  { name: "diagnose", analyses: [summary] },
  ...SOURCES.map((plugin) => ({
    ...plugin,
    analyses: plugin.analyses?.map((analysis) => (analysis === plainCauses ? causes : analysis)),
  })),
];
