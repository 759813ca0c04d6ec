import { COMMUNICATION, defineAnalysis, type Plugin, WAIT_STATES } from "@rankscope/core";
import { WAIT_TOTALS, WAITING } from "./keys.js";

// Every command loads this file, so the work itself is imported only when it is asked for.

export const waits = defineAnalysis({
  name: "waits",
  description: "who waits for whom, by pattern, rank and call path",
  examples: ["RUN", "RUN --ranks 0-3 --table callPaths --format csv"],
  requires: "trace",
  needs: [WAITING],
  summary: { tables: ["patterns"] },
  run: async ([run], _, { isSummary = false }) => (await import("./waits/analysis.js")).waitsOf(run, isSummary),
});

export const imbalancePlugin: Plugin = {
  name: "imbalance",
  analyses: [waits],
  providers: [
    {
      key: WAITING,
      needs: [COMMUNICATION],
      compute: async (run) => (await import("./waits/find.js")).findWaiting(run),
    },
    { key: WAIT_STATES, needs: [WAITING], compute: async (run) => (await run.get(WAITING)).waits },
    {
      key: WAIT_TOTALS,
      needs: [WAITING],
      narrowed: true,
      compute: async (run) => (await import("./waits/totals.js")).sumWaits(run),
    },
  ],
};
