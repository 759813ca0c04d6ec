import {
  COMMUNICATION,
  CRITICAL_PATH,
  DELAY_COSTS,
  defineAnalysis,
  type Plugin,
  PROFILE,
  type Provider,
  STEPS,
  WAIT_STATES,
} from "@rankscope/core";
import { consistentPart, SEGMENTS } from "@rankscope/core/internal";
import { DEPENDENCES } from "@rankscope/engine";
import { hang, withHang } from "./hang/index.js";
import { CHARGES, GROUPS } from "./keys.js";
import { WAIT_TOTALS, WAITING } from "./waits/keys.js";

// Every command loads this file, so the work itself is imported only when it is asked for.

const providers: Provider[] = [
  {
    key: WAITING,
    needs: [DEPENDENCES],
    compute: async (run) => (await import("./waits/find.js")).findWaiting(run),
  },
  { key: WAIT_STATES, needs: [WAITING], compute: async (run) => (await run.get(WAITING)).waits },
  {
    key: WAIT_TOTALS,
    needs: [WAITING],
    narrowed: true,
    compute: async (run) => (await import("./waits/totals.js")).sumWaits(run),
  },
  {
    key: GROUPS,
    needs: [WAITING, PROFILE],
    compute: async (run) => (await import("./causes/groups.js")).findGroups(run),
  },
  {
    key: CHARGES,
    needs: [WAITING, SEGMENTS, STEPS],
    narrowed: true,
    compute: async (run) => (await import("./causes/delay.js")).findDelayCosts(run, await run.get(GROUPS)),
  },
  {
    key: DELAY_COSTS,
    needs: [CHARGES],
    narrowed: true,
    compute: async (run) => (await import("./causes/delay.js")).delayCostsOf(run, await run.get(CHARGES)),
  },
  {
    key: CRITICAL_PATH,
    needs: [WAITING],
    compute: async (run) =>
      (await import("./causes/critical-path.js")).findCriticalPath(
        await run.get(COMMUNICATION),
        (await run.get(WAITING)).stalls,
      ),
  },
];

export const waits = defineAnalysis({
  name: "waits",
  description: "who waits for whom, by pattern, rank and call path",
  examples: ["RUN", "RUN --ranks 0-3 --table callPaths --format csv"],
  requires: "trace",
  needs: [WAITING],
  providers,
  summary: { tables: ["patterns"] },
  run: async ([run], _, { isSummary = false }) => {
    const outcome = await (await import("./waits/analysis.js")).waitsOf(run, isSummary);
    return isSummary ? outcome : withHang(run, outcome);
  },
});

export const causes = defineAnalysis({
  name: "causes",
  description: "the work behind the waiting, and the critical path",
  examples: ["RUN", "RUN --table criticalPath", "RUN --group ocean=0-15 --group air=16-63"],
  requires: "trace",
  needsContext: true,
  needs: [CHARGES, PROFILE],
  providers,
  run: async ([run], _, { isSummary = false }) =>
    (await (await import("./causes/analysis.js")).explainWaiting(await consistentPart(run), isSummary)).outcome,
});

export const imbalancePlugin: Plugin = {
  name: "imbalance",
  analyses: [waits, causes, hang],
  providers,
};
