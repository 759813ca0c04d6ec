import { callPathNamer, type Finding, type ProfileTable, ROOT } from "@rankscope/core";
import { shortName, sourceOf } from "@rankscope/core/internal";
import { boundFinding, type Limits, limitsOf, simdFinding, threadsFinding, type Work } from "./bounds.js";
import { derive, isMisplaced } from "./derived.js";
import type { Hardware } from "./hardware.js";
import { imbalanceFinding } from "./imbalance.js";
import { partFinder, type Tally, tallyBy, USEFUL } from "./tally.js";

const DEFAULT_MIN_SHARE = 0.02;
const MAX_IMBALANCE_REGIONS = 20;
/** They say what not to try, which is no problem to rank beside others. */
const NO_PROBLEM = ["issue-bound", "more-threads-unlikely"];

/** Each region's useful work, the longest first. The key of time in no region is the number of regions. */
export function workOf(hardware: Hardware, callPaths: ProfileTable): Map<number, Work> {
  const { run } = hardware;
  const { callTree, definitions } = run;
  const partOf = partFinder(hardware);
  const regionAt = regionFinder(hardware);
  const tallies = tallyBy(hardware, callPaths, (id, _, isMain) => (partOf(id, isMain) === USEFUL ? regionAt(id) : -1));

  const seconds = new Float64Array(callTree.length);
  for (const [row, id] of callPaths.id.entries()) seconds[id] += callPaths.seconds?.exclusive[row] ?? 0;
  const heaviest = new Map<number, number>();
  for (let id = 0; id < callTree.length; id++) {
    const best = heaviest.get(regionAt(id));
    if (best === undefined || seconds[id] > seconds[best]) heaviest.set(regionAt(id), id);
  }
  const namesOf = callPathNamer(run);
  const entries = [...tallies].map(([region, tally]): [number, Work] => {
    const defined = definitions.regions[region];
    const place = { callPath: namesOf(heaviest.get(region) as number), source: sourceOf(defined) };
    const name = !defined
      ? "The code outside all regions"
      : defined.name === "whole run"
        ? "The run"
        : shortName(defined.name);
    return [region, { name, tally, derived: derive(tally, hardware), place }];
  });
  return new Map(entries.sort(([, a], [, b]) => b.tally.seconds - a.tally.seconds));
}

function regionFinder({ run }: Hardware): (callPath: number) => number {
  return (callPath) => (callPath === ROOT ? run.definitions.regions.length : run.callTree.region[callPath]);
}

function imbalances(hardware: Hardware, callPaths: ProfileTable, work: ReadonlyMap<number, Work>): Finding[] {
  if (!hardware.events.sources.has("instructions")) return [];
  const { ranks: rankCount } = hardware.run.definitions;
  const partOf = partFinder(hardware);
  const regionAt = regionFinder(hardware);
  const heaviest = [...work.keys()]
    .filter((region) => !isMisplaced((work.get(region) as Work).tally))
    .slice(0, MAX_IMBALANCE_REGIONS);
  const byRegion = new Map(heaviest.map((region) => [region, new Map<number, Tally>()]));
  const keyOf = (id: number, rank: number, isMain: boolean): number =>
    byRegion.has(regionAt(id)) && partOf(id, isMain) === USEFUL ? regionAt(id) * rankCount + rank : -1;
  for (const [key, tally] of tallyBy(hardware, callPaths, keyOf)) {
    byRegion.get(Math.floor(key / rankCount))?.set(key % rankCount, tally);
  }
  const selected = hardware.ranks.filter(({ isWorking }) => isWorking).map(({ rank }) => rank);
  // Ranks that run different programs are not compared.
  const programs = hardware.programs.map(({ ranks }) => new Set(ranks));
  const peers = programs.map((members) => selected.filter((rank) => members.has(rank)));
  return [...byRegion].flatMap(([region, byRank]) =>
    peers.flatMap((ranks) => imbalanceFinding(work.get(region) as Work, ranks, byRank) ?? []),
  );
}

export function guidance(
  hardware: Hardware,
  callPaths: ProfileTable,
  work: ReadonlyMap<number, Work>,
  totals: { readonly useful: Tally; readonly all: Tally },
  isSummary: boolean,
): Finding[] {
  const least = (hardware.run.settings.minShare ?? DEFAULT_MIN_SHARE) * totals.all.seconds;
  const judged = [...work.values()].map((region): [Work, Limits] => [region, limitsOf(region, hardware)]);
  const findings = [
    ...judged.flatMap(([region, limits]) => [
      boundFinding(region, limits, hardware),
      limits.bound === "bandwidth" ? undefined : simdFinding(region, hardware),
    ]),
    ...imbalances(hardware, callPaths, work),
  ].filter((finding): finding is Finding => Boolean(finding?.seconds && finding.seconds >= Math.max(least, 0)));
  const threads = threadsFinding(judged, totals.useful, hardware);
  return [...findings, ...(threads ? [threads] : [])].filter(({ id }) => !isSummary || !NO_PROBLEM.includes(id));
}
