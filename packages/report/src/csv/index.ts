import { type Cell, formatCallPath, rowCount, type Table, type Unit } from "@rankscope/core";
import Papa from "papaparse";
import { printable } from "../text/terminal.js";

const ROWS_PER_PIECE = 2048;
/** A spreadsheet would run a cell that starts with one of these. */
const OPTIONS = { newline: "\n", escapeFormulae: /^[=+\-@]/ };

function field(cell: Cell, unit: Unit): string | number | boolean | null {
  if (typeof cell === "number") return Number.isFinite(cell) ? cell : null;
  if (typeof cell === "string") return printable(cell);
  if (!Array.isArray(cell)) return cell as boolean | null;
  return printable(unit === "callPath" ? formatCallPath(cell) : cell.join(" "));
}

/** A table as CSV, in pieces. An unknown value is an empty field. */
export function* renderCsv(table: Table): Generator<string> {
  const { columns } = table;
  yield `${Papa.unparse([columns.map(({ name }) => printable(name))], OPTIONS)}\n`;
  for (let first = 0; first < rowCount(table); first += ROWS_PER_PIECE) {
    const rows = Array.from({ length: Math.min(ROWS_PER_PIECE, rowCount(table) - first) }, (_, k) =>
      columns.map(({ values, unit }) => field(values[first + k], unit)),
    );
    yield `${Papa.unparse(rows, OPTIONS)}\n`;
  }
}
