import {
  type Cell,
  type Chart,
  formatCount,
  InputError,
  type Result,
  type Table,
  type TableColumn,
  type Unit,
} from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import { columnHeading, formatCell } from "../text/cells.js";
import type { Palette } from "./palette.js";

export interface ChartContext {
  readonly result: Pick<Result, "tables">;
  readonly palette: Palette;
  readonly width: number;
}

export function tableOf({ tables }: ChartContext["result"], chart: Chart, name = chart.table): Table {
  const found = tables.find((table) => table.name === name);
  if (!found) throw new InputError(`The chart "${chart.name}" draws a table "${name}", which its result lacks.`);
  return found;
}

export function columnOf(table: Table, name: string): TableColumn {
  const found = table.columns.find((column) => column.name === name);
  if (!found) throw new InputError(`A chart draws a column "${name}", which the table "${table.name}" lacks.`);
  return found;
}

/** NaN where the value is unknown. */
export function numberAt({ values }: TableColumn, row: number): number {
  const cell = values[row];
  return typeof cell === "number" && Number.isFinite(cell) ? cell : Number.NaN;
}

/** The least and the greatest of the known values. */
export function extent(values: Iterable<number>): [number, number] {
  let low = Number.POSITIVE_INFINITY;
  let high = Number.NEGATIVE_INFINITY;
  for (const value of values) {
    if (value < low) low = value;
    if (value > high) high = value;
  }
  return [low, high];
}

/** A cell as the label of a bar or a series. Of a call path it is the end that tells most. */
export function labelOf(cell: Cell, column: TableColumn): string {
  if (column.unit === "callPath" && Array.isArray(cell)) return cell.slice(-2).map(shortName).join(" > ");
  if (column.unit === "rank" && typeof cell === "number") return `${columnHeading(column)} ${cell}`;
  return typeof cell === "string" ? shortName(cell) : formatCell(cell, column.unit);
}

/** Names of series that differ only in their numbers go by those. Any others keep their order, that of importance. */
export function inOrder(names: readonly string[]): string[] {
  const shapes = new Set(names.map((name) => name.replace(/\d+/g, "0").replace(/s\b/g, "")));
  const key = (name: string): string => name.replace(/\d+/g, (digits) => digits.padStart(12, "0"));
  return shapes.size === 1 ? names.toSorted((a, b) => (key(a) < key(b) ? -1 : 1)) : [...names];
}

const UNIT_STEPS: Partial<Record<Unit, readonly (readonly [size: number, name: string])[]>> = {
  seconds: ["ns", "µs", "ms", "s"].map((name, step) => [1000 ** (step - 3), name]),
  bytes: ["B", "KiB", "MiB", "GiB", "TiB"].map((name, step) => [1024 ** step, name]),
  bytesPerSecond: ["B/s", "kB/s", "MB/s", "GB/s", "TB/s"].map((name, step) => [1000 ** step, name]),
  fraction: [[0.01, "%"]],
};

export interface Axis {
  /** Values are divided by this before they are plotted, so that ticks are round in the axis' unit. */
  readonly size: number;
  readonly options: { label: string; labelArrow: "none"; tickFormat(value: number): string };
}

function formatTick(value: number): string {
  const size = Math.abs(value);
  if (size >= 1e7 || (size > 0 && size < 1e-4)) return Number(value.toPrecision(3)).toExponential().replace("+", "");
  return Number.isInteger(value) ? formatCount(value) : String(Number(value.toPrecision(6)));
}

/** A linear axis that reaches `largest`, with its unit in its label. */
export function linearAxis(label: string, unit: Unit, largest: number): Axis {
  const steps = UNIT_STEPS[unit];
  const [size, name] = steps?.findLast(([size]) => largest >= size) ?? steps?.[0] ?? [1, ""];
  const isWhole = unit === "rank" || unit === "count";
  return {
    size,
    options: {
      label: name ? `${label} (${name})` : label,
      labelArrow: "none",
      tickFormat: (value) => (isWhole && !Number.isInteger(value) ? "" : formatTick(value)),
    },
  };
}

/** A logarithmic axis spans several units, so each tick carries its own. */
export function logAxis(label: string, unit: Unit): Axis {
  const tickFormat = (value: number): string => {
    const steps = UNIT_STEPS[unit];
    const [size, name] = steps?.findLast(([size]) => value >= size * 0.999) ?? steps?.[0] ?? [1, ""];
    return `${formatTick(Number((value / size).toPrecision(4)))}${name && name !== "%" ? " " : ""}${name}`;
  };
  return { size: 1, options: { label, labelArrow: "none", tickFormat } };
}
