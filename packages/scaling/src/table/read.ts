import { type Files, InputError, plural, type Warning } from "@rankscope/core";
import { formatList } from "@rankscope/core/internal";
import { parseTable, readText } from "@rankscope/core/tables";
import type { Point } from "../fit/terms.js";
import { MAX_RANKS } from "../scale/options.js";
import { type Experiment, parseExtraP } from "./extra-p.js";

/** One measured time. `series` is empty where the table names none. */
export interface Row extends Point {
  readonly series: string;
}

export interface Measurements {
  readonly rows: readonly Row[];
  readonly hasSizes: boolean;
  readonly warnings: readonly Warning[];
}

const RANKS = ["rank", "processes", "procs", "nprocs", "nranks", "np", "p", "mpi ranks", "tasks", "ntasks", "cores"];
const TIMES = ["time", "runtime", "elapsed", "elapsed time", "walltime", "wallclock", "duration"];
const UNITS = ["", " s", " sec", " seconds", " ms", " us", " min"];
const COLUMNS = {
  ranks: RANKS,
  seconds: ["secs", ...TIMES.flatMap((name) => UNITS.map((unit) => name + unit))],
  series: [],
  size: ["problem size"],
};

function faultOf({ ranks, size, value }: Point): string | undefined {
  if (!Number.isInteger(ranks) || ranks < 1 || ranks > MAX_RANKS) return `${ranks} is no rank count.`;
  if (!(size > 0 && size < 1e30)) return `a size of ${size} cannot be modelled. Sizes must be above zero.`;
  return value >= 0 && value < 1e30 ? undefined : `a time of ${value} is not possible. Correct or remove it.`;
}

function fromCsv(text: string, path: string): Measurements {
  const table = parseTable(text, path, { columns: COLUMNS, required: ["ranks", "seconds"] });
  const [ranks, seconds, sizes] = [table.counts("ranks"), table.seconds("seconds"), table.numbers("size")];
  const hasSizes = sizes.some((size) => size !== null);
  const names = table.text("series");
  const isNamed = names.some((name) => name !== null);
  const rows = names.flatMap((series, index) => {
    const [count, value, size] = [ranks[index], seconds[index], hasSizes ? sizes[index] : 1];
    if (value === null) return [];
    const lacking = (what: string): InputError =>
      table.error(index, `the ${what} is missing. Fill it in on every row.`);
    if (count === null || size === null) throw lacking(count === null ? "rank count" : "size");
    if (isNamed && series === null) throw lacking("series");
    const row = { series: series ?? "", ranks: count, size, value };
    const fault = faultOf(row);
    if (fault) throw table.error(index, fault);
    return [row];
  });
  const skipped = table.rowCount - rows.length;
  const message = `${path}: ${plural(skipped, "row")} without a time ${skipped === 1 ? "is" : "are"} left out.`;
  return { rows, hasSizes, warnings: skipped > 0 ? [{ code: "missing-times", message }] : [] };
}

function chooseMetric(metrics: readonly string[], wanted: string | undefined, path: string): string {
  const isTime = (name: string): boolean => /^(|(run|wall)?[ _-]?time|seconds|elapsed)$/i.test(name);
  const found =
    wanted === undefined
      ? (metrics.find(isTime) ?? (metrics.length === 1 ? metrics[0] : undefined))
      : metrics.find((name) => name.toLowerCase() === wanted.toLowerCase());
  if (found !== undefined) return found;
  const listed = formatList(metrics.slice(0, 20).map((name) => `"${name}"`));
  throw new InputError(`${path}: name the metric that holds the time with --metric. It has ${listed}.`);
}

function fromExperiment({ parameters, entries }: Experiment, path: string, wanted?: string): Measurements {
  if (entries.length === 0) return { rows: [], hasSizes: false, warnings: [] };
  const metric = chooseMetric([...new Set(entries.map((entry) => entry.metric))], wanted, path);
  const named = parameters.findIndex((name) => ["ranks", ...RANKS].includes(name.toLowerCase()));
  const ranksAt = Math.max(0, named);
  const [sizeAt, ...others] = [...parameters.keys()].filter(
    (index) => index !== ranksAt && entries.some(({ point }) => point[index] !== entries[0].point[index]),
  );
  const rows = entries.flatMap(({ callPath, metric: own, point, values }) => {
    if (own !== metric) return [];
    if (point.length !== parameters.length || !point.every(Number.isFinite)) {
      throw new InputError(`${path}: a point of "${callPath}" lacks a value for one of ${formatList(parameters)}.`);
    }
    const series = [callPath, ...others.map((index) => `${parameters[index]}=${point[index]}`)].join(" ").trim();
    return values.map((value) => {
      const row = { series, ranks: point[ranksAt], size: point[sizeAt] ?? 1, value };
      const fault = faultOf(row);
      if (fault) throw new InputError(`${path}: in "${callPath}" at (${point.join(" ")}), ${fault}`);
      return row;
    });
  });
  const guesses = [
    ...(named < 0 ? [`the parameter "${parameters[0]}" is taken as the rank count`] : []),
    ...(wanted === undefined && !/^$|time|seconds|elapsed/i.test(metric) ? [`"${metric}" is taken as seconds`] : []),
  ];
  const warnings = guesses.map((guess) => ({ code: "assumed-meaning", message: `${path}: ${guess}.` }));
  return { rows, hasSizes: sizeAt !== undefined, warnings };
}

/** Reads a table of times, or one of Extra-P's input formats. */
export async function readMeasurements(files: Files, path: string, metric?: string): Promise<Measurements> {
  const text = await readText(files, path);
  const experiment = parseExtraP(text, path);
  const measurements = experiment ? fromExperiment(experiment, path, metric) : fromCsv(text, path);
  if (measurements.rows.length === 0) throw new InputError(`${path}: it holds no measured time.`);
  return measurements;
}
