import { formatPercent, formatSeconds, InputError, type Outcome, plural, type Run, type Table } from "@rankscope/core";
import { minShareOf } from "@rankscope/core/internal";
import { breakdownCharts, breakdownTable, rankBreakdownTable, timeBreakdown } from "../breakdown.js";
import { balanceFindings } from "./balance.js";
import { callPathsTable } from "./call-paths.js";
import { extraTables } from "./extras.js";
import { regionsTable } from "./flat.js";
import { callPathFindings, relationsOf } from "./relations.js";
import { mpiFunctionsTable } from "./top.js";

export interface ProfileOptions {
  readonly ungroup?: boolean;
  readonly callers?: string;
  readonly callees?: string;
  readonly weak?: boolean;
}

/** Below this share of the run, it is not worth saying who calls an MPI function. */
const NOTABLE_FUNCTION_SHARE = 0.05;

async function profileOfOne(run: Run, options: ProfileOptions): Promise<Outcome> {
  const { ungroup = false } = options;
  const breakdown = await timeBreakdown(run);
  const { ranks, seconds, mpiFraction, mpiSeconds } = breakdown;
  const tables: Table[] = [
    await regionsTable(run, ungroup),
    { ...breakdownTable(breakdown), detail: seconds === 0 },
    { ...(await mpiFunctionsTable(run, 10)), detail: ungroup || (mpiSeconds === 0 && seconds > 0) },
    await callPathsTable(run),
    ...(await extraTables(run)),
    rankBreakdownTable(breakdown),
  ];
  const charts = breakdownCharts(breakdown);

  const relations = [];
  for (const direction of ["callers", "callees"] as const) {
    const name = options[direction];
    if (name !== undefined) relations.push(await relationsOf(run, direction, name));
  }
  if (relations.length > 0) {
    return {
      verdict: relations.map(({ verdict }) => verdict).join(" "),
      tables: [...relations.map(({ table }) => table), ...tables.map((table) => ({ ...table, detail: true }))],
      charts,
    };
  }

  const findings = [
    ...(run.trace ? [] : await balanceFindings(run)),
    ...(await callPathFindings(run, Math.max(NOTABLE_FUNCTION_SHARE, minShareOf(run)))),
  ];
  const spent = `${plural(ranks.length, "rank")} spent ${formatSeconds(seconds)} in all`;
  const hasMpi = run.definitions.regions.some(({ paradigm }) => paradigm === "mpi");
  return {
    verdict:
      seconds === 0
        ? "No time was measured, so only calls are shown."
        : hasMpi && mpiFraction !== null
          ? `${spent}, ${formatPercent(mpiFraction)} of it in MPI.`
          : `${spent}. No MPI calls were recorded.`,
    tables,
    // Having nothing to say about call paths is no clean bill of health.
    findings: findings.length > 0 ? findings : undefined,
    charts,
  };
}

export async function profileOf(runs: readonly Run[], options: ProfileOptions): Promise<Outcome> {
  if (runs.length === 1) return profileOfOne(runs[0], options);
  if (options.callers !== undefined || options.callees !== undefined) {
    throw new InputError("--callers and --callees are about one run. Give only one.");
  }
  return (await import("./series.js")).profileOfSeries(runs, options.weak ?? false);
}
