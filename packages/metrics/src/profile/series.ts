import {
  type Chart,
  type Finding,
  formatPercent,
  formatSeconds,
  InputError,
  type Outcome,
  plural,
  type Run,
  type Table,
  table,
} from "@rankscope/core";
import { OUTSIDE, shortName } from "@rankscope/core/internal";
import { type ColumnTable, table as columnTable, from, op } from "arquero";
import { type TimeBreakdown, timeBreakdown } from "../breakdown.js";
import { counterScaling, type UsefulWork, usefulWork } from "../hardware/scaling.js";
import { wallSeconds } from "../run-time.js";
import { difference, mean } from "../statistics.js";
import { TIME_CLASSES } from "../time-classes.js";
import { loadBalanceOf } from "./balance.js";
import { totalsByOwner } from "./top.js";

/** POP's guideline for an acceptable efficiency. */
const GOOD_EFFICIENCY = 0.8;

interface Point {
  readonly run: Run;
  readonly ranks: number;
  readonly seconds: number;
  readonly breakdown: TimeBreakdown;
  readonly work: UsefulWork;
  /** A mean rank's exclusive seconds. Two regions may have one name. */
  readonly regions: readonly { region: string; seconds: number }[];
}

async function measure(run: Run): Promise<Point> {
  const [breakdown, seconds, totals] = await Promise.all([
    timeBreakdown(run),
    wallSeconds(run),
    totalsByOwner(run, () => true),
  ]);
  if (!(seconds > 0))
    throw new InputError(`${run.path}: no time was measured in it, so it cannot be scaled. Leave it out.`);
  const regions = totals.keys.map((key) => ({
    region: run.definitions.regions[key]?.name ?? OUTSIDE,
    seconds: totals.exclusive[key] / breakdown.ranks.length,
  }));
  const work = await usefulWork(run);
  // A rank whose file is missing still took part in the run.
  return { run, ranks: run.selection.ranks?.length ?? run.definitions.ranks, seconds, breakdown, regions, work };
}

/** The mean of some value over the runs at each rank count, in rising order. */
function meanByRanks(points: readonly Point[], value: (point: Point) => number): Map<number, number> {
  const rows = from(points.map((point) => ({ ranks: point.ranks, value: value(point) })))
    .groupby("ranks")
    .rollup({ value: op.mean("value") })
    .objects() as { ranks: number; value?: number }[];
  return new Map(rows.map(({ ranks, value = Number.NaN }) => [ranks, value]));
}

class Series {
  readonly base: Point;
  readonly times: ReadonlyMap<number, number>;

  constructor(
    readonly points: readonly Point[],
    readonly isWeak: boolean,
  ) {
    [this.base] = points;
    this.times = meanByRanks(points, ({ seconds }) => seconds);
  }

  /** The repeats at one rank count. */
  at(ranks: number): Point[] {
    return this.points.filter((point) => point.ranks === ranks);
  }

  /** How much more work a run of this size does than the base. */
  work(ranks: number): number {
    return this.isWeak ? ranks / this.base.ranks : 1;
  }

  speedup(ranks: number, seconds: number): number {
    return (this.work(ranks) * (this.times.get(this.base.ranks) ?? Number.NaN)) / seconds;
  }

  efficiency(ranks: number, seconds: number): number {
    return (this.speedup(ranks, seconds) * this.base.ranks) / ranks;
  }
}

function runsTables(series: Series): Table[] {
  const useful = ({ breakdown, ranks }: Point): number =>
    ((breakdown.seconds - breakdown.mpiSeconds) * ranks) / breakdown.ranks.length;
  const rows = series.points.map((point) => {
    const { run, ranks, seconds, breakdown } = point;
    return {
      run: run.path,
      ranks,
      seconds,
      speedup: series.speedup(ranks, seconds),
      idealSpeedup: ranks / series.base.ranks,
      efficiency: series.efficiency(ranks, seconds),
      mpiFraction: breakdown.mpiFraction,
      loadBalance: loadBalanceOf(breakdown),
      computationScaling: (mean(series.at(series.base.ranks).map(useful)) * series.work(ranks)) / useful(point),
      ...counterScaling(series.base.work, point.work, series.isWeak),
    };
  });
  const factors = {
    instructionScaling: { unit: "fraction", label: "Instructions" },
    ipcScaling: { unit: "fraction", label: "IPC" },
    frequencyScaling: { unit: "fraction", label: "Frequency" },
  } as const;
  const runs = table(
    "runs",
    `${series.isWeak ? "Weak" : "Strong"} scaling`,
    {
      run: { unit: "text", detail: series.times.size === rows.length },
      ranks: "count",
      seconds: { unit: "seconds", label: "Time" },
      speedup: { unit: "ratio", label: "Speed-up" },
      idealSpeedup: { unit: "ratio", label: "Ideal", detail: true },
      efficiency: "fraction",
      mpiFraction: { unit: "fraction", label: "MPI share" },
      loadBalance: "fraction",
      computationScaling: "fraction",
      instructionScaling: { ...factors.instructionScaling, detail: true },
      ipcScaling: { ...factors.ipcScaling, detail: true },
      frequencyScaling: { ...factors.frequencyScaling, detail: true },
    },
    rows,
    { topRows: rows.length, note: series.isWeak ? undefined : "If the problem grows with the ranks, add --weak." },
  );
  if (rows.every((row) => row.instructionScaling === null && row.frequencyScaling === null)) return [runs];
  // Text has no room for the factors in the first table.
  const columns = {
    ranks: "count",
    computationScaling: { unit: "fraction", label: "Computation" },
    ...factors,
  } as const;
  return [runs, table("computation", "Computation scaling and its factors", columns, rows, { topRows: rows.length })];
}

function breakdownTable({ points, times }: Series): Table {
  const atEachCount = (value: (point: Point) => number): number[] => [...meanByRanks(points, value).values()];
  const classes = TIME_CLASSES.flatMap(({ name, label }, index) => {
    const values = atEachCount(({ breakdown }) => breakdown.classes[index].seconds / breakdown.ranks.length);
    const shares = atEachCount(({ breakdown }) => breakdown.classes[index].seconds / breakdown.seconds);
    const detail = shares.every((share) => share < 0.01);
    return values.some((value) => value > 0)
      ? [
          {
            name: `${name}Seconds`,
            label: label.replace("start-up and shutdown", "start/end"),
            unit: "seconds" as const,
            detail,
            values,
          },
        ]
      : [];
  });
  return {
    name: "breakdown",
    title: "Mean time of a rank",
    topRows: times.size,
    columns: [{ name: "ranks", unit: "count", values: [...times.keys()] }, ...classes],
  };
}

/** Each region's time on a mean rank of a mean run among these. */
function byRegion(points: readonly Point[], name: string): ColumnTable {
  const rows = points.flatMap(({ regions }) => regions);
  return columnTable({ region: rows.map((row) => row.region), seconds: rows.map((row) => row.seconds / points.length) })
    .groupby("region")
    .rollup({ [name]: op.sum("seconds") });
}

/** `lostSeconds` is a region's time on a rank beyond what perfect scaling from the base would give. */
function regionRows(
  series: Series,
  { ranks, run }: Point,
  points: readonly Point[],
): { region: string; run: string; ranks: number; meanSeconds: number; lostSeconds: number }[] {
  const perfect = (series.base.ranks / ranks) * series.work(ranks);
  const rows = byRegion(points, "meanSeconds")
    .join_left(byRegion(series.at(series.base.ranks), "baseSeconds"), "region")
    .objects() as { region: string; meanSeconds: number; baseSeconds?: number }[];
  return rows
    .map(({ region, meanSeconds, baseSeconds = 0 }) => ({
      region,
      run: run.path,
      ranks,
      meanSeconds,
      lostSeconds: difference(perfect * baseSeconds, meanSeconds),
    }))
    .sort((a, b) => b.lostSeconds - a.lostSeconds);
}

function scalingFindings(series: Series): Finding[] {
  const largest = series.points[series.points.length - 1];
  const seconds = series.times.get(largest.ranks) ?? 0;
  const efficiency = series.efficiency(largest.ranks, seconds);
  if (!(efficiency < GOOD_EFFICIENCY)) return [];
  const lost = seconds * (1 - efficiency);
  const worst = regionRows(series, largest, series.at(largest.ranks))
    .slice(0, 3)
    .filter(({ lostSeconds }) => lostSeconds >= lost / 20);
  const efficient =
    [...series.times].filter(([ranks, time]) => series.efficiency(ranks, time) >= GOOD_EFFICIENCY).at(-1)?.[0] ??
    series.base.ranks;
  const blame = worst[0] && ` ${shortName(worst[0].region)} has the largest part of the loss.`;
  return [
    {
      id: "scaling-loss",
      title: `On ${plural(largest.ranks, "rank")}, efficiency is ${formatPercent(efficiency)}: the run takes ${formatSeconds(lost)} longer than perfect scaling from ${series.base.ranks} would give.${blame ?? ""}`,
      advice: `The largest run with ${formatPercent(GOOD_EFFICIENCY)} efficiency has ${plural(efficient, "rank")}. To go further, diagnose a trace of the largest run.`,
      seconds: lost * largest.ranks,
      callPath: worst[0] && [worst[0].region],
      evidence: worst.map(
        ({ region, lostSeconds }) => `${shortName(region)} loses ${formatSeconds(lostSeconds)} a rank`,
      ),
    },
  ];
}

function verdictOf(series: Series): string {
  const { base, times } = series;
  if (times.size === 1)
    return `All runs have ${plural(base.ranks, "rank")}, so they show no scaling. "rankscope compare" tells how they differ.`;
  const [ranks, seconds] = [...times][times.size - 1];
  const [fastest] = [...times].reduce((best, entry) => (entry[1] < best[1] ? entry : best));
  const change = series.isWeak
    ? `the time goes from ${formatSeconds(times.get(base.ranks) ?? 0)} to ${formatSeconds(seconds)}`
    : `the speed-up is ${series.speedup(ranks, seconds).toPrecision(3)}`;
  const limit =
    !series.isWeak && fastest < ranks ? ` The run is fastest on ${plural(fastest, "rank")}, and slower on more.` : "";
  return `From ${base.ranks} to ${plural(ranks, "rank")} ${change}, an efficiency of ${formatPercent(series.efficiency(ranks, seconds))}.${limit}`;
}

/** The breakdown against rank count. The runs with the fewest ranks are the base. */
export async function profileOfSeries(runs: readonly Run[], isWeak: boolean): Promise<Outcome> {
  const points: Point[] = [];
  for (const run of runs) points.push(await measure(run));
  const series = new Series(
    points.sort((a, b) => a.ranks - b.ranks),
    isWeak,
  );
  const breakdown = breakdownTable(series);
  const regions = table(
    "regions",
    "Regions that scale worst",
    {
      region: "text",
      run: { unit: "text", detail: true },
      ranks: "count",
      meanSeconds: { unit: "seconds", label: "Mean/rank" },
      lostSeconds: { unit: "seconds", label: "Beyond perfect scaling" },
    },
    points.toReversed().flatMap((point) => regionRows(series, point, [point])),
    { topRows: 5, detail: series.times.size === 1 },
  );
  const values = breakdown.columns.slice(1).map(({ name }) => name);
  const charts: Chart[] = [
    { kind: "bar", name: "breakdown", title: "Time against rank count", table: "breakdown", category: "ranks", values },
    {
      kind: "line",
      name: "speedup",
      title: "Speed-up",
      table: "runs",
      x: "ranks",
      y: "speedup",
      ideal: "idealSpeedup",
      log: "xy",
    },
    { kind: "line", name: "efficiency", title: "Efficiency", table: "runs", x: "ranks", y: "efficiency", log: "x" },
  ];
  return {
    verdict: verdictOf(series),
    tables: [...runsTables(series), breakdown, regions],
    findings: series.times.size > 1 ? scalingFindings(series) : undefined,
    charts,
  };
}
