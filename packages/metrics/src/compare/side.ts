import type { Run } from "@rankscope/core";
import { CALL_PATH_DETAIL, isSampled } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { loadBalanceOf } from "../profile/balance.js";
import { mean, studentT, varianceOfMean } from "../statistics.js";
import { type Measures, measure, weightedSum } from "./measures.js";
import type { Pairing } from "./pairing.js";

/** The runs before a change, or those after it. */
export interface Side {
  readonly runs: readonly Run[];
  readonly each: readonly Measures[];
  readonly mean: Measures;
  readonly ranks: number;
  readonly loadBalance: number;
  /** Whether every run has complete call paths. */
  readonly hasCallPaths: boolean;
  /** Whether a timer sampled the functions, so that a small one is seen in one run and missed in the next. */
  readonly isSampled: boolean;
}

export async function measureSide(runs: readonly Run[], pairing: Pairing): Promise<Side> {
  const each: Measures[] = [];
  for (const run of runs) each.push(await measure(run, pairing));
  const breakdowns = await Promise.all(runs.map(timeBreakdown));
  return {
    runs,
    each,
    mean: weightedSum(
      each,
      each.map(() => 1 / each.length),
    ),
    ranks: mean(breakdowns.map(({ ranks }) => ranks.length)),
    loadBalance: mean(breakdowns.map((breakdown) => loadBalanceOf(breakdown) ?? 1)),
    hasCallPaths: runs.every((run) => !run.has(CALL_PATH_DETAIL)),
    isSampled: runs.every(isSampled),
  };
}

/**
 * The change in some value that chance exceeds once in twenty. A side with one run is taken to vary as the other's runs do.
 * NaN if neither has repeats.
 */
export function noiseOf(sides: readonly [Side, Side], value: (measures: Measures, side: Side) => number): number {
  const variances = sides.map((side) => varianceOfMean(side.each.map((measures) => value(measures, side))));
  const filled = variances.map((own, index) =>
    Number.isNaN(own) ? variances[1 - index] * sides[1 - index].each.length : own,
  );
  return studentT(sides[0].each.length + sides[1].each.length - 2) * Math.sqrt(filled[0] + filled[1]);
}
