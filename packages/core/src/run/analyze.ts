import type { Host, Outputs } from "../contracts/host.js";
import type { Analysis, Run } from "../contracts/plugin.js";
import type { Finding, Result, Warning } from "../contracts/result.js";
import { InputError } from "../errors.js";
import { plural } from "../format.js";
import { lacksContext } from "./context.js";
import { checkedOptions } from "./options.js";

export interface AnalysisRequest {
  readonly runs: readonly Run[];
  /** As the analysis' schema takes them: numbers, or text with units. */
  readonly options?: object;
  /** Paths of tables, for an analysis that takes them. Without a run, `host` says where to read them. */
  readonly tables?: readonly string[];
  readonly host?: Host;
}

export function flagOf(option: string): string {
  return `--${option.replace(/[A-Z]/g, (letter) => `-${letter.toLowerCase()}`)}`;
}

export function outputsOf({ outputs }: Host): Outputs {
  const refuse = (path: string): Promise<void> =>
    Promise.reject(new InputError(`${path}: files cannot be written here.`));
  return outputs ?? { file: refuse, folder: refuse };
}

/** Checks options against a zod schema, and names the flag of the first that is wrong. */
export function parseOptions<Options>(schema: Analysis<Options>["options"], options: object): Options {
  const parsed = schema?.safeParse(options);
  if (!parsed || parsed.success) return (parsed?.data ?? {}) as Options;
  const [{ path, message }] = parsed.error.issues;
  throw new InputError(path.length > 0 ? `${flagOf(String(path[0]))}: ${message}` : message);
}

export function checkInputCount({ name, inputs }: Pick<Analysis, "name" | "inputs">, given: number): void {
  const { min, max } = inputs ?? { min: 1, max: 1 };
  if (given >= min && given <= max) return;
  const wanted =
    min === max ? plural(min, "input") : given < min ? `at least ${plural(min, "input")}` : `at most ${max}`;
  throw new InputError(`${name} takes ${wanted}, but was given ${given}. See "rankscope ${name} --help".`);
}

function rankFindings(findings: readonly Finding[]): Finding[] {
  return [...findings].sort(
    (a, b) => Number(a.part !== undefined) - Number(b.part !== undefined) || (b.seconds ?? 0) - (a.seconds ?? 0),
  );
}

function gatherWarnings(runs: readonly Run[], own: readonly Warning[]): Warning[] {
  const ofRuns = runs.flatMap((run) => {
    run.refuseRepairsIfStrict();
    return run.warnings.map((warning) =>
      runs.length > 1 ? { ...warning, message: `${run.path}: ${warning.message}` } : warning,
    );
  });
  return [...new Map([...ofRuns, ...own].map((warning) => [warning.message, warning])).values()];
}

/** Runs an analysis: checks its inputs and options, ranks its findings, and adds the runs' warnings. */
export async function analyze<Options>(analysis: Analysis<Options>, request: AnalysisRequest): Promise<Result> {
  const { runs, tables = [], host = runs[0]?.host } = request;
  checkInputCount(analysis, runs.length + tables.length);
  const options = checkedOptions(analysis.name, analysis.options, request.options ?? {});
  for (const run of runs) {
    run.provide(analysis.providers ?? []);
    if (analysis.requires === "trace" && !run.trace) {
      throw new InputError(
        `${run.path}: ${analysis.name} needs a trace, and this ${run.format} file holds only totals. Record one with ` +
          '"rankscope record -- mpirun …", or with Score-P and SCOREP_ENABLE_TRACING=true.',
      );
    }
    if (analysis.needsContext && lacksContext(run)) {
      throw new InputError(
        `${run.path}: this trace was cut from a run, and ${analysis.name} needs what lies outside it. Give the ` +
          "original run, narrowed by --from, --to, --ranks or --within.",
      );
    }
  }
  // With several runs, the analysis decides how many are in memory at once.
  if (runs.length === 1) runs[0].prefetch(analysis.needs ?? []);
  const context = { files: host.files, outputs: outputsOf(host), tables, plugins: runs[0]?.plugins ?? [] };
  const { isRanked, ...outcome } = await analysis.run(runs, options, context);
  // A finding names a cause and a gain.
  const findings = runs.some(lacksContext) ? undefined : outcome.findings;
  return {
    analysis: analysis.name,
    ...outcome,
    findings: isRanked ? findings : findings && rankFindings(findings),
    warnings: gatherWarnings(runs, outcome.warnings ?? []),
    charts: outcome.charts ?? [],
  };
}
