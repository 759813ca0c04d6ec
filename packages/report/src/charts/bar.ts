import * as Plot from "@observablehq/plot";
import { type BarChart, formatCount, rowCount, type Table, type TableColumn } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { columnHeading, formatCell } from "../text/cells.js";
import { type ChartContext, columnOf, extent, inOrder, labelOf, linearAxis, numberAt, tableOf } from "./columns.js";
import { clipText, type Drawing, type Swatch, textWidth } from "./frame.js";
import { COLOURS, MAX_SERIES } from "./palette.js";
import { plot } from "./plot.js";

const MIN_BARS = 5;
const MAX_BARS = 16;
const MAX_BINS = 32;
const INVISIBLE_SHARE = 0.002;
const MAX_RANK_BARS = 128;

interface Bars {
  readonly category: TableColumn;
  readonly quantity: TableColumn;
  readonly series: readonly string[];
  /** In the order of the table: a row that has the category, and each series' value. */
  readonly bars: readonly { readonly row: number; readonly values: number[] }[];
}

function gatherBars(table: Table, chart: BarChart): Bars {
  const category = columnOf(table, chart.category);
  const columns = chart.values.map((name) => columnOf(table, name));
  const by = chart.series === undefined ? undefined : columnOf(table, chart.series);
  const seriesAt = (row: number, column: TableColumn): string =>
    by ? labelOf(by.values[row], by) + (columns.length > 1 ? `, ${columnHeading(column)}` : "") : columnHeading(column);
  const eachValue = (visit: (row: number, series: string, value: number) => void): void => {
    for (let row = 0; row < rowCount(table); row++) {
      for (const column of columns) {
        if (!Number.isNaN(numberAt(column, row))) visit(row, seriesAt(row, column), numberAt(column, row));
      }
    }
  };

  const totals = new Map<string, number>();
  eachValue((_, name, value) => totals.set(name, (totals.get(name) ?? 0) + Math.abs(value)));
  const largest = [...totals].filter(([, total]) => total > 0 || totals.size === 1).sort((a, b) => b[1] - a[1]);
  const hasRest = largest.length > MAX_SERIES;
  const kept = new Set(largest.slice(0, hasRest ? MAX_SERIES - 1 : MAX_SERIES).map(([name]) => name));
  const series = [...inOrder([...totals.keys()].filter((name) => kept.has(name))), ...(hasRest ? ["Other"] : [])];

  const bars = new Map<unknown, Bars["bars"][number]>();
  eachValue((row, name, value) => {
    const cell = category.values[row];
    const key = Array.isArray(cell) ? JSON.stringify(cell) : cell;
    const bar = bars.get(key) ?? { row, values: series.map(() => 0) };
    bars.set(key, bar);
    if (series.length > 0) bar.values[kept.has(name) ? series.indexOf(name) : series.length - 1] += value;
  });
  const quantity = columns.length === 1 ? columns[0] : { ...columns[0], label: QUANTITIES[columns[0].unit] ?? "Value" };
  return { category, quantity, series, bars: [...bars.values()] };
}

const QUANTITIES: Readonly<Record<string, string>> = { seconds: "Time", bytes: "Size", fraction: "Share" };

function legendOf({ series }: Bars, colours: readonly string[]): Swatch[] {
  return series.length > 1 ? series.map((name, index) => ({ name, colour: colours[index] })) : [];
}

/** Upright bars along an axis of ranks. Many ranks are merged, and a mark keeps the largest of them in sight. */
function rankBars(data: Bars, { palette, width }: ChartContext): Drawing {
  const { category, quantity, series, bars } = data;
  const [first, last] = extent(bars.map(({ row }) => numberAt(category, row)));
  const size = 2 ** Math.max(0, Math.ceil(Math.log2((last - first + 1) / MAX_RANK_BARS)));
  const bins = new Map<number, { count: number; values: number[]; most: number }>();
  for (const { row, values } of bars) {
    const start = first + Math.floor((numberAt(category, row) - first) / size) * size;
    const bin = bins.get(start) ?? { count: 0, values: series.map(() => 0), most: Number.NEGATIVE_INFINITY };
    bins.set(start, bin);
    bin.count++;
    bin.most = Math.max(bin.most, sum(values));
    for (const [index, value] of values.entries()) bin.values[index] += value;
  }
  const colours = palette.series(series);
  const axis = linearAxis(
    columnHeading(quantity),
    quantity.unit,
    extent([...bins.values()].map(({ most }) => most))[1],
  );
  const gap = (last - first) / size < 48 ? 0.1 : 0;
  const span = (start: number): { x1: number; x2: number } => ({
    x1: start - 0.5 + gap * size,
    x2: Math.min(start + size, last + 1) - 0.5 - gap * size,
  });
  const pieces = [...bins].flatMap(([start, { count, values }]) =>
    values.map((value, index) => ({
      ...span(start),
      y: value / count / axis.size,
      fill: colours[index],
      title: `${columnHeading(category)} ${start}${size > 1 ? `-${Math.min(last, start + size - 1)}` : ""}, ${series[index]}: ${formatCell(value / count, quantity.unit)}`,
    })),
  );
  const peaks = size > 1 ? [...bins].map(([start, { most }]) => ({ ...span(start), y: most / axis.size })) : [];
  const height = 230;
  const body = plot({
    width,
    height,
    marginLeft: 52,
    marginTop: 26,
    marginBottom: 38,
    x: {
      ...linearAxis(columnHeading(category), "rank", last).options,
      domain: [first - 0.5, last + 0.5],
      ticks: last - first < 17 ? [...bins.keys()] : width / 90,
      labelAnchor: "center",
    },
    y: { ...axis.options, grid: true, nice: true, zero: true, ticks: 5 },
    color: { type: "identity" },
    marks: [
      Plot.rectY(
        pieces.filter(({ y }) => y !== 0),
        { x1: "x1", x2: "x2", y: "y", fill: "fill", title: "title", shapeRendering: "crispEdges" },
      ),
      Plot.ruleY(peaks, { x1: "x1", x2: "x2", y: "y", strokeWidth: 1.5 }),
      Plot.ruleY([0], { strokeOpacity: 0.5 }),
    ],
  });
  const note = size > 1 ? `A bar is the mean of ${formatCount(size)} ranks, and its line their largest.` : undefined;
  return { body, height, note, legend: legendOf(data, colours) };
}

/** The first bars, without those at the end that would be too short to see. A histogram's last bins always matter. */
function visibleBars({ bars }: Bars): Bars["bars"] {
  const lengthOf = ({ values }: Bars["bars"][number]): number => sum(values.map(Math.abs));
  const isRanking = bars.length > MAX_BINS || bars.every((bar) => lengthOf(bar) <= lengthOf(bars[0]));
  if (!isRanking) return bars;
  const first = bars.slice(0, MAX_BARS);
  const lengths = first.map(lengthOf);
  const least = extent(lengths)[1] * INVISIBLE_SHARE;
  const upToLast = (limit: number): number => lengths.findLastIndex((length) => length > limit) + 1;
  return first.slice(0, Math.max(Math.min(MIN_BARS, upToLast(0)), upToLast(least), 1));
}

/** A call path that is too long loses its callers first, and a file's path its folders. */
function fittedLabel(label: string, pixels: number): string {
  const line = label.replaceAll("\n", " ");
  return clipText(textWidth(line) > pixels ? line.replace(/^.* > |^\S*\/(?=\S+$)/, "") : line, pixels);
}

function namedBars(data: Bars, { palette, width }: ChartContext): Drawing {
  const { category, quantity, series } = data;
  const bars = visibleBars(data);
  const cells = bars.map(({ row }) => category.values[row]);
  const labels = cells.map((cell) =>
    category.unit === "count" ? `${columnHeading(category)}: ${labelOf(cell, category)}` : labelOf(cell, category),
  );
  const colours = palette.series(series);
  // Where a bar is a region or a class of time, it has that one's colour.
  const names = cells.map((cell) => String(Array.isArray(cell) ? cell.at(-1) : cell));
  const areNamed = names.some((name) => palette.knows(name) || /^mpi[ _]/i.test(name));
  const distinct = series.length === 1 && areNamed ? palette.series(names) : undefined;
  const ownColours = distinct?.map((colour, bar) => (palette.knows(names[bar]) ? palette.region(names[bar]) : colour));
  const ends = bars.map(({ values }) => sum(values.filter((value) => value > 0)));
  const axis = linearAxis(
    columnHeading(quantity),
    quantity.unit,
    extent(bars.map(({ values }) => Math.abs(sum(values))))[1],
  );
  const pieces = bars.flatMap(({ values }, bar) =>
    values.map((value, index) => ({
      bar,
      x: value / axis.size,
      fill: ownColours?.[bar] ?? (series.length > 1 ? colours[index] : COLOURS.computation),
      title: `${formatCell(cells[bar], category.unit)}\n${series[index]}: ${formatCell(value, quantity.unit)}`,
    })),
  );
  const labelWidth = Math.min(width * 0.42, extent(labels.map(textWidth))[1]);
  const height = 46 + 24 * bars.length;
  const body = plot({
    width,
    height,
    marginLeft: labelWidth + 14,
    marginRight: 64,
    marginTop: 6,
    marginBottom: 40,
    x: { ...axis.options, grid: true, zero: true, ticks: (width - labelWidth) / 100, labelAnchor: "center" },
    y: {
      type: "band",
      domain: bars.keys(),
      label: null,
      tickSize: 0,
      padding: 0.28,
      tickFormat: (bar: number) => fittedLabel(labels[bar], labelWidth + 1),
    },
    color: { type: "identity" },
    marks: [
      Plot.barX(pieces, { x: "x", y: "bar", fill: "fill", title: "title" }),
      Plot.text(bars, {
        x: (_, bar) => ends[bar] / axis.size,
        y: (_, bar) => bar,
        text: ({ values }) => formatCell(sum(values), quantity.unit),
        textAnchor: "start",
        dx: 5,
      }),
      Plot.ruleX([0], { strokeOpacity: 0.5 }),
      // Shares that all round to nothing must not fill the chart.
      quantity.unit === "fraction" ? Plot.ruleX([0.01 / axis.size], { strokeOpacity: 0 }) : null,
      // An efficiency is read against the whole.
      quantity.unit === "fraction" && extent(ends)[1] > 0.5
        ? Plot.ruleX([1 / axis.size], { strokeOpacity: 0.2 })
        : null,
    ],
  });
  const isCut = data.bars.slice(bars.length).some(({ values }) => values.some((value) => value !== 0));
  const note = isCut ? `The first ${bars.length} of ${formatCount(data.bars.length)}.` : undefined;
  return { body, height, note, legend: legendOf(data, colours) };
}

export function drawBars(chart: BarChart, context: ChartContext): Drawing | null {
  const table = tableOf(context.result, chart);
  if (chart.values.length === 0) return null;
  const data = gatherBars(table, chart);
  const { category, bars } = data;
  if (bars.every(({ values }) => values.every((value) => value === 0))) return null;
  const isByRank =
    category.unit === "rank" && bars.length > 1 && bars.every(({ row }) => !Number.isNaN(numberAt(category, row)));
  return isByRank ? rankBars(data, context) : namedBars(data, context);
}
