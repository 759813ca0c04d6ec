import {
  COMMUNICATION,
  defineAnalysis,
  type Plugin,
  PROFILE,
  REMEDY_GAIN,
  REPLAY,
  type Remedy,
  type Run,
} from "@rankscope/core";
import * as z from "zod";
import { GRAPH, IDEAL_TIMELINE } from "./keys.js";

// Every command loads this file, so the work itself is imported only when it is asked for.

const wholeRun = z.boolean().optional().describe("count from the first event to the last");

export const ideal = defineAnalysis({
  name: "ideal",
  description: "the run on a perfect network, and POP efficiencies",
  examples: ["RUN", "RUN --within solve", "RUN --write idealized/"],
  requires: "trace",
  needs: [COMMUNICATION, PROFILE],
  options: z.object({
    wholeRun,
    write: z.string().min(1).optional().meta({ placeholder: "DIR" }).describe("save the idealized trace as OTF2"),
  }),
  summary: {
    tables: ["efficiency", "factors"],
    when: ({ definitions }) => definitions.ranks > 1 && definitions.regions.some(({ paradigm }) => paradigm === "mpi"),
  },
  run: async ([run], options, { isSummary = false }) =>
    (await import("./analyses/ideal.js")).idealOf(run, options, isSummary),
});

export const idealPlugin: Plugin = {
  name: "ideal",
  analyses: [ideal],
  providers: [
    { key: GRAPH, needs: [COMMUNICATION], compute: async (run) => (await import("./replay/graph.js")).buildGraph(run) },
    {
      key: IDEAL_TIMELINE,
      needs: [GRAPH],
      compute: async (run) => (await import("./replay/ideal.js")).idealTimeline(run),
    },
    {
      key: REMEDY_GAIN,
      compute: async (run: Run) => async (remedy: Remedy) =>
        (await import("./what-if/remedy-gain.js")).remedyGain(run, remedy),
    },
    {
      key: REPLAY,
      compute: async (run: Run) => async () => (await import("./replay/ideal.js")).idealReplay(run),
    },
  ],
};
