import { type Finding, formatPercent, formatRanks } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { max } from "d3-array";
import type { Work } from "./bounds.js";
import type { Tally } from "./tally.js";
import { formatScaled } from "./units.js";

/** Below this ratio of the slowest rank to the mean, a region counts as balanced. */
const MIN_IMBALANCE = 1.05;
/** One cause is named alone if it explains this share of the extra time. */
const MAIN_CAUSE = 2 / 3;

const SHARE_THE_WORK = "Share the work out more evenly.";

interface Means {
  readonly seconds: number;
  readonly instructions: number;
  readonly cycles: number;
}

/** A rank that never ran the region counts as zero. */
function meansOf(ranks: readonly number[], byRank: ReadonlyMap<number, Tally>): Means {
  const mean = (value: (tally: Tally) => number): number =>
    sum(ranks.map((rank) => (byRank.has(rank) ? value(byRank.get(rank) as Tally) : 0))) / ranks.length;
  return {
    seconds: mean((tally) => tally.seconds),
    instructions: mean((tally) => tally.quantity("instructions")),
    cycles: mean((tally) => tally.quantity("cycles")),
  };
}

function speedAdvice(slow: Means, rest: Means): string {
  const ipcRatio = slow.instructions / slow.cycles / (rest.instructions / rest.cycles);
  const clockRatio = slow.cycles / slow.seconds / (rest.cycles / rest.seconds);
  const placed =
    "Look at where these ranks run: a shared core, cache or memory controller, or memory on another socket.";
  if (clockRatio < ipcRatio)
    return "They get fewer cycles a second: look for shared cores, other processes or a throttled clock.";
  return ipcRatio < 1 ? `Their IPC is lower. ${placed} Their data may also fit the cache less well.` : placed;
}

/** Whether the slow ranks of an imbalanced region execute more instructions, or execute them more slowly. */
export function imbalanceFinding(
  { name, place }: Work,
  ranks: readonly number[],
  byRank: ReadonlyMap<number, Tally>,
): Finding | undefined {
  const secondsOf = (rank: number): number => byRank.get(rank)?.seconds ?? 0;
  const mean = meansOf(ranks, byRank).seconds;
  const longest = max(ranks, (rank) => secondsOf(rank)) ?? 0;
  if (!(longest > MIN_IMBALANCE * mean)) return undefined;
  const isSlow = (rank: number): boolean => secondsOf(rank) > (mean + longest) / 2;
  const slowRanks = ranks.filter(isSlow).sort((a, b) => a - b);
  const [slow, rest] = [slowRanks, ranks.filter((rank) => !isSlow(rank))].map((some) => meansOf(some, byRank));
  // The share of their extra time that they would still need if they ran as fast as the others.
  const byWork = (1 - rest.instructions / slow.instructions) / (1 - rest.seconds / slow.seconds);
  if (!Number.isFinite(byWork)) return undefined;

  const more = (ratio: number): string =>
    ratio < 2
      ? `${formatPercent(Math.abs(ratio - 1))} ${ratio < 1 ? "less" : "more"}`
      : `${ratio.toFixed(1)} times as much`;
  const who = `${formatRanks(slowRanks)} ${slowRanks.length === 1 ? "spends" : "spend"}`;
  const time =
    rest.seconds > 0
      ? `${more(slow.seconds / rest.seconds)} time there ${slow.seconds < 2 * rest.seconds ? "than" : "as"} the others`
      : "time there and the others none";
  const evidence = [
    `Instructions a rank: ${formatScaled(slow.instructions)} against ${formatScaled(rest.instructions)}.`,
  ];
  if (slow.cycles > 0 && rest.cycles > 0) {
    const [ipc, clock] = [
      [slow, rest].map(({ instructions, cycles }) => (instructions / cycles).toFixed(2)),
      [slow, rest].map(({ cycles, seconds }) => formatScaled(cycles / seconds, "Hz")),
    ].map((pair) => pair.join(" against "));
    evidence.push(`IPC: ${ipc}. Clock rate: ${clock}.`);
  }
  const common = { ...place, ranks: slowRanks, seconds: (longest - mean) * ranks.length, evidence };
  const start = `${name} is imbalanced: ${who} ${time}`;
  if (byWork >= MAIN_CAUSE) {
    return {
      ...common,
      id: "imbalance-of-instructions",
      title: `${start}, executing more instructions.`,
      advice: SHARE_THE_WORK,
    };
  }
  const advice = speedAdvice(slow, rest);
  return byWork <= 1 - MAIN_CAUSE
    ? { ...common, id: "imbalance-of-speed", title: `${start}, executing instructions more slowly.`, advice }
    : {
        ...common,
        id: "imbalance-of-both",
        title: `${start}, executing more instructions and more slowly.`,
        advice: `${SHARE_THE_WORK} ${advice}`,
      };
}
