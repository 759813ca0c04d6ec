import { type AnalysisContext, InputError, type Outcome, type Run } from "@rankscope/core";
import type { ScaleOptions } from "./options.js";
import { scaleOutcome } from "./outcome.js";

export async function runScale(
  runs: readonly Run[],
  options: ScaleOptions,
  context: AnalysisContext,
): Promise<Outcome> {
  if (runs.length > 0) throw new InputError("scale takes a table of ranks and seconds.");
  if (options.sizes) throw new InputError("--sizes is for runs. In a table, add a column named size.");
  const { seriesOfTables } = await import("../table/series.js");
  const { series, warnings } = await seriesOfTables(context.files, context.tables, options.metric);
  const outcome = scaleOutcome(series, options);
  return { ...outcome, warnings: [...warnings, ...(outcome.warnings ?? [])] };
}
