import { formatPercent, formatRanks, plural } from "@rankscope/core";
import { formatList, functionAt } from "@rankscope/core/internal";
import type { Cause } from "../causes/causes.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import { inMainPart, type Suspect, stakeOf, ticksOf } from "./stake.js";

const MIN_SLOWDOWN = 1.08;
/** Regions with less of the computation are too noisy to judge a node by. */
const MIN_REGION_SHARE = 0.05;

interface SlowNode {
  readonly name: string;
  readonly ranks: readonly number[];
  readonly regions: readonly number[];
  readonly slowdown: number;
}

/** Nodes on which every rank is slow in every region that matters. */
function findSlowNodes({ run, loads, groups }: Diagnosis): SlowNode[] {
  const { nodes, nodeOfRank } = run.definitions.system;
  if (nodes.length < 2) return [];
  const computing = loads.computing();
  const least = MIN_REGION_SHARE * computing.reduce((sum, node) => sum + loads.total[node], 0);
  const times = computing
    .filter((node) => loads.total[node] >= least)
    .map((node) => ({ node, seconds: loads.byRank([node]) }));
  return groups.flatMap(({ ranks }) => {
    const typical = times.flatMap(({ node, seconds }) => {
      const median = Float64Array.from(ranks, (rank) => seconds[rank]).sort()[(ranks.length - 1) >> 1];
      return median > 0 ? { node, seconds, median } : [];
    });
    const ranksOfNode = new Map<number, number[]>();
    for (const rank of ranks)
      ranksOfNode.get(nodeOfRank[rank])?.push(rank) ?? ranksOfNode.set(nodeOfRank[rank], [rank]);
    return [...ranksOfNode].flatMap(([node, own]) => {
      // One region on one rank cannot tell a slow node from more work.
      if (node < 0 || typical.length * own.length < 2) return [];
      if (!typical.every(({ seconds, median }) => own.every((rank) => seconds[rank] >= median * MIN_SLOWDOWN)))
        return [];
      const spent = typical.reduce((sum, { seconds }) => own.reduce((time, rank) => time + seconds[rank], sum), 0);
      const slowdown = spent / own.length / typical.reduce((sum, { median }) => sum + median, 0);
      return { name: nodes[node], ranks: own, regions: typical.map((region) => region.node), slowdown };
    });
  });
}

/** The share of a cause's costs that falls on a node. */
function ticksOn({ ranks }: SlowNode, { byRank }: Cause): number {
  return ranks.reduce((sum, rank) => sum + (byRank.get(rank) ?? 0), 0);
}

export function slowNodeSuspect(diagnosis: Diagnosis, open: readonly Cause[]): Suspect | undefined {
  const slow = findSlowNodes(diagnosis);
  const onNodes = open.filter((cause) => slow.reduce((sum, node) => sum + ticksOn(node, cause), 0) > cause.ticks / 2);
  const { part, causes } = inMainPart(diagnosis, onNodes);
  const stake = stakeOf(diagnosis, ticksOf(causes), { part });
  if (causes.length === 0 || !stake.isSignificant) return undefined;
  const ranks = slow.flatMap((node) => node.ranks);
  const slowdown = slow.reduce((most, node) => Math.max(most, node.slowdown), 0);
  const names = slow.length > 4 ? plural(slow.length, "node") : formatList(slow.map(({ name }) => name));
  const regions = slow[0].regions.map((node) => functionAt(diagnosis.run, node));
  const finding = {
    id: "slow-node",
    title: `On ${names} (${formatRanks(ranks)}) every region takes longer, by ${formatPercent(slowdown - 1)} in all, and the other ranks wait for that.`,
    advice: "Run without that node (sbatch --exclude), and have its clock, its memory and stray processes checked.",
    evidence: [
      `All the waiting that this causes is ${stake.share}.`,
      `Judged by ${formatList(regions.slice(0, 5))}, against the median rank.`,
    ],
    ...stake.fields,
    ranks,
  };
  return { finding, causes };
}
