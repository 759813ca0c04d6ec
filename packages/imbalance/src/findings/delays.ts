import { PATTERNS, type Remedy, ROOT } from "@rankscope/core";
import { isSampled, OUTSIDE, sourceOf, sum } from "@rankscope/core/internal";
import { Payer } from "../causes/delay.js";
import { type Diagnosis, groupOf, judge } from "../causes/diagnosis.js";
import { hubOf } from "../causes/star.js";
import type { Imbalance } from "../causes/trend.js";
import { Pattern } from "../patterns.js";
import { hiddenWaiting, leastSlack, widened } from "./balancing.js";
import { type Cluster, mainFunctions } from "./clusters.js";
import { culpritOf } from "./culprit.js";
import { type Case, evidenceOf, ofRanks, ofThreads } from "./delay-wording.js";
import { DIFFUSE_FACTOR, type Suspect, stakeOf } from "./stake.js";
import { symptomOf } from "./symptom.js";
import { instanceOf } from "./wording.js";

// Findings about computation that makes others wait.

/** Totals this even that explain less than this share of the waiting are chance. */
const [EVEN, MIN_EXPLAINED] = [1.1, 0.7];

/** Ranks take turns if the waiting is this share of what it would be with no two at work together. */
const IN_TURN = 0.75;

/** Work that holds up all other ranks for as long as it lasts is no noise, however equal its totals are. */
function takeTurns({ run, loads, functions }: Diagnosis, cluster: Cluster, ranks: number): boolean {
  const seconds = new Map<number, number>();
  for (const node of loads.computing()) {
    const region = run.callTree.region[functions[node]];
    seconds.set(region, (seconds.get(region) ?? 0) + loads.total[node]);
  }
  const inTurn = [...cluster.byFunction].filter(
    ([region, ticks]) => ticks / run.ticksPerSecond >= IN_TURN * (ranks - 1) * (seconds.get(region) ?? ticks),
  );
  return ranks > 2 && sum(inTurn.map(([, ticks]) => ticks)) > cluster.ticks / 2;
}

/**
 * A sender that is held up does its own work late, and then makes the receiver wait. That looks like an imbalance that
 * moves, but it starts with the ranks that never wait for a receiver themselves.
 */
function lateReceivers(
  diagnosis: Diagnosis,
  cluster: Cluster,
  imbalance: Imbalance,
): Pick<Case, "imbalance" | "symptom"> | undefined {
  const pattern = Pattern["late-receiver"];
  const symptoms = new Map([...cluster.symptoms].filter(([, one]) => one.pattern === pattern));
  const ticks = [...symptoms.values()].reduce((sum, one) => sum + one.ticks, 0);
  const symptom =
    imbalance.trend === "moving" && ticks >= cluster.ticks / 3 && symptomOf(diagnosis, { ...cluster, symptoms });
  const ranks = imbalance.ranks.filter(
    (rank) => diagnosis.totals.byRank[rank * PATTERNS.length + pattern] < ticks / imbalance.ranks.length / 10,
  );
  return symptom && ranks.length > 0 ? { imbalance: { trend: "fixed", growth: 1, ranks }, symptom } : undefined;
}

function withoutChance(imbalance: Imbalance, secondsPerRank: number): Imbalance {
  const { load, ...rest } = imbalance;
  const isChance = load && load.max < EVEN * load.mean && load.max - load.mean < MIN_EXPLAINED * secondsPerRank;
  return isChance ? { ...rest, trend: "moving" } : imbalance;
}

/** The finding for some extra work, if it matters. */
export function delaySuspect(diagnosis: Diagnosis, cluster: Cluster): Suspect | undefined {
  const { run, names, waits, communication, costs, loads, functions, groups } = diagnosis;
  const { part, ticks } = cluster;
  const isOfThreads = cluster.payer === Payer.Threads;
  const usual =
    stakeOf(diagnosis, ticks, { part, ofThreads: isOfThreads }).isSignificant && symptomOf(diagnosis, cluster);
  if (!usual) return undefined;
  const main = mainFunctions(cluster);
  const callPaths = loads.computing().filter((node) => main.has(run.callTree.region[functions[node]]));
  const among = groupOf(diagnosis, cluster).ranks;
  const secondsPerRank = ticks / run.ticksPerSecond / among.length;
  const judged = withoutChance(judge(diagnosis, cluster, callPaths), secondsPerRank);
  const { imbalance, symptom } = lateReceivers(diagnosis, cluster, judged) ?? { imbalance: judged, symptom: usual };
  const isMoving = imbalance.trend === "moving" && !isOfThreads;
  const stake = stakeOf(diagnosis, ticks, { part, ofThreads: isOfThreads, factor: isMoving ? DIFFUSE_FACTOR : 1 });
  if (!stake.isSignificant) return undefined;

  const ranks = isOfThreads
    ? [...cluster.byRank]
        .filter(([, own]) => own > ticks / cluster.byRank.size / 4)
        .map(([rank]) => rank)
        .sort((a, b) => a - b)
    : imbalance.ranks;
  const one: Case = {
    ...culpritOf(diagnosis, cluster),
    imbalance,
    symptom,
    ranks,
    among,
    seconds: loads.byRank(callPaths),
    secondsPerRank,
    isInTurn: isMoving && takeTurns(diagnosis, cluster, among.length),
  };
  const { id, title, advice } = isOfThreads ? ofThreads(one) : ofRanks(diagnosis, one);
  const callPath = names(one.callPath);
  // A replay would keep the order in which a master handed the work out.
  const hub = id === "load-imbalance" && groups.length > 1 ? hubOf(communication) : undefined;
  const isFarm = hub !== undefined && groups[diagnosis.groupOfRank[hub]].isServer;
  const remedy: Remedy | undefined =
    (id === "load-imbalance" && !isFarm) || id === "late-root"
      ? {
          kind: "balance",
          callPath,
          functions: [...main].map((region) => run.definitions.regions[region]?.name ?? OUTSIDE),
          ...(groups.length > 1 && { ranks: among }),
        }
      : undefined;
  const start = waits.start.get(symptom.worst);
  const hint = isSampled(run)
    ? "Samples miss a rank that sleeps or is blocked, as on a file."
    : 'To see which function it is, record with samples: the default of "rankscope record", or its --sample.';
  const { load } = imbalance;
  const weight = part === "steady" ? costs.periods.weight : 1;
  return {
    causes: cluster.members,
    isDiffuse: isMoving,
    slowdown: load && load.max / load.mean,
    finding: {
      id,
      title,
      advice: [
        advice,
        ...(isFarm ? [`If rank ${hub} hands the work out, let it begin with the longest pieces, or split those.`] : []),
        ...(one.isUnseen ? [hint] : []),
      ].join(" "),
      ...stake.fields,
      callPath,
      ranks,
      source: one.callPath === ROOT ? undefined : sourceOf(run.definitions.regions[run.callTree.region[one.callPath]]),
      evidence: [
        `All the waiting that this causes is ${stake.share}.`,
        ...(isOfThreads ? [] : [evidenceOf(diagnosis, one)]),
      ],
      instance: instanceOf(run, communication, start, start + waits.ticks.get(symptom.worst)),
      ...(remedy && { remedy }),
      ...(isFarm && load && { gainSeconds: (load.max - load.mean) * weight }),
    },
    // A replay also evens out the noise of each step, which no new split of the work would.
    maxGainSeconds: load
      ? Math.min(load.max - load.mean, leastSlack(diagnosis, one)) * weight
      : isSampled(run)
        ? secondsPerRank * weight
        : undefined,
    hiddenSeconds: load && part === "steady" ? hiddenWaiting(diagnosis, one) * weight : undefined,
    wider: remedy && (() => widened(diagnosis, cluster, one, remedy)),
  };
}
