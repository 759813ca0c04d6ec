import { CallKind, formatRanks, PATTERNS, type Remedy, ROOT } from "@rankscope/core";
import { formatList, functionAt, isSampled, OUTSIDE, sourceOf } from "@rankscope/core/internal";
import { Payer } from "../causes/delay.js";
import { type Diagnosis, groupOf, judge } from "../causes/diagnosis.js";
import { loadOver } from "../causes/loads.js";
import type { Imbalance } from "../causes/trend.js";
import { IS_THREAD, Pattern } from "../patterns.js";
import { type Cluster, mainFunctions } from "./clusters.js";
import { culpritOf } from "./culprit.js";
import { type Case, evidenceOf, ofRanks, ofThreads } from "./delay-wording.js";
import { DIFFUSE_FACTOR, type Suspect, stakeOf } from "./stake.js";
import { symptomOf } from "./symptom.js";
import { instanceOf } from "./wording.js";

// Findings about computation that makes others wait.

/** Totals this even that explain less than this share of the waiting are chance. */
const [EVEN, MIN_EXPLAINED] = [1.1, 0.7];
/** How many further functions are evened out when the first ones gain nothing. */
const MAX_WIDER = 8;

/** Delay costs name only the last rank. If others are nearly as late for other reasons, their functions must be evened out too. */
function widened(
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
function hiddenWaiting({ run, scope, kinds, loads, totals }: Diagnosis, { ranks, among }: Case): number {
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
  };
  const { id, title, advice } = isOfThreads ? ofThreads(one) : ofRanks(diagnosis, one);
  const callPath = names(one.callPath);
  const remedy: Remedy | undefined =
    id === "load-imbalance" || id === "late-root"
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
      advice: one.isUnseen ? `${advice} ${hint}` : advice,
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
    },
    // A replay also evens out the noise of each step, which no new split of the work would.
    maxGainSeconds: load ? (load.max - load.mean) * weight : isSampled(run) ? secondsPerRank * weight : undefined,
    hiddenSeconds: load && part === "steady" ? hiddenWaiting(diagnosis, one) * weight : undefined,
    wider: remedy && (() => widened(diagnosis, cluster, one, remedy)),
  };
}
