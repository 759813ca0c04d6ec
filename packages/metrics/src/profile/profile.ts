import { formatPercent, formatSeconds, type Outcome, plural, type Run } from "@rankscope/core";
import { breakdownCharts, breakdownTable, rankBreakdownTable, timeBreakdown } from "../breakdown.js";
import { callPathsTable } from "./call-paths.js";
import { regionsTable } from "./flat.js";
import { mpiFunctionsTable } from "./top.js";

export interface ProfileOptions {
  readonly ungroup?: boolean;
}

export async function profileOf(run: Run, { ungroup = false }: ProfileOptions): Promise<Outcome> {
  const breakdown = await timeBreakdown(run);
  const { ranks, seconds, mpiFraction } = breakdown;
  return {
    verdict:
      mpiFraction === null
        ? "This run measured no time, so only calls are shown."
        : `${plural(ranks.length, "rank")} spent ${formatSeconds(seconds)} in all, ${formatPercent(mpiFraction)} of it in MPI.`,
    tables: [
      breakdownTable(breakdown),
      await regionsTable(run, ungroup),
      { ...(await mpiFunctionsTable(run, 10)), detail: ungroup },
      await callPathsTable(run),
      rankBreakdownTable(breakdown),
    ],
    charts: breakdownCharts(breakdown),
  };
}
