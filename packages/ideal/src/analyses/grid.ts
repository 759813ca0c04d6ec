import { type Chart, formatPercent, formatSeconds, type Outcome, table } from "@rankscope/core";
import type { Predictor } from "../prediction/predictor.js";
import { latencyTolerance, SLOWDOWNS } from "../prediction/tolerance.js";
import type { Setup } from "../simulation/setup.js";

// The networks of Kerbyson's study of InfiniBand: 4x, 8x and 12x links, whose 8b/10b code leaves 80% for payload.
const LATENCIES = [4e-6, 1.5e-6];
const LINK_BITS_PER_SECOND = [10e9, 20e9, 30e9];
const RANKS_PER_NODE = [1, 2, 4, 8];
export const PAYLOAD_SHARE = 0.8;

export function gridSetups({ targets: [{ network }], place }: Predictor): Setup[] {
  return LATENCIES.flatMap((latency) =>
    LINK_BITS_PER_SECOND.flatMap((bits) =>
      RANKS_PER_NODE.map((ranksPerNode) =>
        place({ ...network, latency, bandwidth: (PAYLOAD_SHARE * bits) / 8, ranksPerNode }),
      ),
    ),
  );
}

const FACTORS = { bandwidth: "bandwidth", latency: "latency", ranksPerNode: "ranks per node" } as const;

/** For each factor, how much slower its worst value is than its best while the other two stay. */
function sensitivities(setups: readonly Setup[], seconds: readonly number[]) {
  const names = Object.keys(FACTORS) as (keyof typeof FACTORS)[];
  return names
    .map((name) => {
      const groups = new Map<string, number[]>();
      for (const [index, { network }] of setups.entries()) {
        const others = names.map((other) => (other === name ? "" : network[other])).join();
        groups.set(others, [...(groups.get(others) ?? []), seconds[index]]);
      }
      const spreads = [...groups.values()].map((times) => Math.max(...times) / Math.min(...times) - 1 || 0);
      const spread = spreads.reduce((sum, value) => sum + value, 0) / spreads.length;
      return { factor: FACTORS[name], spread, largestSpread: Math.max(...spreads) };
    })
    .sort((a, b) => b.spread - a.spread);
}

/** Below this spread the network is not worth a thought. */
const SLIGHT = 0.01;

/** What the grid says as a whole: its spread, the factor that matters most, and the latency that the run tolerates. */
export async function gridOutcome(
  predictor: Predictor,
  setups: readonly Setup[],
  seconds: readonly number[],
): Promise<Outcome> {
  const { recorded, script } = predictor.calibration;
  const { first, end } = script.steps;
  const steps = first.reduce((most, row, location) => Math.max(most, end[location] - row), 1);
  const base = recorded.isOneNode ? predictor.place({ ...recorded.network, ranksPerNode: 1 }) : predictor.targets[0];
  const tolerated = await latencyTolerance(predictor.program, base, steps);
  const [bestSeconds, worstSeconds] = [Math.min(...seconds), Math.max(...seconds)];
  const spread = worstSeconds / bestSeconds - 1 || 0;
  const factors = sensitivities(setups, seconds);
  const range = `On ${setups.length} networks the run takes from ${formatSeconds(bestSeconds)} to ${formatSeconds(worstSeconds)}`;
  const chart: Chart = {
    kind: "bar",
    name: "sensitivity",
    title: "How much each factor changes the run time",
    table: "sensitivity",
    category: "factor",
    values: ["spread"],
  };
  return {
    verdict:
      spread < SLIGHT
        ? `${range}: the network hardly matters.`
        : `${range}, a spread of ${formatPercent(spread)}. What matters most is ${factors[0].factor}.`,
    tables: [
      table(
        "spread",
        "From best to worst",
        { bestSeconds: "seconds", worstSeconds: "seconds", spread: "fraction" },
        [{ bestSeconds, worstSeconds, spread }],
        { detail: true },
      ),
      table(
        "sensitivity",
        "Worst against best value of one factor",
        {
          factor: "text",
          spread: { unit: "fraction", label: "Mean" },
          largestSpread: { unit: "fraction", label: "Largest" },
        },
        factors,
      ),
      table(
        "tolerance",
        "Latency that the run tolerates",
        {
          slowdown: "fraction",
          addedLatencySeconds: { unit: "seconds", label: "Added" },
          latencySeconds: { unit: "seconds", label: "In all" },
        },
        SLOWDOWNS.map((slowdown, index) => {
          const added = tolerated[index];
          return {
            slowdown,
            addedLatencySeconds: added,
            latencySeconds: added === null ? null : base.network.latency + added,
          };
        }),
        { note: recorded.isOneNode ? "With the recorded costs, and one rank a node." : "On the recorded network." },
      ),
    ],
    charts: [chart],
  };
}
