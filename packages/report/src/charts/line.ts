import * as Plot from "@observablehq/plot";
import { formatCount, type LineChart, rowCount, type TableColumn } from "@rankscope/core";
import { columnHeading, formatCell } from "../text/cells.js";
import {
  type Axis,
  type ChartContext,
  columnOf,
  extent,
  inOrder,
  labelOf,
  linearAxis,
  logAxis,
  numberAt,
  tableOf,
} from "./columns.js";
import { clipText, type Drawing, textWidth } from "./frame.js";
import { COLOURS, MAX_SERIES } from "./palette.js";
import { plot } from "./plot.js";

interface Point {
  readonly x: number;
  readonly y: number;
  readonly low: number;
  readonly high: number;
  readonly label: string;
}

const MAX_POINTS = 600;
const MAX_DOTS = 24;
const MAX_LABELS = 12;
const HEIGHT = 290;
const CLOSE_LINES = 0.7;
const MARGINS = { marginLeft: 62, marginRight: 28, marginTop: 26, marginBottom: 38 };

/** Keeps the lowest and the highest of each stretch, so that no spike is lost. */
function thin(points: readonly Point[]): readonly Point[] {
  if (points.length <= MAX_POINTS) return points;
  const size = Math.ceil((2 * points.length) / MAX_POINTS);
  return Array.from({ length: Math.ceil(points.length / size) }, (_, index) => {
    const byHeight = points.slice(index * size, (index + 1) * size).sort((a, b) => a.y - b.y);
    return [byHeight[0], byHeight[byHeight.length - 1]].sort((a, b) => a.x - b.x);
  }).flat();
}

/** Powers of two where sizes or counts double, and otherwise of ten, with 2 and 5 between them if there is room. */
function logTicks(values: readonly number[], { unit }: TableColumn, count: number): number[] {
  const [low, high] = extent(values);
  const base = unit === "bytes" || (unit !== "seconds" && values.every((value) => Math.log2(value) % 1 === 0)) ? 2 : 10;
  const [first, last] = [low, high].map((value) => Math.floor(Math.log(value) / Math.log(base) + 1e-9));
  const step = Math.ceil((last - first + 1) / count);
  const factors = base === 10 && Math.log10(high / low) * 2 <= count ? [1, 2, 5] : [1];
  const powers = Array.from({ length: last - first + 1 }, (_, index) => first + index).filter(
    (power) => power % step === 0,
  );
  const ticks = powers.flatMap((power) => factors.map((factor) => factor * base ** power));
  const inside = ticks.filter((tick) => tick >= low * 0.999 && tick <= high * 1.001);
  return inside.length >= 2 ? inside : [...new Set([low, high])];
}

function scaleOf(
  column: TableColumn,
  values: readonly number[],
  isLog: boolean,
  count: number,
): Axis & { scale: Plot.ScaleOptions; ticks: number | number[] } {
  const label = columnHeading(column);
  const axis = isLog ? logAxis(label, column.unit) : linearAxis(label, column.unit, extent(values.map(Math.abs))[1]);
  const ticks = isLog ? logTicks(values, column, count) : count;
  return { ...axis, scale: { type: isLog ? "log" : "linear", inset: 6 }, ticks };
}

/** The first points whose labels do not run into each other. `place` gives a point's pixels. */
function labelled(points: readonly Point[], place: (point: Point) => [number, number]): Point[] {
  const kept: Point[] = [];
  for (const point of points) {
    const [x, y] = place(point);
    const collides = (other: Point): boolean =>
      Math.abs(place(other)[1] - y) < 13 &&
      Math.abs(place(other)[0] - x) < textWidth(x < place(other)[0] ? point.label : other.label) + 12;
    if (point.label && kept.length < MAX_LABELS && !kept.some(collides)) kept.push(point);
  }
  return kept;
}

export function drawLines(chart: LineChart, { result, palette, width }: ChartContext): Drawing | null {
  const table = tableOf(result, chart);
  const [xColumn, yColumn] = [chart.x, chart.y].map((name) => columnOf(table, name));
  const band = chart.band?.map((name) => columnOf(table, name));
  const by = chart.series === undefined ? undefined : columnOf(table, chart.series);
  const [isLogX, isLogY] = ["x", "y"].map((axis) => chart.log?.includes(axis) ?? false);
  const fits = (value: number, isLog: boolean): boolean => (isLog ? value > 0 : !Number.isNaN(value));
  const isDrawable = ({ x, y }: Point): boolean => fits(x, isLogX) && fits(y, isLogY);

  const groups = new Map<string, Point[]>();
  for (let row = 0; row < rowCount(table); row++) {
    const label = by ? labelOf(by.values[row], by) : columnHeading(yColumn);
    const [x, y, low, high] = [xColumn, yColumn, ...(band ?? [])].map((column) => numberAt(column, row));
    const point = { x, y, low, high, label };
    if (isDrawable(point)) (groups.get(label) ?? (groups.set(label, []).get(label) as Point[])).push(point);
  }
  const names = inOrder([...groups.keys()].slice(0, MAX_SERIES));
  const lines = names.map((name) => thin((groups.get(name) as Point[]).sort((a, b) => a.x - b.x)));

  let points: Point[] = [];
  if (chart.points) {
    const source = tableOf(result, chart, chart.points.table);
    const [x, y] = [chart.points.x, chart.points.y].map((name) => columnOf(source, name));
    const label = chart.points.label === undefined ? undefined : columnOf(source, chart.points.label);
    points = Array.from({ length: Math.min(MAX_POINTS, rowCount(source)) }, (_, row) => ({
      x: numberAt(x, row),
      y: numberAt(y, row),
      low: Number.NaN,
      high: Number.NaN,
      label: label ? labelOf(label.values[row], label) : "",
    })).filter((point) => isDrawable(point) && (names.includes(point.label) || !groups.has(point.label)));
  }
  const free = points.filter(({ label }) => !names.includes(label));
  // A lone line among labelled points is their bound, and must not look like one of them.
  const colours = names.length === 1 && free.some(({ label }) => label) ? [COLOURS.muted] : palette.series(names);
  const idealColumn = chart.ideal === undefined ? undefined : columnOf(table, chart.ideal);
  const ideal = Array.from({ length: idealColumn ? rowCount(table) : 0 }, (_, row) => {
    const [x, y] = [xColumn, idealColumn ?? yColumn].map((column) => numberAt(column, row));
    return { x, y, low: Number.NaN, high: Number.NaN, label: "" };
  })
    .filter(isDrawable)
    .sort((a, b) => a.x - b.x);
  const all = [...lines.flat(), ...points, ...ideal];
  if (all.length === 0) return null;

  const xs = all.map(({ x }) => x);
  const ys = all.flatMap(({ y, low, high }) => [y, low, high]).filter((value) => fits(value, isLogY));
  const x = scaleOf(xColumn, xs, isLogX, Math.floor(width / 80));
  const y = scaleOf(yColumn, ys, isLogY, 6);
  const at = { x: (point: Point) => point.x / x.size, y: (point: Point) => point.y / y.size };
  const title = (point: Point): string =>
    `${point.label}\n${columnHeading(xColumn)}: ${formatCell(point.x, xColumn.unit)}\n${columnHeading(yColumn)}: ${formatCell(point.y, yColumn.unit)}`.trim();
  const share = (values: readonly number[], isLog: boolean): ((value: number) => number) => {
    const along = isLog ? Math.log : Number;
    const [low, high] = extent(values).map(along);
    return (value) => (along(value) - low) / (high - low || 1);
  };
  const [across, up] = [share(xs, isLogX), share(ys, isLogY)];
  // A point that belongs to a line has that line's colour, and needs no label.
  const colourOf = ({ label }: Point): string =>
    colours[names.indexOf(label)] ?? (palette.knows(label) ? palette.region(label) : "currentColor");
  const labels = labelled(free, (point) => [across(point.x) * (width - 90), up(point.y) * (HEIGHT - 64)]);
  const labelMark = (textAnchor: "start" | "end", from: number, to: number): Plot.Markish =>
    Plot.text(
      labels.filter((point) => across(point.x) >= from && across(point.x) < to),
      {
        ...at,
        text: ({ label }: Point) => clipText(label, 170),
        dx: textAnchor === "start" ? 7 : -7,
        dy: 6,
        textAnchor,
      },
    );

  // From zero, lines that differ by a few percent would lie on each other.
  const [lowest, highest] = extent(ys);
  const isZoomed = !isLogY && lines.length > 1 && lowest > highest * CLOSE_LINES && lowest < highest;

  const body = plot({
    width,
    height: HEIGHT,
    ...MARGINS,
    x: x.scale,
    y: { ...y.scale, zero: !isLogY && !isZoomed, nice: !isLogY, insetBottom: isLogY ? 6 : 0 },
    color: { type: "identity" },
    marks: [
      Plot.gridX({ ticks: x.ticks }),
      Plot.gridY({ ticks: y.ticks }),
      // Given as a `tickFormat`, some labels of a logarithmic axis would be dropped.
      Plot.axisX({ ...x.options, ticks: x.ticks, text: x.options.tickFormat, labelAnchor: "center" }),
      Plot.axisY({ ...y.options, ticks: y.ticks, text: y.options.tickFormat }),
      Plot.line(ideal, { ...at, stroke: COLOURS.muted, strokeDasharray: "5 4" }),
      lines.map((line, index) => [
        Plot.areaY(
          line.filter(({ low, high }) => fits(low, isLogY) && fits(high, isLogY)),
          {
            x: at.x,
            y1: ({ low }) => low / y.size,
            y2: ({ high }) => high / y.size,
            fill: colours[index],
            fillOpacity: 0.16,
          },
        ),
        Plot.line(line, { ...at, stroke: colours[index], strokeWidth: line.length > 200 ? 1 : 2 }),
        Plot.dot(line.length === 1 || (line.length <= MAX_DOTS && !chart.points) ? line : [], {
          ...at,
          fill: colours[index],
          r: 3,
          title,
        }),
      ]),
      Plot.dot(points, { ...at, fill: colourOf, stroke: "currentColor", strokeWidth: 0.75, r: 4, title }),
      labelMark("start", 0, 0.75),
      labelMark("end", 0.75, 2),
    ],
  });
  const notes = [
    groups.size > names.length && `The first ${names.length} of ${formatCount(groups.size)} series.`,
    ideal.length > 1 && "The dashed line is the ideal.",
    isZoomed && "The axis does not start at 0.",
    band &&
      lines.some((line) => line.some(({ low, high }) => high > low)) &&
      `The band spans ${band.map((column) => columnHeading(column).toLowerCase()).join(" to ")}.`,
  ];
  return {
    body,
    height: HEIGHT,
    note: notes.filter(Boolean).join(" "),
    legend: [
      ...(names.length > 1 ? names.map((name, index) => ({ name, colour: colours[index] })) : []),
      // These have no room for a label.
      ...free
        .filter((point) => !labels.includes(point) && palette.knows(point.label))
        .slice(0, MAX_LABELS)
        .map((point) => ({ name: point.label, colour: colourOf(point) })),
    ],
  };
}
