import { orderedPairs } from "@rankscope/core/internal";
import type { Cause } from "./causes.js";
import { type Load, loadOver } from "./loads.js";
import type { Periods } from "./periods.js";

export type Trend = "fixed" | "growing" | "shrinking" | "moving";

/** Whom a cause falls on, and how it develops. */
export interface Imbalance {
  readonly trend: Trend;
  readonly ranks: readonly number[];
  /** Set if the ranks' totals explain the waiting. */
  readonly load?: Load;
  /** The cost of a step in the last period over that in the first. */
  readonly growth: number;
}

const MIN_GROWTH = 1.4;
const MIN_PERIODS = 4;
/** Of all pairs of periods, the share that must be in order for a trend rather than an outlier. */
const MIN_ORDERED = 0.85;
/** The share of the waiting that the differences between the ranks' totals must account for. */
const MIN_EXPLAINED = 0.4;

function growthOf({ byPeriod }: Cause, { lengths }: Periods): { growth: number; trend: Trend } {
  const costs = lengths.map((length, period) => byPeriod[1 + period] / length);
  const growth = costs[costs.length - 1] / costs[0];
  const { pairs, rising, falling } = orderedPairs(costs);
  const needed = costs.length < MIN_PERIODS ? Number.POSITIVE_INFINITY : MIN_ORDERED * pairs;
  if (growth >= MIN_GROWTH && rising >= needed) return { growth, trend: "growing" };
  return { growth, trend: growth <= 1 / MIN_GROWTH && falling >= needed ? "shrinking" : "fixed" };
}

/**
 * Delay costs name only the very last rank, so the profile adds those that are nearly as late. `seconds` is the call
 * path's time by rank, or null where another part of the run would distort it.
 */
export function imbalanceOf(
  cause: Cause,
  seconds: Float64Array | null,
  among: readonly number[],
  periods: Periods,
  ticksPerSecond: number,
): Imbalance {
  const development = growthOf(cause, periods);
  const load = seconds && loadOver(seconds, among);
  const onStandouts = load?.standouts.reduce((sum, rank) => sum + (cause.byRank.get(rank) ?? 0), 0) ?? 0;
  if (
    load &&
    onStandouts >= cause.ticks / 2 &&
    (load.max - load.mean) * among.length * ticksPerSecond >= MIN_EXPLAINED * cause.ticks
  ) {
    return { ...development, ranks: load.standouts, load };
  }
  const costs = [...cause.byRank].sort((a, b) => b[1] - a[1]);
  const heavy = costs.filter(([, ticks]) => ticks >= costs[0][1] / 3);
  const isConcentrated =
    heavy.length <= Math.max(1, among.length / 4) &&
    heavy.reduce((sum, [, ticks]) => sum + ticks, 0) >= cause.ticks * 0.7;
  return {
    ...development,
    ...(!isConcentrated && { trend: "moving" }),
    ranks: heavy.map(([rank]) => rank).sort((a, b) => a - b),
  };
}
