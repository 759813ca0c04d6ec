import { type AnalysisContext, InputError, type Outcome, type Run } from "@rankscope/core";
import { flagOf } from "@rankscope/core/internal";
import { networkFlags } from "../runs/networks.js";
import { seriesOfRuns } from "../runs/series.js";
import type { ScaleOptions } from "./options.js";
import { scaleOutcome } from "./outcome.js";

export async function runScale(
  runs: readonly Run[],
  options: ScaleOptions,
  { files, tables }: AnalysisContext,
): Promise<Outcome> {
  if (tables.length === 0) return scaleOutcome(await seriesOfRuns(runs, options, files), options);
  if (runs.length > 0) throw new InputError(`${tables[0]}: not a trace or profile. Give either runs or tables.`);
  if (options.sizes) throw new InputError("--sizes is for runs. In a table, add a column named size.");
  const [flag] = Object.keys(networkFlags(options));
  if (flag)
    throw new InputError(`${flagOf(flag)} needs traces or profiles, since a table does not show communication.`);
  const { seriesOfTables } = await import("../table/series.js");
  return scaleOutcome(await seriesOfTables(files, tables, options.metric), options);
}
