import {
  type Chart,
  formatCount,
  formatSeconds,
  InputError,
  type Outcome,
  plural,
  type Table,
  table,
  type Warning,
} from "@rankscope/core";
import { formatSize } from "../fit/formula.js";
import type { Place, Point } from "../fit/terms.js";
import { designOf, farthest } from "./design.js";
import { findingsOf, type Limits, ladderOf, limitsOf } from "./findings.js";
import { beyondReach, doubtsOf, type Forecast, forecastOf, type Prediction } from "./forecast.js";
import type { ScaleOptions } from "./options.js";
import type { Inputs, Series } from "./series.js";

/** With many series, a kind of warning is given for the first few and counted for the rest. */
const WARNINGS_OF_A_KIND = 10;
const DRAWN_SERIES = 10;
const DRAWN_PARTS = 6;

function composition({ model, predict }: Forecast, place: Place): Record<string, number> {
  if (!model.parts) return {};
  const sums = { computationSeconds: 0, communicationSeconds: 0, waitingSeconds: 0 };
  const bend = predict(place).seconds / (model.at(place) || 1);
  for (const part of model.parts) {
    const waiting = part.waitingAt(place);
    sums[`${part.kind}Seconds`] += bend * (part.at(place) - waiting);
    sums.waitingSeconds += bend * waiting;
  }
  return sums;
}

const showsStartUp = ({ seconds, wallSeconds }: Prediction): boolean => wallSeconds > 1.01 * seconds;

function rowAt(forecast: Forecast, place: Place): Record<string, string | number | null> {
  const { wallInterval: _, ...cells } = forecast.predict(place);
  return { ...cells, series: forecast.series.name, size: forecast.design.sizeOf(place) };
}

function partTables(forecasts: readonly Forecast[], isSingle: boolean): Table[] {
  const rows = forecasts.flatMap(({ series, design, model }) => {
    const [now, then] = [design.points[design.points.length - 1], farthest(design.targets)];
    const total = model.at(then);
    return (model.parts ?? [])
      .map((part) => ({
        ...part,
        series: series.name,
        largestRunSeconds: part.at(now),
        seconds: part.at(then),
        share: part.at(then) / total,
        waitingSeconds: part.waitingAt(then),
      }))
      .sort((a, b) => b.seconds - a.seconds);
  });
  if (rows.length === 0) return [];
  const [first] = forecasts;
  const target = plural(farthest(first.design.targets).ranks, "rank");
  const columns = {
    series: { unit: "text", detail: isSingle },
    callPath: "callPath",
    kind: { unit: "text", detail: true },
    largestRunSeconds: { unit: "seconds", label: "Largest run" },
    seconds: { unit: "seconds", label: "Target" },
    share: "fraction",
    waitingSeconds: { unit: "seconds", detail: true },
    structure: { unit: "text", label: "Pattern" },
    formula: { unit: "text", wraps: true },
  } as const;
  const drawn = rows.filter(({ series }) => series === first.series.name).slice(0, DRAWN_PARTS);
  const lines = drawn.flatMap(({ callPath, at }) =>
    ladderOf(first).map((ranks) => ({
      part: callPath.slice(-2).join(" > "),
      ranks,
      seconds: at(first.design.placeAt(ranks)),
    })),
  );
  return [
    table("parts", `Parts of the run time at ${target}`, columns, rows, {
      note: "The parts add up to the run time. p is the rank count, n the size, and px and py the sides of a grid of ranks.",
    }),
    table("partCurves", "The largest parts", { part: "text", ranks: "count", seconds: "seconds" }, lines, {
      detail: true,
    }),
  ];
}

function tablesOf(
  forecasts: readonly Forecast[],
  limits: readonly Limits[],
  unknown: Record<string, string | number>[],
): Table[] {
  const isSingle = forecasts.length === 1 && unknown.every(({ series }) => series === forecasts[0].series.name);
  const hasParts = forecasts.some(({ model }) => model.parts);
  const where = {
    series: { unit: "text", detail: isSingle },
    ranks: "count",
    size: { unit: "number", detail: !forecasts.some(({ series }) => series.hasSizes) },
    seconds: "seconds",
  } as const;
  const interval = { ...where, lowSeconds: "seconds", highSeconds: "seconds" } as const;
  const hasStartUp = forecasts.some((one) => showsStartUp(one.predict(farthest(one.design.targets))));
  const wall = { wallSeconds: { unit: "seconds", label: "With start-up", detail: !hasStartUp } } as const;
  const shares = {
    computationSeconds: { unit: "seconds", label: "Compute" },
    communicationSeconds: { unit: "seconds", label: "Transfer" },
    waitingSeconds: "seconds",
  } as const;
  const predictions = forecasts.flatMap((one) =>
    one.design.targets.map((place) => ({ ...rowAt(one, place), ...composition(one, place) })),
  );
  const models = forecasts.map(({ series, design, model, heldOutError }, index) => ({
    series: series.name,
    points: design.points.length,
    heldOutError,
    fastestRanks: limits[index].fastest?.ranks,
    inefficientRanks: limits[index].inefficient?.ranks,
    formula: model.formula,
  }));
  const measured = forecasts.flatMap((one) => one.design.points.map((place) => rowAt(one, place)));
  const curves = forecasts
    .slice(0, DRAWN_SERIES)
    .flatMap((one) => ladderOf(one).map((ranks) => rowAt(one, one.design.placeAt(ranks))));
  return [
    table<string>(
      "predictions",
      "Predictions",
      { ...interval, ...wall, efficiency: "fraction", ...(hasParts ? shares : {}) },
      [...predictions, ...unknown],
      { topRows: 30 },
    ),
    table(
      "models",
      "Models",
      {
        series: where.series,
        points: "count",
        heldOutError: { unit: "fraction", label: "Held-out error" },
        fastestRanks: { unit: "count", label: "Fastest at" },
        inefficientRanks: { unit: "count", label: "Below 70% at" },
        formula: { unit: "text", detail: hasParts, wraps: true },
      },
      models,
      { note: "The held-out error is that on the largest run, of a model made without it." },
    ),
    ...partTables(forecasts, isSingle),
    table("measurements", "Measurements", { ...where, ...wall, efficiency: "fraction" }, measured, { detail: true }),
    table("curves", "Run time against ranks", interval, curves, { detail: true }),
  ];
}

function chartsOf(hasParts: boolean): Chart[] {
  const line = { kind: "line", x: "ranks", y: "seconds", log: "xy" } as const;
  const total: Chart = {
    ...line,
    name: "scaling",
    title: "Run time against ranks",
    table: "curves",
    series: "series",
    band: ["lowSeconds", "highSeconds"],
    points: { table: "measurements", x: "ranks", y: "seconds", label: "series" },
  };
  const parts: Chart = { ...line, name: "parts", title: "The largest parts", table: "partCurves", series: "part" };
  return hasParts ? [total, parts] : [total];
}

function verdictOf(forecast: Forecast, { fastest, last }: Limits): string {
  const target = farthest(forecast.design.targets);
  const prediction = forecast.predict(target);
  const { ranks, seconds, wallSeconds, wallInterval } = prediction;
  const size = forecast.design.sizeOf(target);
  const [time, low, high] = [wallSeconds, ...wallInterval].map(formatSeconds);
  const share = showsStartUp(prediction)
    ? ` Start-up and shutdown are ${formatSeconds(wallSeconds - seconds)} of that.`
    : "";
  const before = ladderOf(forecast).at(-2);
  const isFalling = before && last.wallSeconds < forecast.predict(forecast.design.placeAt(before)).wallSeconds;
  const trend = fastest
    ? ` It is fastest near ${plural(fastest.ranks, "rank")}.`
    : isFalling && !forecast.design.isWeak
      ? ` It still gets faster up to ${plural(last.ranks, "rank")}.`
      : "";
  return `At ${plural(ranks, "rank")}${size === null ? "" : ` and size ${formatSize(size)}`} the run will take ${time}, likely between ${low} and ${high}.${share}${trend}`;
}

function capped(warnings: readonly Warning[]): Warning[] {
  return [...new Set(warnings.map(({ code }) => code))].flatMap((code) => {
    const all = warnings.filter((warning) => warning.code === code);
    const more = {
      code,
      message: `${formatCount(all.length - WARNINGS_OF_A_KIND)} more series have the same problem.`,
    };
    return all.length > WARNINGS_OF_A_KIND + 1 ? [...all.slice(0, WARNINGS_OF_A_KIND), more] : all;
  });
}

/** Models each series, and predicts it where the options ask. */
export function scaleOutcome<P extends Point>(
  { series: all, warnings, leftOut, remark }: Inputs<P>,
  options: ScaleOptions,
): Outcome {
  const about = ({ name }: Series, text: string): string =>
    all.length > 1 ? `${name}: ${text}` : text[0].toUpperCase() + text.slice(1);
  const forecasts: Forecast[] = [];
  const open: { series: Series; code: string; targets: readonly Place[]; gap: string }[] = [];
  for (const series of all) {
    const design = designOf(series, options);
    if (design.gap) {
      open.push({ series, code: "few-points", targets: design.targets, gap: design.gap });
      continue;
    }
    const forecast = forecastOf(series, design);
    const beyond = beyondReach(forecast);
    if (beyond) open.push({ series, code: "far-extrapolation", ...beyond });
    const targets = design.targets.filter((target) => !beyond?.targets.includes(target));
    if (targets.length > 0) forecasts.push({ ...forecast, design: { ...design, targets } });
  }
  if (forecasts.length === 0) {
    const reasons = [leftOut?.message, about(open[0].series, open[0].gap)].filter(Boolean);
    throw new InputError(`Nothing can be predicted. ${reasons.join(" ")}`);
  }
  const limits = forecasts.map(limitsOf);
  const unknown = open.flatMap(({ series, targets }) => targets.map(({ ranks }) => ({ series: series.name, ranks })));
  return {
    verdict: [all.length === 1 && verdictOf(forecasts[0], limits[0]), remark].filter(Boolean).join(" ") || undefined,
    tables: tablesOf(forecasts, limits, unknown),
    charts: chartsOf(forecasts.some(({ model }) => model.parts?.length)),
    findings: forecasts.flatMap((forecast, index) =>
      findingsOf(forecast, limits[index]).map((finding) =>
        all.length > 1 ? { ...finding, title: about(forecast.series, finding.title) } : finding,
      ),
    ),
    warnings: [...(leftOut ? [leftOut] : []), ...warnings].concat(
      capped([
        ...open.map(({ series, code, gap }) => ({ code, message: about(series, gap) })),
        ...forecasts.flatMap((forecast) =>
          doubtsOf(forecast).map((doubt) => ({ ...doubt, message: about(forecast.series, doubt.message) })),
        ),
      ]),
    ),
  };
}
