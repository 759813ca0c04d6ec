import { type Finding, formatPercent, formatRanks, formatSeconds, type Run } from "@rankscope/core";
import { formatList, functionAt, functionPaths, minShareOf } from "@rankscope/core/internal";
import { type Cause, DIFFUSE_FACTOR } from "@rankscope/imbalance/internal";
import { type Account, type Entry, secondsOf } from "../account/account.js";
import { PHASES, type Phase } from "../account/basis.js";
import { PARTS, type Part } from "../account/parts.js";
import { describeCalls } from "./communication.js";
import { itemsOf, placeOf } from "./loss.js";
import type { Scale } from "./scale.js";

/** MPI needs about this long to start whatever the program does, so a shorter start-up is nothing to act on. */
const USUAL_START_SECONDS = 2;
/** A healthy run loses no more than this share of its steady part. */
export const HEALTHY_LOSS = 0.1;

const MPI_PARTS: readonly Part[] = ["transfers", "collectives", "one-sided", "polling", "other-mpi"];

/** The part whose own time a finding is about. Findings about waiting name their causes instead. */
function partOf({ id }: Finding): Part | undefined {
  if (/^device-|^blocking-async-copy$/.test(id)) return "devices";
  const parts: Readonly<Record<string, Part>> = {
    "tiny-messages": "transfers",
    "needless-barrier": "collectives",
    polling: "polling",
    "file-time": "files",
    "thread-imbalance": "idle-threads",
    "thread-contention": "idle-threads",
    "idle-threads": "idle-threads",
    "measurement-overhead": "measurement",
  };
  return parts[id];
}

type Wording = Pick<Finding, "id" | "title" | "advice" | "evidence" | "ranks"> & { readonly callPath?: number };

/** The ranks that most of some entries' waiting is for, if they are few. */
function lateRanks(entries: readonly Entry[], ranks: number): number[] | undefined {
  const byRank = new Map<number, number>();
  for (const { cause, seconds } of entries)
    for (const [rank, ticks] of cause?.byRank ?? [])
      byRank.set(rank, (byRank.get(rank) ?? 0) + (seconds * ticks) / (cause as Cause).ticks);
  const late = [...byRank].filter(([, seconds]) => seconds >= 0.4 * secondsOf(entries)).map(([rank]) => rank);
  return late.length > 0 && late.length < ranks ? late.sort((a, b) => a - b) : undefined;
}

async function wordingOf(
  run: Run,
  part: Part,
  entries: readonly Entry[],
  share: (seconds: number) => string,
  ranks: number,
): Promise<Wording | undefined> {
  const all = share(secondsOf(entries));
  const [top] = itemsOf(run, entries);
  if (part === "files" || MPI_PARTS.includes(part)) {
    const { evidence, ...words } = await describeCalls(run, part, entries, share);
    const late = lateRanks(entries, ranks);
    return {
      id: part === "files" ? "file-time" : part,
      ...words,
      evidence: late ? [`The others wait for ${formatRanks(late)} meanwhile.`, ...evidence] : evidence,
      ranks: late,
    };
  }
  switch (part) {
    case "load-imbalance":
    case "uneven-programs":
      return {
        id: "scattered-waiting",
        title: `${all} is waiting for computation on other ranks, ${top.seconds * 2 > secondsOf(entries) ? "most of it" : "in many functions and most often"} for ${functionAt(run, top.callPath, true)}. No one change to the split of the work removes it.`,
        advice:
          'Let the ranks depend on each other less often, or start messages earlier and wait for them later. "rankscope causes" lists the work that is waited for.',
        callPath: top.callPath,
      };
    case "other-waiting":
      return {
        id: "unexplained-waiting",
        title: `${all} is waiting for ranks that did no more work than those that waited. No cause was found.`,
        advice: '"rankscope waits" shows in which calls it lies, and "rankscope view" what came before.',
      };
    case "idle-servers":
      return {
        id: "idle-servers",
        title: `${all} is the time of ranks that only serve others, and wait for requests.`,
        advice:
          "That delays nobody. To save cores, run fewer servers, or let them share a core with a rank that computes.",
      };
    case "devices":
      return {
        id: "device-wait",
        title: `${all} is spent waiting for a device, most of it in ${functionAt(run, top.callPath)}.`,
        advice:
          'Synchronise less often, or give the host work to do meanwhile. "rankscope devices" shows what the device ran.',
        callPath: top.callPath,
      };
    case "idle-threads":
      return {
        id: "idle-threads",
        title: `The OpenMP threads have no work for ${all}, in serial code and at barriers.`,
        advice: "Run more ranks with fewer threads each, or put more of the work into larger parallel regions.",
      };
    case "measurement":
      return {
        id: "measurement-overhead",
        title: `The measurement's own work, such as writing its buffers, takes ${all}.`,
        advice: "Record fewer events or give the tool a larger buffer, and record again.",
      };
    case "absent":
      // A damaged trace has its warning, and without MPI the processes need not run together.
      if (
        run.warnings.some(({ repair }) => repair) ||
        !run.definitions.regions.some(({ paradigm }) => paradigm === "mpi")
      )
        return undefined;
      return {
        id: "early-exit",
        title: `${all} is the time of ranks that have ended, or not yet begun, while others work.`,
        advice: "Give all ranks the same amount of work, or hand it out as they become free.",
      };
    case "start-up":
    case "shutdown":
      if (secondsOf(entries) / ranks < USUAL_START_SECONDS) return undefined;
      return {
        id: part,
        title: `${PARTS[part]} take ${formatSeconds(secondsOf(entries) / ranks)}, ${all}.`,
        advice:
          "A longer job dwarfs that. For many short jobs, do more work in each, and keep the program and its libraries on a fast file system.",
      };
    default:
      return undefined;
  }
}

/** A finding for each large loss that no other finding explains, so that none goes unmentioned. */
export async function lossFindings(
  run: Run,
  account: Account,
  scale: Scale,
  known: readonly Finding[],
  explained: ReadonlySet<Cause>,
): Promise<Finding[]> {
  const least = minShareOf(run) * DIFFUSE_FACTOR;
  const findings: Finding[] = [];
  const functions = functionPaths(run);
  // A run that loses much, but to no one cause, is told the largest cost that it can act on.
  const isOpen = lostShare(account) > HEALTHY_LOSS && known.every(({ part }) => part);
  const [largest] = [...MPI_PARTS, "files" as const].sort(
    (a, b) => secondsOf(account.in("steady", b)) - secondsOf(account.in("steady", a)),
  );
  for (const phase of PHASES) {
    for (const part of Object.keys(PARTS) as Part[]) {
      const bar = isOpen && phase === "steady" && part === largest ? minShareOf(run) : least;
      const isLarge = (seconds: number): boolean =>
        seconds > 0 && scale.fractionOf(scale.fields(phase, seconds)) >= bar;
      const entries = account.in(phase, part);
      // A profile's time in MPI has the findings of `balance`.
      if (part === "useful" || !isLarge(secondsOf(entries)) || (!run.trace && MPI_PARTS.includes(part))) continue;
      const claims = known.filter(
        (finding) => partOf(finding) === part && (scale.isProduction || (finding.part ?? "steady") === phase),
      );
      // These analyses count over threads or streams, so what they leave cannot be told.
      if (claims.length > 0 && ["devices", "idle-threads", "measurement"].includes(part)) continue;
      const claimed = new Set(
        claims.map(({ callPath = [] }) => callPath.slice(-2, part === "transfers" ? -1 : undefined).join()),
      );
      const open = entries.filter(({ cause, callPath }) => {
        // Waiting that hid in other calls has no cause of its own, and is part of the finding that showed it.
        if (cause ? explained.has(cause) : part === "load-imbalance") return false;
        if (claims.length === 0) return true;
        const names = run.callTree.names(part === "files" ? functions[callPath] : callPath, run.definitions.regions);
        return part !== "polling" && !claimed.has(names.slice(-2, part === "transfers" ? -1 : undefined).join());
      });
      if (open.length < entries.length && !isLarge(secondsOf(open))) continue;
      const wording = await wordingOf(
        run,
        part,
        open,
        (seconds) => scale.shareOf(scale.fields(phase, seconds)),
        scale.ranks,
      );
      if (!wording) continue;
      const { callPath, ...words } = wording;
      findings.push({
        ...words,
        ...scale.fields(phase, secondsOf(open)),
        ...(callPath !== undefined && placeOf(run, callPath)),
      });
    }
  }
  return findings;
}

/** The share of the steady part that is not useful work. */
export function lostShare(account: Account): number {
  return 1 - secondsOf(account.in("steady", "useful")) / secondsOf(account.in("steady"));
}

/** For a run that has no finding in its steady part, and is not healthy either. */
export function smallLossesFinding(account: Account, scale: Scale): Finding | undefined {
  const phase: Phase = "steady";
  const total = secondsOf(account.in(phase));
  const losses = (Object.keys(PARTS) as Part[])
    .filter((part) => !["useful", "unselected", "absent"].includes(part))
    .map((part) => ({ part, seconds: secondsOf(account.in(phase, part)) }))
    .sort((a, b) => b.seconds - a.seconds);
  const seconds = losses.reduce((sum, loss) => sum + loss.seconds, 0);
  if (!(seconds > HEALTHY_LOSS * total)) return undefined;
  const largest = losses.slice(0, 3).filter((loss) => loss.seconds > 0);
  const fields = scale.fields(phase, seconds);
  return {
    id: "small-losses",
    title: `${scale.shareOf(fields)} is lost, but to no one cause. The largest parts are ${formatList(largest.map((loss) => `"${PARTS[loss.part]}" (${formatPercent(loss.seconds / total)})`))}.`,
    advice:
      'No single fix gains much. Give each rank more work, or look at the smaller causes with a lower "--min-share".',
    ...fields,
  };
}
