import { formatPercent, formatRanks, InputError, plural, type Run, type Warning } from "@rankscope/core";
import { entryOf, sumOf } from "../collections.js";

/** The number of CPUs in a list such as "0-3,8,2-5", each counted once. */
function countCpus(list: string): number {
  const ranges = [...list.matchAll(/(\d+)(?:-(\d+))?/g)].map(([, first, last = first]) => [+first, +last + 1]);
  let [count, end] = [0, 0];
  for (const [from, to] of ranges.sort(([a], [b]) => a - b)) {
    count += Math.max(0, to - Math.max(from, end));
    end = Math.max(end, to);
  }
  return count;
}

/** Names ranks that outnumber the cores that they may use: all of a node's, or those that are bound alike. */
function crowdOf({ definitions: { rankProperties, system } }: Run): string | undefined {
  const affinity = rankProperties?.affinity ?? [];
  const groups = new Map<string, number[]>();
  for (const [rank, list] of affinity.entries()) {
    const node = system.nodeOfRank[rank];
    if (list && node >= 0) for (const key of [`${node}`, `${node} ${list}`]) entryOf(groups, key, () => []).push(rank);
  }
  for (const ranks of groups.values()) {
    const cores = countCpus(ranks.map((rank) => affinity[rank]).join());
    const threads = sumOf(ranks.map((rank) => Number(rankProperties?.threads?.[rank]) || 1));
    if (cores === 0 || threads <= cores) continue;
    const who = `${threads > ranks.length ? `the ${threads} threads of ` : ""}${formatRanks(ranks)}`;
    return `${who} shared ${plural(cores, "core")}`;
  }
  return undefined;
}

/** With this share of their time spent waiting for a core, ranks show the node's load and not the program. */
const STARVED = 0.2;

/** Says so if most ranks were long kept off their cores, as by other jobs. */
function starvationOf({ definitions: { rankProperties } }: Run): string | undefined {
  const { mainQueuedSeconds = [], mainWallSeconds = [] } = rankProperties ?? {};
  const shares = Float64Array.from(
    mainQueuedSeconds,
    (queued, rank) => Number(queued) / Number(mainWallSeconds[rank]) || 0,
  );
  const share = shares.sort()[(shares.length - 1) >> 1];
  return share >= STARVED
    ? `its ranks waited for a core for ${formatPercent(Math.min(1, share))} of the time`
    : undefined;
}

/** Ranks that take turns on a core wait for the scheduler, which says nothing about how a program scales. */
export function uncrowded(runs: readonly Run[]): { kept: boolean[]; leftOut?: Warning } {
  const crowds = runs.map((run) => crowdOf(run) ?? starvationOf(run));
  const reasons = crowds.flatMap((crowd, at) => (crowd ? [`${runs[at].path} is left out, because ${crowd}.`] : []));
  const advice = "Record with a core for each thread, on nodes of your own.";
  if (reasons.length === runs.length) throw new InputError(`Nothing can be predicted. ${reasons.join(" ")} ${advice}`);
  return {
    kept: crowds.map((crowd) => !crowd),
    leftOut: reasons.length > 0 ? { code: "shared-cores", message: `${reasons.join(" ")} ${advice}` } : undefined,
  };
}
