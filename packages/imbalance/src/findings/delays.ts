import {
  CallKind,
  capitalised,
  firstSegment,
  formatBytes,
  formatList,
  formatRanks,
  formatSeconds,
  OUTSIDE,
  PATTERNS,
  type Remedy,
  ROOT,
  sourceOf,
} from "@rankscope/core";
import { callAt, functionAt, isSampled } from "@rankscope/core/internal";
import { Payer } from "../causes/delay.js";
import { type Diagnosis, groupOf, judge } from "../causes/diagnosis.js";
import { loadOver } from "../causes/loads.js";
import type { Imbalance } from "../causes/trend.js";
import { IS_THREAD, Pattern } from "../patterns.js";
import { type Cluster, mainFunctions } from "./clusters.js";
import { type Culprit, culpritOf } from "./culprit.js";
import { DIFFUSE_FACTOR, type Suspect, stakeOf } from "./stake.js";
import { type Symptom, symptomOf } from "./symptom.js";
import { instanceOf } from "./wording.js";

// Findings about computation that makes others wait.

/** Ranks work alone if the others have less than this share of their time in that work, or nearly alone. */
const [ALONE, NEARLY_ALONE] = [0.05, 0.25];
/** Totals this even that explain less than this share of the waiting are chance. */
const [EVEN, MIN_EXPLAINED] = [1.1, 0.7];
/** How many further functions are evened out when the first ones gain nothing. */
const MAX_WIDER = 8;

interface Case extends Culprit {
  readonly imbalance: Imbalance;
  readonly symptom: Symptom;
  readonly ranks: readonly number[];
  readonly among: readonly number[];
  /** Their seconds in the work, by rank. */
  readonly seconds: Float64Array;
}

interface Wording {
  readonly id: string;
  readonly title: string;
  readonly advice: string;
}

const verb = (ranks: readonly number[], stem: string): string => (ranks.length === 1 ? `${stem}s` : stem);

function development({ trend, growth }: Imbalance, hasSteps: boolean): string {
  const size =
    hasSteps && Number.isFinite(growth)
      ? `: the last steps lose ${growth.toFixed(1)} times what the first do`
      : " over the run";
  return {
    fixed: "",
    moving: " The imbalance moves from rank to rank.",
    growing: ` The imbalance grows${size}.`,
    shrinking: " The imbalance shrinks over the run.",
  }[trend];
}

function worksAlone({ ranks, among, seconds }: Case, share: number): boolean {
  const late = new Set(ranks);
  const { mean } = loadOver(seconds, ranks);
  return among.length > ranks.length && among.every((rank) => late.has(rank) || seconds[rank] < mean * share);
}

/** Ranks with a communicator of their own, such as a pool of k-points, get their work as one team. */
function isTeam({ run }: Diagnosis, { ranks, among }: Case): boolean {
  const late = new Set(ranks);
  return (
    ranks.length > 1 &&
    ranks.length < among.length &&
    run.definitions.communicators.some(
      (one) => one.ranks.length === late.size && one.ranks.every((rank) => late.has(rank)),
    )
  );
}

function ofThreads({ symptom, ranks, work, name }: Case): Wording {
  if (PATTERNS[symptom.pattern] === "idle-threads") {
    return {
      id: "idle-threads",
      title: `On ${formatRanks(ranks)}, only the main thread runs ${work}, and the others are idle.`,
      advice: `Move ${name} into a parallel region, or run more ranks with fewer threads each.`,
    };
  }
  return {
    id: "thread-imbalance",
    title: `On ${formatRanks(ranks)}, some threads spend longer in ${work}, and the others wait for them at an OpenMP barrier.`,
    advice: `Spread the work of ${name} evenly over the threads, for example with schedule(dynamic) or schedule(guided).`,
  };
}

function ofRanks(diagnosis: Diagnosis, one: Case): Wording {
  const { imbalance, symptom, ranks, among, work, name } = one;
  const who = capitalised(formatRanks(ranks));
  const others =
    among.length === ranks.length + 1 ? `rank ${among.find((rank) => !ranks.includes(rank))} waits` : "the others wait";
  const waits = `${others} for ${ranks.length === 1 ? "it" : "them"} ${symptom.where}`;
  const pattern = PATTERNS[symptom.pattern];
  const trend = development(imbalance, diagnosis.costs.periods.hasSteps);
  if (imbalance.trend === "moving") {
    return {
      id: "load-imbalance",
      title: `Different ranks arrive last because of ${work}, and the others wait for them ${symptom.where}.${trend}`,
      advice: `Spread the work of ${name} evenly at each step. If it is equal already, the cause is noise from the system: pin the ranks and synchronise less often.`,
    };
  }
  if (pattern === "wait-at-lock") {
    return {
      id: "lock-contention",
      title: `${who} ${verb(ranks, "hold")} a lock during ${work}, and ${waits}.`,
      advice: "Hold the lock for less time, take a shared lock where that is enough, or use atomic operations.",
    };
  }
  const [isAlone, isNearlyAlone] = [ALONE, NEARLY_ALONE].map((share) => worksAlone(one, share));
  if (isNearlyAlone && pattern === "late-broadcast") {
    return {
      id: "late-root",
      title: `${who} ${verb(ranks, "run")} ${work} ${isAlone ? "" : "nearly "}alone, and ${waits}.`,
      advice: `Share the work of ${name} among the ranks, do it less often, or let the others go on meanwhile.`,
    };
  }
  // Where the sender has the same work, an earlier receive would only move its waiting to the next call.
  if (isNearlyAlone && pattern === "late-receiver") {
    const isBlocking = diagnosis.kinds[symptom.callPath] !== CallKind.Wait;
    return {
      id: "late-receiver",
      title: `${who} ${verb(ranks, "post")} a receive only after ${work}, and the sender waits for that ${symptom.where}.`,
      advice: `Post the receive with MPI_Irecv before that work, or ${isBlocking ? "send with MPI_Isend and wait later" : "wait for the send later"}.`,
    };
  }
  const { load } = imbalance;
  const extra = load
    ? `${verb(ranks, "spend")} ${ranks.length > 1 ? "up to " : ""}${(load.max / load.mean).toFixed(load.max < 1.1 * load.mean ? 2 : 1)} times the mean in`
    : `${verb(ranks, "arrive")} last because of`;
  const fix = isTeam(diagnosis, one)
    ? `These ranks have a communicator of their own. Give that team a smaller share of the work, or more ranks.`
    : isAlone
      ? `Share the work of ${name} among all ranks, or do it less often.`
      : `Give ${formatRanks(ranks)} a smaller share of the work in ${name}.`;
  return {
    id: "load-imbalance",
    title: `${who} ${isAlone ? `${verb(ranks, "run")} ${work} alone` : `${extra} ${work}`}, and ${waits}.${trend}`,
    advice: imbalance.trend === "growing" ? `${fix} Rebalance as the run goes on.` : fix,
  };
}

function evidenceOf({ run, waits, communication }: Diagnosis, { imbalance: { load }, symptom }: Case): string {
  const { calls, sends, receives, rankOf } = communication;
  const { worst } = symptom;
  const cause = waits.cause.get(worst);
  const location = calls.locationOf(cause);
  const receive = PATTERNS[waits.pattern.get(worst)] === "late-receiver" ? firstSegment(receives, location, cause) : -1;
  const send = receive >= 0 && receive < receives.end[location] ? receives.send.get(receive) : -1;
  const message = send < 0 ? "" : `, with a message of ${formatBytes(sends.bytes.get(send))}`;
  const spent = load
    ? `That work takes up to ${formatSeconds(load.max)} on a rank, and ${formatSeconds(load.mean)} on average. `
    : "";
  return `${spent}At worst, rank ${rankOf[waits.locationOf(worst)]} waits ${formatSeconds(waits.ticks.get(worst) / run.ticksPerSecond)} for rank ${rankOf[location]}${message}, in ${callAt(run, calls.callPath.get(waits.call.get(worst)))}.`;
}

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
  const symptom =
    stakeOf(diagnosis, ticks, { part, ofThreads: isOfThreads }).isSignificant && symptomOf(diagnosis, cluster);
  if (!symptom) return undefined;
  const main = mainFunctions(cluster);
  const callPaths = loads.computing().filter((node) => main.has(run.callTree.region[functions[node]]));
  const among = groupOf(diagnosis, cluster).ranks;
  const imbalance = withoutChance(judge(diagnosis, cluster, callPaths), ticks / run.ticksPerSecond / among.length);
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
    : 'To see which function it is, record with "--level callpath --sample".';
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
    maxGainSeconds: load
      ? (load.max - load.mean) * weight
      : isSampled(run)
        ? (ticks / run.ticksPerSecond / among.length) * weight
        : undefined,
    hiddenSeconds: load && part === "steady" ? hiddenWaiting(diagnosis, one) * weight : undefined,
    wider: remedy && (() => widened(diagnosis, cluster, one, remedy)),
  };
}
