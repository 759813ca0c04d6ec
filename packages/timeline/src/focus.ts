// Which ranks to show of many.
import type { Chain } from "./cause.js";
import type { RankRange } from "./rows.js";

/** As many ranks as get a row of their own that can still be read. */
export const READABLE_RANKS = 64;

/** Ranks that are few enough to read and hold the first of `wanted`, and all of them if they lie close together. */
export function ranksAround(wanted: readonly number[], allRanks: number): RankRange {
  if (allRanks <= READABLE_RANKS || wanted.length === 0) return { rank: 0, ranks: allRanks };
  const sorted = wanted.toSorted((a, b) => a - b);
  const [low, high] = [sorted[0], sorted[sorted.length - 1]];
  const middle = high - low < READABLE_RANKS ? (low + high + 1) / 2 : wanted[0];
  const rank = Math.min(Math.floor(middle - READABLE_RANKS / 2), allRanks - READABLE_RANKS);
  return { rank: Math.max(0, rank), ranks: READABLE_RANKS };
}

/** The ranks around those that a finding names, first the one that `longest`, its instance's longest wait, is for. */
export function ranksOfInstance(ranks: readonly number[], longest: Chain | null, allRanks: number): RankRange {
  const named = ranks.length > allRanks / 2 ? [] : ranks;
  const culprit = longest?.waits.map(({ cause }) => cause?.start[0] ?? -1).find((rank) => named.includes(rank));
  return ranksAround(culprit === undefined ? named : [culprit, ...named], allRanks);
}
