import type { Key } from "@rankscope/core";
import { type Analysis, defineAnalysis, type Plugin, PROFILE, type Run, STEPS } from "@rankscope/core";
import { consistentPart, lacksContext } from "@rankscope/core/internal";
import { machine } from "@rankscope/core/schema";
import { idealPlugin } from "@rankscope/ideal";
import { imbalancePlugin, causes as plainCauses } from "@rankscope/imbalance";
import { metricsPlugin } from "@rankscope/metrics";
import { hardwarePlugin } from "@rankscope/metrics/hardware";
import * as z from "zod";
import type { Parts } from "./summary.js";

// Every command loads this file, so the work itself is imported only when it is asked for.

const SOURCES = [imbalancePlugin, idealPlugin, metricsPlugin, hardwarePlugin];
const providers = SOURCES.flatMap((plugin) => plugin.providers ?? []);

function takesPart({ name, summary, requires, inputs }: Analysis, run: Run): boolean {
  if (name === "summary" || summary === false || (inputs?.min ?? 1) > 1) return false;
  return (requires !== "trace" || run.trace !== undefined) && (summary?.when?.(run) ?? true);
}

const needsOf = ({ needs = [], summary }: Analysis): Key<unknown>[] => [
  ...needs,
  ...(summary ? (summary.needs ?? []) : []),
];

/** The built-in analyses, whichever plugins the run was opened with, and those of its other plugins. */
function partsOf(run: Run): Parts {
  const [builtIn, given] = [SOURCES, run.plugins].map((plugins) => plugins.flatMap(({ analyses = [] }) => analyses));
  const foreign = given.filter(({ name }) => !builtIn.some((known) => known.name === name));
  return {
    builtIn: builtIn.filter((part) => takesPart(part, run)),
    foreign: foreign.filter((part) => takesPart(part, run)),
  };
}

export const summary = defineAnalysis({
  name: "summary",
  description: "why the run is slow, and what to fix first",
  examples: ["scorep-run/", "traces.otf2 --production-steps 100000", "profile.cubex --format markdown"],
  needs: [PROFILE],
  providers,
  options: z.object({ machine: machine().optional().describe("bluegene-q, or a machine's JSON file") }),
  async run([run], options, context) {
    if (lacksContext(run)) return (await import("./written-part.js")).summaryOfPart(run);
    const parts = partsOf(run);
    const all = [...parts.builtIn, ...parts.foreign];
    for (const part of all) run.provide(part.providers ?? []);
    // Before anything is awaited, so that one pass over the events serves them all.
    run.prefetch([...(run.trace ? [STEPS] : []), ...all.flatMap(needsOf)]);
    return (await import("./summary.js")).summaryOf(run, parts, options, context);
  },
});

/** `causes` of @rankscope/imbalance, with its findings ranked by what a replay of their remedies gains. */
export const causes: Analysis = {
  ...plainCauses,
  providers,
  async run([run]) {
    const [{ explainWaiting }, { diagnose }] = await Promise.all([
      import("@rankscope/imbalance/internal"),
      import("./diagnosis.js"),
    ]);
    const explanation = await explainWaiting(await consistentPart(run), false);
    const { findings } = await diagnose(run, { explanation, builtIn: [], foreign: [] }, false);
    return { ...explanation.outcome, findings, isRanked: true };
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
