import type { Run } from "@rankscope/core";
import { functionPaths, isSampled, sum } from "@rankscope/core/internal";
import { type Cause, Payer, type Suspect } from "@rankscope/imbalance/internal";

/** From this share of the time on, waiting is more than the jitter of a machine. */
const JITTER = 0.1;
/** What chance does not do: this ratio to the mean, this share of the waiting for one function, or this many times that for other ranks. */
const [SLOWDOWN, ONE_FUNCTION, DOMINANCE] = [1.25, 2 / 3, 3];

/** The cores of one machine differ by up to this ratio to their mean, in all that they run. */
const CORES = 1.05;

const ticksOf = (causes: readonly Cause[]): number => sum(causes.map(({ ticks }) => ticks));

/**
 * Samples split an even run's jitter at random into functions in which one rank is late and others in which another is.
 * Each heap looks like a small imbalance, and the next recording has other ones. `share` is that of the heap's waiting.
 */
export function isChance(run: Run, suspect: Suspect, share: number, all: readonly Cause[]): boolean {
  const { finding, causes, slowdown } = suspect;
  if (!isSampled(run) || finding.id !== "load-imbalance" || share >= JITTER || (slowdown ?? 1) >= SLOWDOWN)
    return false;
  const functions = functionPaths(run);
  const byFunction = new Map<number, number>();
  for (const { callPath, ticks } of causes) {
    const region = run.callTree.region[functions[callPath]];
    byFunction.set(region, (byFunction.get(region) ?? 0) + ticks);
  }
  if (Math.max(...byFunction.values()) >= ONE_FUNCTION * ticksOf(causes)) return false;
  const late = new Set(finding.ranks);
  const others = run.definitions.ranks - late.size;
  if (slowdown === undefined || slowdown < CORES || others === 0) return true;
  const rivals = all.filter(({ part, payer }) => part === causes[0].part && payer === Payer.Ranks);
  const own = sum(rivals.flatMap(({ byRank }) => [...byRank].map(([rank, ticks]) => (late.has(rank) ? ticks : 0))));
  return own / late.size < (DOMINANCE * (ticksOf(rivals) - own)) / others;
}
