import { type Finding, formatPercent, type Remedy } from "@rankscope/core";
import { minShareOf } from "@rankscope/core/internal";
import type { Cause } from "../causes/causes.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import type { Part } from "../causes/periods.js";

/** A loss that no rank or region stands out for is partly noise, so it must be this much larger to be a finding. */
export const DIFFUSE_FACTOR = 2.5;

/** A finding before its remedy has been tried. */
export interface Suspect {
  readonly finding: Finding;
  /** The delay costs that it explains. */
  readonly causes: readonly Cause[];
  /** No rank stands out for it, so a disturbed machine would look the same. */
  readonly isDiffuse?: boolean;
  /** The late ranks' time in the work over the mean, where the totals show it. */
  readonly slowdown?: number;
  /** What the ranks' totals allow the remedy to gain. */
  readonly maxGainSeconds?: number;
  /** Waiting that a replay takes for the cost of calls, and that the remedy removes as well. */
  readonly hiddenSeconds?: number;
  /** For a remedy that gains nothing alone: a wider one, and the advice that says so. */
  readonly wider?: () => { readonly remedy: Remedy; readonly advice: string } | undefined;
}

/** What some ticks, summed over ranks, mean for the run. */
export interface Stake {
  readonly isSignificant: boolean;
  /** "31% of the run" */
  readonly share: string;
  readonly fields: Pick<Finding, "seconds" | "part">;
}

export const ticksOf = (causes: readonly Cause[]): number => causes.reduce((sum, { ticks }) => sum + ticks, 0);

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
  const selection = scope.window ? "the selected time" : "the time after start-up";
  const steadyName = periods.hasSteps ? "the time in the steps" : selection;
  const what = isProduction ? "the production run" : part === "steady" ? steadyName : "the whole run";
  return {
    isSignificant: fraction >= minShareOf(run) * factor,
    share: `${formatPercent(fraction)} of ${what}${ofThreads ? ", over all threads" : ""}`,
    fields: { seconds: weighted / run.ticksPerSecond, ...(part !== "steady" && !isProduction && { part }) },
  };
}

/** The part of the run that a finding about some loss is about: the steady one if the loss matters there, or else the one with most of it. */
export function mainPart(diagnosis: Diagnosis, ticksIn: (part: Part) => number): Part {
  const edge = ticksIn("shutdown") > ticksIn("start-up") ? "shutdown" : "start-up";
  return ticksIn("steady") >= ticksIn(edge) || stakeOf(diagnosis, ticksIn("steady")).isSignificant ? "steady" : edge;
}

/** Those of some causes that lie in their `mainPart`. */
export function inMainPart(diagnosis: Diagnosis, all: readonly Cause[]): { part: Part; causes: Cause[] } {
  const causesIn = (part: Part): Cause[] => all.filter((cause) => cause.part === part);
  const part = mainPart(diagnosis, (one) => ticksOf(causesIn(one)));
  return { part, causes: causesIn(part) };
}
