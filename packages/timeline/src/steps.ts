import { firstWhere } from "@rankscope/core";
import type { TimeBase, TimeRange } from "./time-base.js";

/** The steps of the main loop in a window, counted from 1. */
export interface StepsInSight {
  readonly first: number;
  readonly last: number;
  /** Where each of them begins, and where the last ends. Empty if they are too many to mark. */
  readonly edges: readonly number[];
}

/** Those whose middle lies in the window, or else the one that holds the window's. Null outside the loop. */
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
  if (first > last) first = last = firstWhere(0, times.length, (step) => 2 * times[step] > from + to);
  if (first < 1 || last >= times.length) return null;
  const edges = last - first < maxEdges ? times.subarray(first - 1, last + 1) : [];
  return { first, last, edges: Array.from(edges, (ticks) => base.toSeconds(ticks)) };
}

/** When a rank is in a step, counted from 1. Null if there is no such step. */
export async function stepRange(base: TimeBase, rank: number, step: number): Promise<TimeRange | null> {
  const times = await base.stepsOf(rank);
  if (!times || step < 1 || step >= times.length) return null;
  return { from: base.toSeconds(times[step - 1]), to: base.toSeconds(times[step]) };
}
