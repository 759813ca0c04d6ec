import {
  type AnalysisContext,
  formatPercent,
  formatSeconds,
  InputError,
  type Outcome,
  type Run,
  table,
  type Warning,
} from "@rankscope/core";
import { wallSeconds } from "../run-time.js";
import { difference } from "../statistics.js";
import { type ShortFunctionOptions, shortFunctionsOf } from "./short-functions.js";
import type { Timing } from "./timings.js";

function overheadOfTimings([base, ...others]: readonly Timing[], warnings: Warning[] = []): Outcome {
  const rows = [base, ...others].map((timing) => ({
    ...timing,
    overhead: difference(base.seconds, timing.seconds) / base.seconds,
  }));
  const [least, most] = [Math.min, Math.max].map((pick) =>
    rows.slice(1).reduce((best, { overhead }) => pick(best, overhead), rows[1].overhead),
  );
  const range =
    least === most ? formatPercent(most, 1) : `between ${formatPercent(least, 1)} and ${formatPercent(most, 1)}`;
  return {
    verdict:
      `Against ${base.run} (${formatSeconds(base.seconds)}), the overhead is ${range}.` +
      (least < 0 ? " A negative overhead means that runs vary by more than the measurement costs." : ""),
    tables: [
      table("runs", "Measurement overhead", { run: "text", seconds: "seconds", overhead: "fraction" }, rows, {
        topRows: 50,
      }),
    ],
    charts: [
      {
        kind: "bar",
        name: "overhead",
        title: "Measurement overhead",
        table: "runs",
        category: "run",
        values: ["overhead"],
      },
    ],
    warnings,
  };
}

export async function overheadOf(
  runs: readonly Run[],
  options: ShortFunctionOptions,
  { files, outputs, tables }: AnalysisContext,
): Promise<Outcome> {
  if (tables.length > 0 && tables.length + runs.length > 1) {
    throw new InputError(`${tables[0]}: not a trace or profile. Give either runs, or one table of labels and seconds.`);
  }
  if (runs.length === 1) return shortFunctionsOf(runs[0], options, outputs);
  if (options.filter !== undefined)
    throw new InputError("--filter is written from one trace or profile. Give only that run.");
  if (runs.length === 0) return overheadOfTimings(await (await import("./timings.js")).readTimings(files, tables[0]));

  const timings: Timing[] = [];
  for (const run of runs) timings.push({ run: run.path, seconds: await wallSeconds(run) });
  if (!(timings[0].seconds > 0)) throw new InputError(`${runs[0].path}: the baseline takes no time.`);
  const [{ path, definitions }] = runs;
  const warnings = runs
    .filter((run) => run.definitions.ranks !== definitions.ranks)
    .map((run) => ({
      code: "different-ranks",
      message: `${run.path} has ${run.definitions.ranks} ranks and ${path} has ${definitions.ranks}, so their difference is not only overhead.`,
    }));
  return overheadOfTimings(timings, warnings);
}
