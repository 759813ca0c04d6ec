import { CallKind, formatRanks, PATTERNS, type Remedy } from "@rankscope/core";
import { formatList, functionAt, OUTSIDE } from "@rankscope/core/internal";
import type { Diagnosis } from "../causes/diagnosis.js";
import { loadOver } from "../causes/loads.js";
import { IS_THREAD, Pattern } from "../patterns.js";
import { type Cluster, mainFunctions } from "./clusters.js";
import { ALONE, type Case } from "./delay-wording.js";
import type { Suspect } from "./stake.js";

// What the ranks' totals say about the gain of evening out some work.

/** How many further functions are evened out when the first ones gain nothing. */
const MAX_WIDER = 8;

/** Delay costs name only the last rank. If others are nearly as late for other reasons, their functions must be evened out too. */
export function widened(
  { run, loads, functions }: Diagnosis,
  cluster: Cluster,
  { among }: Case,
  remedy: Remedy,
): ReturnType<NonNullable<Suspect["wider"]>> {
  const { region } = run.callTree;
  const main = mainFunctions(cluster);
  const paths = new Map<number, number[]>();
  for (const node of loads.computing()) {
    const key = region[functions[node]];
    if (!main.has(key)) paths.get(key)?.push(node) ?? paths.set(key, [node]);
  }
  const uneven = [...paths.values()]
    .map((nodes) => ({ node: functions[nodes[0]], ...loadOver(loads.byRank(nodes), among) }))
    .filter(({ max, mean }) => (max - mean) * among.length * run.ticksPerSecond > cluster.ticks / 10)
    .sort((a, b) => b.max - b.mean - (a.max - a.mean))
    .slice(0, MAX_WIDER);
  if (uneven.length === 0 || remedy.kind !== "balance") return undefined;
  const names = uneven.map(({ node }) => run.definitions.regions[region[node]]?.name ?? OUTSIDE);
  const list = formatList(
    uneven.slice(0, 3).map(({ node, standouts }) => `${functionAt(run, node)} on ${formatRanks(standouts)}`),
  );
  return {
    remedy: { ...remedy, functions: [...(remedy.functions ?? []), ...names] },
    advice: `That alone gains nothing, because other ranks are nearly as late. Even out ${list} with it.`,
  };
}

/**
 * Many MPI libraries move a message only while both partners are inside MPI. So early ranks also wait where no wait
 * state shows, and their calls take longer than the same calls of the late ranks. This is by how much, for one rank.
 */
export function hiddenWaiting({ run, scope, kinds, loads, totals }: Diagnosis, { ranks, among }: Case): number {
  const late = new Set(ranks);
  const early = among.filter((rank) => !late.has(rank));
  if (early.length === 0 || scope.callPaths || among.some((rank) => scope.ranks[rank] === 0)) return 0;
  const own = loads.byRank(
    [...kinds.keys()].filter((node) => kinds[node] >= CallKind.Send && kinds[node] <= CallKind.CommunicatorCreation),
  );
  for (const [at, ticks] of totals.byRank.entries()) {
    const pattern = at % PATTERNS.length;
    if (!IS_THREAD[pattern] && pattern !== Pattern["wait-at-finalize"])
      own[Math.floor(at / PATTERNS.length)] -= ticks / run.ticksPerSecond;
  }
  return Math.max(0, loadOver(own, early).mean - loadOver(own, ranks).mean);
}

/**
 * No rank ends before it has done its own work. So the gain is at most the time in which any one rank does not compute,
 * less the work that it is given. The totals of threads and streams do not tell that time.
 */
export function leastSlack({ run, loads, kinds }: Diagnosis, { among, seconds }: Case): number {
  if (run.definitions.locations.filter(({ kind }) => kind !== "metric").length > run.definitions.ranks)
    return Number.POSITIVE_INFINITY;
  const { max: span } = loadOver(loads.byRank([...loads.total.keys()]), among);
  const atEdges = loads.byRank(
    [...kinds.keys()].filter((node) => kinds[node] === CallKind.Init || kinds[node] === CallKind.Finalize),
  );
  const fixed = among.reduce((least, rank) => Math.min(least, atEdges[rank]), span);
  const computing = loads.byRank(loads.computing());
  const { mean, max } = loadOver(seconds, among);
  // A rank that does other work altogether may be given as little as suits it.
  const afterwards = computing.map((own, rank) => (seconds[rank] < max * ALONE ? own : own - seconds[rank] + mean));
  return span - fixed - loadOver(afterwards, among).max;
}
