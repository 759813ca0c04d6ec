import * as Plot from "@observablehq/plot";
import { formatCount, type HeatmapChart, type TableColumn } from "@rankscope/core";
import { columnHeading, formatCell } from "../text/cells.js";
import { type ChartContext, columnOf, extent, labelOf, numberAt, tableOf } from "./columns.js";
import { clipText, type Drawing, textWidth } from "./frame.js";
import { inkOn, rampColour } from "./palette.js";
import { plot } from "./plot.js";

const MAX_BINS = 64;
const MAX_NAMED_BINS = 32;
/** Past this many cells, the text of their tooltips would outweigh the picture. */
const MAX_TITLES = 1024;

/** One side of a heatmap. */
interface Side {
  readonly labels: readonly string[];
  readonly perBin: number;
  readonly leftOut: number;
  /** A row's bin, or -1. */
  binOf(row: number): number;
}

const rangeOf = (column: TableColumn): [number, number] =>
  extent(Array.from(column.values, (_, row) => numberAt(column, row)));

function rankSide(column: TableColumn, [first, last]: [number, number]): Side {
  const perBin = 2 ** Math.max(0, Math.ceil(Math.log2((last - first + 1) / MAX_BINS)));
  return {
    labels: Array.from({ length: Math.floor((last - first) / perBin) + 1 }, (_, bin) => String(first + bin * perBin)),
    perBin,
    leftOut: 0,
    binOf: (row) => Math.floor((numberAt(column, row) - first) / perBin),
  };
}

function sideOf(column: TableColumn, other: TableColumn): Side {
  const range = rangeOf(column);
  // A matrix of ranks is square, also where some only send or only receive.
  if (column.unit === "rank" && range[0] <= range[1])
    return rankSide(
      column,
      other.unit === "rank" ? extent([...range, ...rangeOf(other)].filter(Number.isFinite)) : range,
    );
  const cells = Array.from(column.values);
  if (cells.every((cell) => typeof cell === "number")) {
    const values = [...new Set(cells)].sort((a, b) => a - b);
    const perBin = Math.ceil(values.length / MAX_BINS);
    const bins = new Map(values.map((value, index) => [value, Math.floor(index / perBin)]));
    const labels = values.filter((_, index) => index % perBin === 0).map((value) => formatCell(value, column.unit));
    return { labels, perBin, leftOut: 0, binOf: (row) => bins.get(cells[row]) ?? -1 };
  }
  const names = cells.map((cell) => labelOf(cell, column));
  const distinct = [...new Set(names)];
  const labels = distinct.slice(0, MAX_NAMED_BINS);
  return { labels, perBin: 1, leftOut: distinct.length - labels.length, binOf: (row) => labels.indexOf(names[row]) };
}

export function drawHeatmap(chart: HeatmapChart, { result, width }: ChartContext): Drawing | null {
  const table = tableOf(result, chart);
  const [xColumn, yColumn, quantity] = [chart.x, chart.y, chart.value].map((name) => columnOf(table, name));
  if (quantity.values.length === 0) return null;
  const [x, y] = [sideOf(xColumn, yColumn), sideOf(yColumn, xColumn)];
  const addsUp = ["seconds", "bytes", "count"].includes(quantity.unit);
  const sums = new Map<number, { x: number; y: number; total: number; count: number }>();
  for (let row = 0; row < quantity.values.length; row++) {
    const [across, down, value] = [x.binOf(row), y.binOf(row), numberAt(quantity, row)];
    if (!(across >= 0 && down >= 0) || Number.isNaN(value)) continue;
    const cell = sums.get(down * MAX_BINS + across) ?? { x: across, y: down, total: 0, count: 0 };
    sums.set(down * MAX_BINS + across, cell);
    cell.total += value;
    cell.count++;
  }
  const cells = [...sums.values()].map((cell) => ({ ...cell, value: addsUp ? cell.total : cell.total / cell.count }));
  if (cells.length === 0) return null;

  const [least, high] = extent(cells.map(({ value }) => value));
  const low = addsUp ? Math.min(0, least) : least;
  const fill = ({ value }: { value: number }): string => rampColour(high > low ? (value - low) / (high - low) : 0.5);
  const text = ({ value }: { value: number }): string => formatCell(value, quantity.unit);
  const labelWidth = Math.min(width * 0.35, extent(y.labels.map(textWidth))[1]);
  const marginLeft = labelWidth + 34;
  const isSquare = xColumn.unit === "rank" && yColumn.unit === "rank";
  const cellWidth = Math.min(
    isSquare ? 64 : 96,
    Math.min(isSquare ? 400 : width, width - marginLeft - 16) / x.labels.length,
  );
  const cellHeight = isSquare
    ? cellWidth
    : Math.min(28, Math.max(400 / y.labels.length, y.perBin > 1 || yColumn.unit === "rank" ? 0 : 15));
  const axis = (side: Side, column: TableColumn, cell: number, room: number, clip: number): Plot.ScaleOptions => {
    const every = 2 ** Math.max(0, Math.ceil(Math.log2(room / cell)));
    return {
      type: "band",
      domain: side.labels.keys(),
      ticks: [...side.labels.keys()].filter((bin) => bin % every === 0),
      tickFormat: (bin: number) => clipText(side.labels[bin], clip + 1),
      tickSize: 3,
      label: columnHeading(column),
      padding: cell > 12 ? 0.05 : 0,
      round: false,
    };
  };
  const xRoom = Math.min(90, extent(x.labels.map(textWidth))[1]);
  const height = Math.ceil(cellHeight * y.labels.length) + 48;
  const body = plot({
    width: marginLeft + cellWidth * x.labels.length + 16,
    height,
    marginLeft,
    marginRight: 16,
    marginTop: 8,
    marginBottom: 40,
    x: axis(x, xColumn, cellWidth, xRoom + 4, xRoom),
    y: axis(y, yColumn, cellHeight, 14, labelWidth),
    color: { type: "identity" },
    marks: [
      Plot.frame({ fill: "currentColor", fillOpacity: 0.05 }),
      Plot.cell(cells, {
        x: "x",
        y: "y",
        fill,
        shapeRendering: "crispEdges",
        title:
          cells.length > MAX_TITLES
            ? undefined
            : (cell) =>
                `${columnHeading(yColumn)} ${y.labels[cell.y]}, ${columnHeading(xColumn)} ${x.labels[cell.x]}: ${text(cell)}`,
      }),
      Plot.text(cellWidth >= 56 && cellHeight >= 15 ? cells : [], {
        x: "x",
        y: "y",
        text,
        fill: (cell) => inkOn(fill(cell)),
      }),
    ],
  });
  const notes = [
    x.perBin * y.perBin > 1 &&
      `A cell is the ${addsUp ? "sum" : "mean"} of ${formatCount(y.perBin)} × ${formatCount(x.perBin)}.`,
    x.leftOut + y.leftOut > 0 && `${formatCount(x.leftOut + y.leftOut)} further names are left out.`,
  ];
  return {
    body,
    height,
    note: notes.filter(Boolean).join(" "),
    ramp: { low: text({ value: low }), high: text({ value: high }), label: columnHeading(quantity) },
  };
}
