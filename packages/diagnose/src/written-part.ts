import type { Outcome, Run } from "@rankscope/core";
import {
  breakdownCharts,
  breakdownTable,
  hotspotsTable,
  mpiFunctionsTable,
  rankBreakdownTable,
  timeBreakdown,
} from "@rankscope/metrics/internal";
import { runOverview } from "./overview.js";

const TOP_ROWS = 5;

/** The summary of a trace that was cut from its context: where the time went, but no account of why it was lost. */
export async function summaryOfPart(run: Run): Promise<Outcome> {
  const breakdown = await timeBreakdown(run);
  const { verdict, table } = await runOverview(run, breakdown);
  return {
    verdict: `${verdict} This is a part of a run, and only the original can be diagnosed.`,
    tables: [
      table,
      breakdownTable(breakdown),
      await hotspotsTable(run, TOP_ROWS),
      await mpiFunctionsTable(run, TOP_ROWS),
      rankBreakdownTable(breakdown),
    ],
    charts: breakdownCharts(breakdown),
  };
}
