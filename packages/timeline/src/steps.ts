import { firstWhere } from "@rankscope/core/internal";
import type { TimeBase, TimeRange } from "./time-base.js";

/** The steps of the main loop in a window, counted from 1. */
export interface StepsInSight {
  readonly first: number;
  readonly last: number;
  /** From the start of the first to the end of the last. */
  readonly seconds: number;
  /** Where each step that touches the window begins, from step `first` on, and where the last ends. */
  readonly marks?: { readonly first: number; readonly edges: readonly number[] };
}

/** Two timelines are aligned near the left edge, so that is where they are in the same step. */
const ANCHOR = 1 / 8;

/** Those whose middle lies in the window, or else the one near its left edge. Null outside the loop. */
export async function stepsIn(
  base: TimeBase,
  window: TimeRange & { rank: number },
  maxEdges: number,
): Promise<StepsInSight | null> {
  const times = await base.stepsOf(window.rank);
  if (!times) return null;
  const { from, to } = base.interval(window);
  const before = (time: number): number =>
    firstWhere(0, times.length - 1, (step) => times[step] + times[step + 1] >= 2 * time);
  let [first, last] = [before(from) + 1, before(to)];
  const stepAt = (time: number): number => firstWhere(0, times.length, (step) => times[step] > time);
  if (first > last) first = last = stepAt(from + (to - from) * ANCHOR);
  if (first < 1 || last >= times.length) return null;
  const [low, high] = [Math.max(1, stepAt(from)), stepAt(to)];
  const edges =
    high - low < maxEdges && Array.from(times.subarray(low - 1, high + 1), (ticks) => base.toSeconds(ticks));
  const seconds = (times[last] - times[first - 1]) / base.run.ticksPerSecond;
  return { first, last, seconds, marks: edges ? { first: low, edges } : undefined };
}

/** When a rank is in a step, counted from 1. Null if there is no such step. */
export async function stepRange(base: TimeBase, rank: number, step: number): Promise<TimeRange | null> {
  const times = await base.stepsOf(rank);
  if (!times || step < 1 || step >= times.length) return null;
  return { from: base.toSeconds(times[step - 1]), to: base.toSeconds(times[step]) };
}
