import { type Finding, formatPercent, minShareOf } from "@rankscope/core";
import type { Part } from "../causes/causes.js";
import type { Diagnosis } from "../causes/diagnosis.js";

/** Waiting that no rank or region stands out for is partly noise, so it must be this much larger to be a finding. */
export const DIFFUSE_FACTOR = 2.5;

/** What some ticks, summed over ranks, mean for the run. */
export interface Stake {
  readonly isSignificant: boolean;
  /** "31% of the run" */
  readonly share: string;
  readonly fields: Pick<Finding, "seconds" | "part">;
}

export function stakeOf(
  { run, totals, costs: { periods }, scope, groups }: Diagnosis,
  ticks: number,
  { part = "steady", ofThreads = false, factor = 1 }: { part?: Part; ofThreads?: boolean; factor?: number } = {},
): Stake {
  const servers = groups.flatMap(({ isServer, ranks }) =>
    isServer ? ranks.filter((rank) => scope.ranks[rank] === 1) : [],
  );
  const threadsPerRank = ofThreads ? totals.threadTicks / totals.rankTicks : 1;
  const steady = periods.steadyTicks * Math.max(1, scope.rankCount - servers.length) * threadsPerRank;
  const isProduction = run.settings.productionSteps !== undefined;
  const weighted = part === "steady" ? ticks * periods.weight : ticks;
  const whole = totals.rankTicks * threadsPerRank + steady * (periods.weight - 1);
  const fraction = Math.min(1, weighted / (part === "steady" && !isProduction ? steady : whole));
  const steadyName = periods.hasSteps ? "the steps" : steady < whole * 0.9 ? "the run after MPI_Init" : "the run";
  const what = isProduction ? "the production run" : part === "steady" ? steadyName : "the run";
  return {
    isSignificant: fraction >= minShareOf(run) * factor,
    share: `${formatPercent(fraction)} of ${ofThreads ? "the threads' time in " : what === "the steps" ? "the time in " : ""}${what}`,
    fields: { seconds: weighted / run.ticksPerSecond, ...(part !== "steady" && !isProduction && { part }) },
  };
}
