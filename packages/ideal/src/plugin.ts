import type { Remedy } from "@rankscope/core";
import { COMMUNICATION, defineAnalysis, type Plugin, PROFILE, type Provider, REPLAY, type Run } from "@rankscope/core";
import { consistentPart, SEGMENTS } from "@rankscope/core/internal";
import { DEPENDENCES } from "@rankscope/engine";
import * as z from "zod";
import { GRAPH, IDEAL_TIMELINE } from "./keys.js";
import { predictOptions, wholeRun } from "./prediction/options.js";

// Every command loads this file, so the work itself is imported only when it is asked for.

const providers: Provider[] = [
  { key: GRAPH, needs: [DEPENDENCES], compute: async (run) => (await import("./replay/graph.js")).buildGraph(run) },
  {
    key: IDEAL_TIMELINE,
    needs: [GRAPH],
    compute: async (run) => (await import("./replay/ideal.js")).idealTimeline(run),
  },
  {
    key: REPLAY,
    compute: async (run: Run) => async (request: "ideal" | object) => {
      if (request === "ideal") return (await import("./replay/ideal.js")).idealReplay(run);
      if (!("remedy" in request)) return (await import("./prediction/replay.js")).predictedReplay(run, request);
      return (await import("./what-if/remedy-gain.js")).remedyReplay(run, request.remedy as Remedy);
    },
  },
];

export const ideal = defineAnalysis({
  name: "ideal",
  description: "the time on a perfect network, and parallel efficiency",
  examples: ["RUN", "RUN --within solve", "RUN --write idealized/"],
  requires: "trace",
  needsContext: true,
  needs: [COMMUNICATION, PROFILE],
  providers,
  options: z.object({
    wholeRun,
    write: z.string().min(1).optional().meta({ placeholder: "DIR" }).describe("save the idealized trace as OTF2"),
  }),
  summary: {
    needs: [GRAPH],
    when: ({ definitions }) => definitions.ranks > 1 && definitions.regions.some(({ paradigm }) => paradigm === "mpi"),
  },
  run: async ([run], options, { isSummary }) => {
    const { idealInBrief, idealOf } = await import("./analyses/ideal.js");
    const part = await consistentPart(run);
    return isSummary ? idealInBrief(part) : idealOf(part, options);
  },
});

export const predict = defineAnalysis({
  name: "predict",
  description: "the time on other networks, or after a change",
  examples: [
    "RUN",
    "RUN --recorded-on osu_latency.out --latency 4us,1.5us --bandwidth 10Gb/s,20Gb/s",
    "RUN --balance solve --non-blocking exchange",
  ],
  requires: "trace",
  needsContext: true,
  needs: [COMMUNICATION],
  providers,
  options: predictOptions,
  summary: false,
  run: async ([run], options, { files }) => {
    // Before anything is awaited, so that one pass over the events serves all.
    if (options.balance || options.speedUp) run.prefetch([SEGMENTS]);
    return (await import("./analyses/predict.js")).predictOf(await consistentPart(run), options, files);
  },
});

export const idealPlugin: Plugin = {
  name: "ideal",
  analyses: [ideal, predict],
  providers,
};
