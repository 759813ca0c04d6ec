import {
  CallKind,
  callKindOf,
  capitalised,
  type Finding,
  firstSegment,
  formatBytes,
  formatRanks,
  formatSeconds,
  isMpiCall,
  PATTERNS,
  type PatternName,
  ROOT,
  shortName,
  sourceOf,
} from "@rankscope/core";
import type { Cause } from "../causes/causes.js";
import { Payer } from "../causes/delay.js";
import { type Diagnosis, judge } from "../causes/diagnosis.js";
import type { Imbalance } from "../causes/trend.js";
import { IS_THREAD } from "../patterns.js";
import { hasOnlyCallers } from "./stacks.js";
import { DIFFUSE_FACTOR, stakeOf } from "./stake.js";
import { instanceOf, place } from "./wording.js";

type Symptom = NonNullable<ReturnType<Cause["symptoms"]["get"]>>;

/** The parts of a finding's sentences. */
interface Words {
  /** "Ranks 2 and 5", and the "s" that its verb needs. */
  readonly who: string;
  readonly s: string;
  readonly work: string;
  readonly name: string;
}

type Wording = (words: Words) => { id: string; cause: string; advice: string };

const LOAD_IMBALANCE: Wording = ({ who, s, work, name }) => ({
  id: "load-imbalance",
  cause: `${who} arrive${s} last because of ${work}.`,
  advice: `Spread the work of ${name} evenly over the ranks.`,
});

const BY_SYMPTOM: Partial<Record<PatternName, Wording>> = {
  "late-broadcast": ({ who, work, name }) => ({
    id: "late-root",
    cause: `The root, ${who.toLowerCase()}, is late because of ${work}.`,
    advice: `Share the work of ${name} among the ranks, start it earlier, or overlap it by a non-blocking collective.`,
  }),
  "late-receiver": ({ who, s, work }) => ({
    id: "late-receiver",
    cause: `${who} post${s} the receive late because of ${work}, and the send cannot finish before that.`,
    advice: "Post the receive with MPI_Irecv before that work, or send with MPI_Isend and wait later.",
  }),
  "wait-at-omp-barrier": ({ who, work, name }) => ({
    id: "thread-imbalance",
    cause: `On ${who.toLowerCase()}, some threads arrive last because of ${work}.`,
    advice: `Spread the work of ${name} evenly over the threads, for example with schedule(dynamic) or schedule(guided).`,
  }),
  "idle-threads": ({ who, work, name }) => ({
    id: "idle-threads",
    cause: `On ${who.toLowerCase()}, only the main thread runs ${work}.`,
    advice: `Move ${name} into a parallel region, or run more ranks with fewer threads each.`,
  }),
  "wait-at-lock": ({ who, s, work }) => ({
    id: "lock-contention",
    cause: `${who} hold${s} the lock during ${work}.`,
    advice: "Hold the lock for less time, take a shared lock where that is enough, or use atomic operations.",
  }),
};

const UNEVEN_COMMUNICATION: Wording = ({ who, s, work }) => ({
  id: "uneven-communication",
  cause: `${who} arrive${s} last because of time spent in ${work}.`,
  advice: 'Even out what the ranks send and receive there ("rankscope messages"), or overlap it with computation.',
});

const IDLE_IN_MPI: Wording = ({ who, work }) => ({
  id: "idle-threads",
  cause: `On ${who.toLowerCase()}, the other threads have no work while the main thread is in ${work}.`,
  advice: "Overlap that communication with a parallel region, or run more ranks with fewer threads each.",
});

function wordingFor(pattern: PatternName, isInMpi: boolean): Wording {
  if (!isInMpi || pattern === "wait-at-omp-barrier") return BY_SYMPTOM[pattern] ?? LOAD_IMBALANCE;
  return pattern === "idle-threads" ? IDLE_IN_MPI : UNEVEN_COMMUNICATION;
}

/** A parallel region has its source in its name. */
const withSource = (name: string, source?: string): string =>
  source && !name.endsWith(source) ? `${name} (${source})` : name;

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

function evidenceOf(
  { run, waits, communication }: Diagnosis,
  { load }: Imbalance,
  { worst }: Symptom,
  name: string,
): string[] {
  const { calls, sends, receives, rankOf } = communication;
  const cause = waits.cause.get(worst);
  const location = calls.locationOf(cause);
  const receive = PATTERNS[waits.pattern.get(worst)] === "late-receiver" ? firstSegment(receives, location, cause) : -1;
  const send = receive >= 0 && receive < receives.end[location] ? receives.send.get(receive) : -1;
  const message = send < 0 ? "" : `, with a message of ${formatBytes(sends.bytes.get(send))}`;
  return [
    ...(load
      ? [
          `A rank spends up to ${formatSeconds(load.max)} in ${name}, ${(load.max / load.mean).toFixed(2)} times the mean.`,
        ]
      : []),
    `At worst, rank ${rankOf[waits.locationOf(worst)]} waits ${formatSeconds(waits.ticks.get(worst) / run.ticksPerSecond)} for rank ${rankOf[location]}${message}.`,
  ].slice(0, IS_THREAD[waits.pattern.get(worst)] ? 0 : 2);
}

/** The finding for the extra work at one call path, if it matters. */
export function delayFinding(diagnosis: Diagnosis, cause: Cause): Finding | undefined {
  const { run, names, waits, communication, costs } = diagnosis;
  const [symptom] = [...cause.symptoms.values()].sort((a, b) => b.ticks - a.ticks);
  const region = run.definitions.regions[run.callTree.region[cause.callPath]];
  const kind = region ? callKindOf(region) : CallKind.None;
  // Nothing in the program decides how long MPI takes to start and to stop.
  if (!symptom || kind === CallKind.Init || kind === CallKind.Finalize) return undefined;
  const ofThreads = cause.payer === Payer.Threads;
  if (!stakeOf(diagnosis, cause.ticks, { part: cause.part, ofThreads }).isSignificant) return undefined;
  const imbalance = judge(diagnosis, cause);
  const isMoving = imbalance.trend === "moving" && !ofThreads;
  const stake = stakeOf(diagnosis, cause.ticks, {
    part: cause.part,
    ofThreads,
    factor: isMoving || isMpiCall(kind) ? DIFFUSE_FACTOR : 1,
  });
  if (!stake.isSignificant) return undefined;

  const callPath = names(cause.callPath);
  const source = sourceOf(region);
  const ranks = ofThreads
    ? [...cause.byRank]
        .filter(([, ticks]) => ticks > cause.ticks / cause.byRank.size / 4)
        .map(([rank]) => rank)
        .sort((a, b) => a - b)
    : imbalance.ranks;
  const isUnseen =
    cause.callPath === ROOT ||
    (hasOnlyCallers(run) && !isMpiCall(kind) && callPath.every((caller, at) => names(symptom.callPath)[at] === caller));
  const name = isUnseen ? "that code" : shortName(region.name);
  const words = {
    who: isMoving ? "Different ranks" : capitalised(formatRanks(ranks)),
    s: !isMoving && ranks.length === 1 ? "s" : "",
    work:
      isMpiCall(kind) || cause.callPath === ROOT
        ? place(callPath)
        : `${isUnseen ? "code in or below " : ""}${withSource(shortName(region.name), source)}`,
    name,
  };
  const pattern = PATTERNS[symptom.pattern];
  const { id, cause: because, advice } = wordingFor(pattern, isMpiCall(kind))(words);
  const symptomTicks = [...cause.symptoms.values()].reduce((sum, { ticks }) => sum + ticks, 0);
  const where =
    pattern === "idle-threads"
      ? "idle"
      : `waiting${symptom.ticks < symptomTicks * 0.8 ? ", most of it" : ""} in ${place(names(symptom.callPath))}`;
  const start = waits.start.get(symptom.worst);
  return {
    id,
    title: `${cause.part === "steady" ? "" : `In ${cause.part}, `}${stake.share} is spent ${where}. ${because}${ofThreads ? "" : development(imbalance, costs.periods.hasSteps)}`,
    advice: [
      advice,
      imbalance.trend === "growing" && id === "load-imbalance" ? "Rebalance as the run goes on." : "",
      isMoving
        ? "If the work is equal, the cause is noise from the system: pin the ranks and synchronise less often."
        : "",
      isUnseen ? 'To see which function it is, record with "--level callpath --sample".' : "",
    ]
      .filter(Boolean)
      .join(" "),
    ...stake.fields,
    callPath,
    ranks,
    source,
    evidence: evidenceOf(diagnosis, imbalance, symptom, name),
    instance: instanceOf(run, communication, start, start + waits.ticks.get(symptom.worst)),
    ...((id === "load-imbalance" || id === "late-root") && { remedy: { kind: "balance", callPath } }),
  };
}
