import { PATTERNS } from "@rankscope/core";
import type { Cause } from "../causes/causes.js";
import { Payer } from "../causes/delay.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import { symptomOf } from "./symptom.js";

/** Causes have the same late ranks if this share of their costs falls on the ranks alike. */
const MIN_OVERLAP = 0.7;
/** A function is compared with this many of the largest clusters. */
const MAX_CLUSTERS = 32;

const SLIVER = 0.01;

/** Work behind these waits has a remedy of its own, so it stays apart from other work of the same ranks. */
const OWN_REMEDY: readonly string[] = ["late-broadcast", "wait-at-lock", "late-target"];

/** Delay costs that one change to the program would remove. It is a `Cause` at its costliest call path. */
export interface Cluster extends Cause {
  readonly members: Cause[];
  /** Ticks by function: a region, or -1 for none. */
  readonly byFunction: Map<number, number>;
}

const add = <Key>(sums: Map<Key, number>, key: Key, ticks: number): unknown =>
  sums.set(key, (sums.get(key) ?? 0) + ticks);

/** One cluster of some causes, the first of which is the costliest. */
export function clusterOf({ run, functions }: Diagnosis, causes: readonly Cause[]): Cluster {
  const [{ callPath, part, payer, byPeriod }] = causes;
  const cluster: Cluster = {
    callPath,
    part,
    payer,
    ticks: 0,
    byRank: new Map(),
    byPeriod: new Float64Array(byPeriod.length),
    symptoms: new Map(),
    members: [...causes],
    byFunction: new Map(),
  };
  for (const cause of causes) {
    cluster.ticks += cause.ticks;
    add(cluster.byFunction, run.callTree.region[functions[cause.callPath]], cause.ticks);
    for (const [rank, ticks] of cause.byRank) add(cluster.byRank, rank, ticks);
    for (const [period, ticks] of cause.byPeriod.entries()) cluster.byPeriod[period] += ticks;
    for (const [place, added] of cause.symptoms) {
      const known = cluster.symptoms.get(place);
      const worse = known && known.worstTicks > added.worstTicks ? known : added;
      cluster.symptoms.set(place, { ...worse, ticks: added.ticks + (known?.ticks ?? 0) });
    }
  }
  return cluster;
}

export function clustersBy(
  diagnosis: Diagnosis,
  causes: readonly Cause[],
  keyOf: (cause: Cause) => unknown,
): Cluster[] {
  const lists = new Map<string, Cause[]>();
  for (const cause of causes) {
    const key = `${cause.part} ${cause.payer} ${keyOf(cause)}`;
    lists.get(key)?.push(cause) ?? lists.set(key, [cause]);
  }
  return [...lists.values()].map((list) => clusterOf(diagnosis, list)).sort((a, b) => b.ticks - a.ticks);
}

/** One cluster for each function, whoever calls it. `causes` come costliest first, and so does the result. */
export function byFunction(diagnosis: Diagnosis, causes: readonly Cause[]): Cluster[] {
  const { run, functions } = diagnosis;
  return clustersBy(diagnosis, causes, ({ callPath }) => run.callTree.region[functions[callPath]]);
}

/** A cluster's functions without the slivers that any function of a late rank gets by chance. */
export function mainFunctions({ byFunction, ticks }: Cluster): Set<number> {
  const kept = new Set<number>();
  let covered = 0;
  for (const [region, own] of [...byFunction].sort((a, b) => b[1] - a[1])) {
    if (own < ticks * SLIVER && covered >= ticks * (1 - 3 * SLIVER)) break;
    kept.add(region);
    covered += own;
  }
  return kept;
}

function hasSameLateRanks(larger: Cause, cause: Cause): boolean {
  if (larger.part !== cause.part || larger.payer !== cause.payer || cause.payer !== Payer.Ranks) return false;
  let overlap = 0;
  for (const [rank, ticks] of cause.byRank)
    overlap += Math.min(ticks / cause.ticks, (larger.byRank.get(rank) ?? 0) / larger.ticks);
  return overlap >= MIN_OVERLAP;
}

/** Joins the functions in which the same ranks are late, since too large a share of the data shows in all of them. */
export function byLateRanks(diagnosis: Diagnosis, functions: readonly Cluster[]): Cluster[] {
  const lists: Cluster[][] = [];
  const remedies = new Map(
    functions.map((one) => [one, OWN_REMEDY.indexOf(PATTERNS[symptomOf(diagnosis, one)?.pattern ?? -1])]),
  );
  const belongsTo = (largest: Cluster, cluster: Cluster): boolean =>
    (cluster.symptoms.size === 0 || remedies.get(largest) === remedies.get(cluster)) &&
    hasSameLateRanks(largest, cluster);
  for (const cluster of functions) {
    const list = lists.find(([largest], at) => at < MAX_CLUSTERS && belongsTo(largest, cluster));
    list?.push(cluster) ?? lists.push([cluster]);
  }
  return lists.map((list) =>
    list.length === 1
      ? list[0]
      : clusterOf(
          diagnosis,
          list.flatMap(({ members }) => members),
        ),
  );
}
