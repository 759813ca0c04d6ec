import { type Finding, formatSeconds } from "@rankscope/core";
import { capitalised } from "@rankscope/core/internal";
import type { Scale } from "./scale.js";

/** The findings about waiting, which a fix can remove whole. */
const WAITING: Readonly<Record<string, string>> = {
  "load-imbalance": "Load imbalance",
  serialization: "Serialization",
  "late-root": "Serial work",
  "late-receiver": "Late receiver",
  "uneven-communication": "Uneven communication",
  "uneven-roles": "Uneven roles",
  "busy-master": "Busy master",
  "slow-program": "Slow program",
  "slow-node": "Slow node",
  "lock-contention": "Lock contention",
  "likely-imbalance": "Likely load imbalance",
  "thread-imbalance": "Uneven threads",
  "thread-contention": "Threads that take turns",
};

/** The findings about a cost that a fix can only lower. */
const COSTS: Readonly<Record<string, string>> = {
  "pipeline-fill": "Pipeline",
  "idle-threads": "Idle threads",
  "tiny-messages": "Tiny messages",
  "needless-barrier": "Needless barrier",
  "late-target": "Late target",
  polling: "Polling",
  transfers: "Transfers",
  collectives: "Collectives",
  "one-sided": "One-sided calls",
  "other-mpi": "MPI's bookkeeping",
  "mpi-share": "Time in MPI",
  "file-time": "Files",
  "scattered-waiting": "Scattered waiting",
  "unexplained-waiting": "Unexplained waiting",
  "idle-servers": "Idle servers",
  "early-exit": "Ranks that end early",
  "small-losses": "Many small losses",
  "start-up": "Start-up",
  shutdown: "Shutdown",
};

const TRUST: Readonly<Record<string, string>> = {
  hang: "The run hung.",
  "starved-ranks": "The ranks did not have their cores to themselves.",
  "measurement-overhead": "Measuring slowed the run down.",
};

/** Where no replay tells, a fix is taken to remove this share of a cost. */
const LOWERED_BY = 0.5;
/** Less goes of kernels, which are useful work, and of waiting that no one change removes. */
const HARDER: Readonly<Record<string, number>> = { "device-bound": 0.1, "scattered-waiting": 0.2 };

/** A finding, and the seconds of ranks that it is about. Those of threads count as their rank's mean. */
export interface Ranked {
  readonly finding: Finding;
  readonly rankSeconds: number;
  /** The other findings cannot be trusted before this one is mended. */
  readonly isFirst?: boolean;
  /** It comes from a user's plugin, which words it. */
  readonly isForeign?: boolean;
}

function headlineOf({ finding: { id, part, gainSeconds }, rankSeconds }: Ranked, scale: Scale): string {
  if (id in TRUST) return TRUST[id];
  const kind = WAITING[id] ?? COSTS[id];
  const name =
    (kind ?? capitalised(id.replaceAll("-", " ").replace(/\b(ipc|simd)\b/, (word) => word.toUpperCase()))) +
    (part && part !== id ? ` in ${part}` : "");
  const time = (seconds: number): string =>
    scale.traced < 1 ? `${formatSeconds(seconds / scale.traced)} of the whole job` : formatSeconds(seconds);
  if (gainSeconds !== undefined) {
    return `${name}: a fix saves ${time(gainSeconds)} (${scale.shareOf({ seconds: gainSeconds * scale.ranks, part })}).`;
  }
  // Other analyses give their shares in their own sentences, on a basis of their own.
  if (!kind || !(rankSeconds > 0)) return `${name}.`;
  return `${name}: at most ${time(rankSeconds / scale.ranks)} to gain (${scale.shareOf({ seconds: rankSeconds, part })}).`;
}

/** Trust first, then the steady part before the rest, and within each by what a fix would gain. */
export function rank(findings: readonly Ranked[], scale: Scale): Finding[] {
  const tierOf = ({ finding, isFirst }: Ranked): number =>
    finding.id === "hang" ? 0 : isFirst ? 1 : finding.part ? 3 : 2;
  const worthOf = ({ finding: { id, gainSeconds }, rankSeconds }: Ranked): number =>
    gainSeconds ?? (rankSeconds / scale.ranks) * (id in WAITING ? 1 : (HARDER[id] ?? LOWERED_BY));
  return findings
    .toSorted((a, b) => tierOf(a) - tierOf(b) || worthOf(b) - worthOf(a))
    .map((one) => {
      const { id, headline, ...rest } = one.finding;
      return one.isForeign ? one.finding : { id, headline: headline ?? headlineOf(one, scale), ...rest };
    });
}
