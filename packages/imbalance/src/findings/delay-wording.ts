import { CallKind, formatBytes, formatRanks, formatSeconds, PATTERNS } from "@rankscope/core";
import { callAt, capitalised, firstSegment } from "@rankscope/core/internal";
import type { Diagnosis } from "../causes/diagnosis.js";
import { loadOver } from "../causes/loads.js";
import type { Imbalance } from "../causes/trend.js";
import type { Culprit } from "./culprit.js";
import type { Symptom } from "./symptom.js";

// Which kind of finding some extra work is, and how it reads.

/** Ranks work alone if the others have less than this share of their time in that work, or nearly alone. */
export const [ALONE, NEARLY_ALONE] = [0.05, 0.25];

export interface Case extends Culprit {
  readonly imbalance: Imbalance;
  readonly symptom: Symptom;
  readonly ranks: readonly number[];
  readonly among: readonly number[];
  /** Their seconds in the work, by rank. */
  readonly seconds: Float64Array;
  /** The waiting that it causes, as a mean over `among`. */
  readonly secondsPerRank: number;
  /** The ranks do the work one at a time. */
  readonly isInTurn: boolean;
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

/** If the late ranks compute more in all, an earlier receive would only move the sender's waiting to its next call. */
function computesMore({ loads }: Diagnosis, { ranks, among, secondsPerRank }: Case): boolean {
  const seconds = loads.byRank(loads.computing());
  return loadOver(seconds, ranks).mean - loadOver(seconds, among).mean >= secondsPerRank / 2;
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

export function ofThreads({ symptom, ranks, work, name }: Case): Wording {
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

export function ofRanks(diagnosis: Diagnosis, one: Case): Wording {
  const { imbalance, symptom, ranks, among, work, name } = one;
  const who = capitalised(formatRanks(ranks));
  const others =
    among.length === ranks.length + 1 ? `rank ${among.find((rank) => !ranks.includes(rank))} waits` : "the others wait";
  const waits = `${others} for ${ranks.length === 1 ? "it" : "them"} ${symptom.where}`;
  const pattern = PATTERNS[symptom.pattern];
  const trend = development(imbalance, diagnosis.costs.periods.hasSteps);
  if (pattern === "late-target" && !computesMore(diagnosis, one)) {
    return {
      id: "late-target",
      title: `One-sided calls wait ${symptom.where} while their target runs ${work}, because this MPI serves them only once the target calls it.`,
      advice: `Turn on the library's asynchronous progress (for MPICH, MPIR_CVAR_ASYNC_PROGRESS=1, with a spare core), or call MPI_Iprobe now and then in ${name}.`,
    };
  }
  if (one.isInTurn) {
    return {
      id: "serialization",
      title: `The ranks run ${work} one at a time, and the others wait for each ${symptom.where}.`,
      advice: `Let all ranks run ${name} at the same time, or share each piece of that work among them.`,
    };
  }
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
  if (pattern === "late-receiver" && (isAlone || !computesMore(diagnosis, one))) {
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

export function evidenceOf({ run, waits, communication }: Diagnosis, { imbalance: { load }, symptom }: Case): string {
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
