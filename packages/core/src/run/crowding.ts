import type { Run } from "../contracts/plugin.js";
import { capitalised, formatRanks, plural } from "../format.js";

const MAX_CPU = 1 << 16;

/** "0-3,8" */
function cpusOf(list: string): number[] {
  return [...list.matchAll(/(\d+)(?:-(\d+))?/g)].flatMap(([, first, last = first]) =>
    Array.from(
      { length: Math.max(0, Math.min(Number(last), MAX_CPU) - Number(first) + 1) },
      (_, k) => Number(first) + k,
    ),
  );
}

interface Crowd {
  readonly node: number;
  readonly list: string;
  readonly cpus: readonly number[];
  readonly ranks: number[];
  threads: number;
}

/** Sets that overlap may be crowded only together. */
function withUnion(sets: readonly Crowd[]): readonly Crowd[] {
  const cpus = [...new Set(sets.flatMap((set) => set.cpus))];
  if (sets.some((set) => set.cpus.length === cpus.length)) return sets;
  return [...sets, { ...sets[0], cpus, list: sets.map(({ list }) => list).join(",") }];
}

/** The sets of CPUs to which more threads are confined than they have CPUs. */
function crowdedSets({ definitions }: Run): Crowd[] {
  const { affinity = [], threads = [] } = definitions.rankProperties ?? {};
  const byNode = new Map<number, Map<string, Crowd>>();
  for (const [rank, list] of affinity.entries()) {
    const node = definitions.system.nodeOfRank[rank];
    if (!list || node < 0) continue;
    const sets = byNode.get(node) ?? new Map<string, Crowd>();
    const set = sets.get(list) ?? { node, list, cpus: cpusOf(list), ranks: [], threads: 0 };
    byNode.set(node, sets.set(list, set));
    set.ranks.push(rank);
    set.threads += Number(threads[rank]) || 1;
  }
  return [...byNode.values()].flatMap((sets) =>
    withUnion([...sets.values()]).flatMap((set) => {
      const cpus = new Set(set.cpus);
      const inside = [...sets.values()].filter((other) => other.cpus.every((cpu) => cpus.has(cpu)));
      const count = inside.reduce((sum, other) => sum + other.threads, 0);
      return cpus.size > 0 && count > cpus.size
        ? { ...set, ranks: inside.flatMap(({ ranks }) => ranks), threads: count }
        : [];
    }),
  );
}

/** Ranks whose binding leaves them fewer cores than they have threads. */
export interface Crowding {
  readonly ranks: readonly number[];
  /** The most threads that one core has to run. */
  readonly threadsPerCore: number;
  /** As in "ranks 0-3 shared 2 cores". */
  readonly clause: string;
  readonly sentence: string;
}

export function crowdingOf(run: Run): Crowding | undefined {
  const crowds = crowdedSets(run).sort((a, b) => b.threads / b.cpus.length - a.threads / a.cpus.length);
  if (crowds.length === 0) return undefined;
  const [{ node, list, cpus, ranks, threads }] = crowds;
  const all = [...new Set(crowds.flatMap((crowd) => crowd.ranks))].sort((a, b) => a - b);
  const who = `${threads > ranks.length ? `the ${threads} threads of ` : ""}${formatRanks(ranks)}`;
  const what = cpus.length === 1 ? `one core (CPU ${list})` : `${cpus.length} cores (CPUs ${list})`;
  const others = all.length > ranks.length ? ` So do ${plural(all.length - ranks.length, "other rank")}.` : "";
  return {
    ranks: all,
    threadsPerCore: Math.ceil(threads / cpus.length),
    clause: `${who} shared ${plural(cpus.length, "core")}`,
    sentence: `${capitalised(who)} share ${what} on ${run.definitions.system.nodes[node]}.${others}`,
  };
}
