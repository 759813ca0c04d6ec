import { CallKind, formatCount, formatRanks, formatSeconds, ROOT } from "@rankscope/core";
import { callAt, capitalised, sourceOf } from "@rankscope/core/internal";
import type { Cause } from "../causes/causes.js";
import type { Chain } from "../causes/chains.js";
import { Payer } from "../causes/delay.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import { loadOver } from "../causes/loads.js";
import { DIFFUSE_FACTOR, mainPart, type Suspect, stakeOf, ticksOf } from "./stake.js";
import { instanceOf } from "./wording.js";

/** In a pipeline, work that is this even over the ranks delays others only by coming in its turn. */
const BALANCED = 1.1;

/** Whether a cause's delay costs are the chain's doing. */
function explains(
  { run, kinds, loads, groups, groupOfRank }: Diagnosis,
  chain: Chain,
  { callPath, payer }: Cause,
): boolean {
  const { parent } = run.callTree;
  const kind = kinds[callPath];
  if (payer !== Payer.Ranks) return false;
  if (kind !== CallKind.None)
    return kind >= CallKind.Send && kind <= CallKind.Probe && parent[callPath] === parent[chain.callPath];
  if (chain.kind !== "pipeline") return false;
  const { max, mean } = loadOver(loads.byRank([callPath]), groups[groupOfRank[chain.ranks[0]]].ranks);
  return max <= mean * BALANCED;
}

/** The delay costs that a chain explains include the waiting for its last rank afterwards. */
export function chainSuspect(diagnosis: Diagnosis, chain: Chain, open: readonly Cause[]): Suspect | undefined {
  const { run, names, communication, kinds } = diagnosis;
  const part = mainPart(diagnosis, (one) => chain.byPart[one]);
  const causes = open.filter((cause) => cause.part === part && explains(diagnosis, chain, cause));
  const costs = ticksOf(causes);
  // A chain that only passes on some rank's delay is that delay's symptom.
  const stake = stakeOf(diagnosis, costs, { part, factor: chain.byPart[part] < costs / 5 ? DIFFUSE_FACTOR : 1 });
  if (!stake.isSignificant) return undefined;
  // A rank waits for at most the work of the whole pipeline; far more waiting than that has another cause.
  if (chain.kind === "pipeline" && chain.computeTicks * chain.ranks.length * 3 < costs) return undefined;
  const caller = run.callTree.parent[chain.callPath];
  const callPath = names(chain.callPath);
  const source = sourceOf(run.definitions.regions[run.callTree.region[caller]]);
  const link = formatSeconds(chain.linkTicks / run.ticksPerSecond);
  const where = callAt(run, chain.callPath);
  const formed = chain.times === 1 ? "once" : `${formatCount(chain.times)} times`;
  const common = {
    ...stake.fields,
    callPath,
    ranks: chain.ranks,
    source,
    instance: instanceOf(run, communication, chain.start, chain.end),
  };
  if (chain.kind === "pipeline") {
    const finding = {
      id: "pipeline-fill",
      title: `Up to ${formatCount(chain.ranks.length)} ranks in a row compute on what the one before sends, and wait in ${where} while that pipeline fills and drains.`,
      advice:
        "Pass smaller blocks on sooner, or run several sweeps at once, to keep the pipeline full. If a message only passes the turn on, let the ranks work at the same time.",
      evidence: [`That waiting is ${stake.share}. Each rank in the pipeline starts ${link} after the one before it.`],
      ...common,
    };
    return { finding, causes };
  }
  const finding = {
    id: "serialization",
    title: `${capitalised(formatRanks(chain.ranks))} exchange one after the other in ${where}, each held up by its neighbour.`,
    advice:
      kinds[chain.callPath] === CallKind.Wait
        ? "Start all sends and receives of the exchange before waiting for any, then wait for them together."
        : "Start all sends and receives of the exchange with MPI_Isend and MPI_Irecv, then wait for them together.",
    evidence: [
      `All the waiting that this causes is ${stake.share}.`,
      `The chain formed ${formed}. Each rank adds ${link} to the wait of all after it, so the cost grows with the square of its length.`,
    ],
    ...common,
    remedy: { kind: "non-blocking", callPath: caller === ROOT ? callPath : names(caller) } as const,
  };
  return { finding, causes };
}
