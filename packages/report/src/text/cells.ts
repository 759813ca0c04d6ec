import {
  type Cell,
  formatBytes,
  formatBytesPerSecond,
  formatCallPath,
  formatCount,
  formatPercent,
  formatRanks,
  formatSeconds,
  rowCount,
  type Table,
  type TableColumn,
  type Unit,
} from "@rankscope/core";

export const NOTHING_SIGNIFICANT = "Nothing significant was found.";
const DEFAULT_TOP_ROWS = 10;

function formatNumber(value: number): string {
  if (Math.abs(value) >= 1e15 || (Math.abs(value) < 1e-4 && value !== 0)) return value.toExponential(2);
  return Math.abs(value) >= 999.5 || Number.isInteger(value) ? formatCount(value) : value.toPrecision(3);
}

const NUMBER_FORMATS: Partial<Record<Unit, (value: number) => string>> = {
  seconds: formatSeconds,
  bytes: formatBytes,
  bytesPerSecond: formatBytesPerSecond,
  fraction: (value) => formatPercent(value, 1),
  ratio: (value) => (Math.abs(value) >= 99.995 ? formatCount(value) : value.toFixed(2)),
  count: formatNumber,
  number: formatNumber,
};

/** A cell as people read it. An unknown value is a dash. */
export function formatCell(cell: Cell | undefined, unit: Unit): string {
  if (cell === null || cell === undefined) return "-";
  if (typeof cell === "number") return Number.isFinite(cell) ? (NUMBER_FORMATS[unit] ?? String)(cell) : "-";
  if (typeof cell === "boolean") return cell ? "yes" : "no";
  if (typeof cell === "string") return cell;
  if (unit === "ranks") return formatRanks(cell as number[]).replace(/^ranks? ?/, "");
  return unit === "callPath" ? formatCallPath(cell as string[]) : cell.join(", ");
}

export function isNumeric({ unit }: TableColumn): boolean {
  return unit !== "text" && unit !== "callPath" && unit !== "ranks";
}

/** "inclusiveSeconds" reads "Inclusive", since its cells show their unit. */
export function columnHeading({ name, label, unit }: TableColumn): string {
  if (label !== undefined || !/^[a-z][a-zA-Z]*$/.test(name)) return label ?? name;
  const bare = unit === "seconds" ? name.replace(/^seconds$/, "time").replace(/Seconds$/, "") : name;
  return bare[0].toUpperCase() + bare.slice(1).replace(/[A-Z]/g, (letter) => ` ${letter.toLowerCase()}`);
}

export interface RowOptions {
  /** How many rows of each table to show; by default what the table asks for. */
  readonly top?: number;
  /** Whether tables and columns that are marked as detail are shown too. */
  readonly details?: boolean;
}

function hasValues({ values }: TableColumn): boolean {
  return Array.prototype.some.call(values, (cell: Cell) => cell !== null && !Number.isNaN(cell));
}

/** What people see of a table: its display form, its first rows, and a line on what was left out. */
export function shownPart(table: Table, { top, details }: RowOptions): { shown: Table; rows: number; notes: string[] } {
  const { columns, ...rest } = table.display ?? table;
  const shown = { ...rest, columns: columns.filter((column) => !column.detail || (details && hasValues(column))) };
  const all = rowCount(shown);
  const rows = Math.min(all, top ?? shown.topRows ?? DEFAULT_TOP_ROWS);
  const more =
    rows < all ? [`${formatCount(all - rows)} more ${all - rows === 1 ? "row" : "rows"}; --top N shows more.`] : [];
  return { shown, rows, notes: [...more, ...(shown.note ? [shown.note] : [])] };
}
