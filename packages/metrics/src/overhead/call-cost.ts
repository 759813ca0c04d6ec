import { ROOT, type Run } from "@rankscope/core";
import { min } from "d3-array";
import type { Totals } from "../profile/totals.js";

/** Entering and leaving a region, for a tool that reads only the clock. */
export const USUAL_CALL_COST = 200e-9;
/** Two times this close count as the same. */
const AGREEMENT = 1.5;

/**
 * What measuring one call costs. Reading hardware counters or a slow clock can make that microseconds, and the profile
 * shows it: half of the cost falls inside the call and half on its caller. So no frequent call path can take less for
 * each call that it makes or gets, and a function that does next to nothing sits at that floor together with its caller.
 */
export function callCostOf(
  run: Run,
  { calls, exclusive }: Totals,
  short: ReadonlySet<number>,
  minCalls: number,
): number {
  const { parent, region, length } = run.callTree;
  const crossings = calls.slice();
  for (let node = ROOT + 1; node < length; node++) crossings[parent[node]] += calls[node];
  const perCrossing = (node: number): number => exclusive[node] / crossings[node];
  const frequent = [...crossings.keys()].filter((node) => node !== ROOT && crossings[node] >= minCalls);
  const floor = min(frequent, (node) => perCrossing(node)) ?? Number.POSITIVE_INFINITY;
  const isAtFloor = (node: number): boolean => node !== ROOT && perCrossing(node) <= floor * AGREEMENT;
  const isShown = frequent.some(
    (node) => short.has(region[node]) && calls[node] >= minCalls && isAtFloor(node) && isAtFloor(parent[node]),
  );
  return isShown ? Math.max(USUAL_CALL_COST, 2 * floor) : USUAL_CALL_COST;
}
