import {
  type Cell,
  callPathNamer,
  formatCallPath,
  type Result,
  type Run,
  rowsOf,
  type Table,
  table,
  type Unit,
} from "@rankscope/core";
import { type ColumnTable, table as columnTable } from "arquero";

/** One table of any result, with the names and units of JSON output. A call path is text, and an unknown value null. */
export function toArquero(result: Pick<Result, "tables">, name: string): ColumnTable {
  const rows = rowsOf(result, name);
  const { columns } = result.tables.find((candidate) => candidate.name === name) as Table;
  const cellOf = (cell: Cell, unit: Unit): Cell =>
    unit === "callPath" && cell ? formatCallPath(cell as string[]) : cell;
  return columnTable(
    Object.fromEntries(columns.map(({ name, unit }) => [name, rows.map((row) => cellOf(row[name], unit))])),
    columns.map((column) => column.name),
  );
}

/** By the last word of a column's name. */
const UNITS: readonly (readonly [RegExp, Unit])[] = [
  [/(^b|B)ytesPerSecond$/, "bytesPerSecond"],
  [/(^s|S)econds$/, "seconds"],
  [/(^b|B)ytes$/, "bytes"],
  [/(^f|F)raction$/, "fraction"],
  [/(^r|R)ank$|^sender$|^receiver$/, "rank"],
  [/(^c|C)allPath$/, "callPath"],
];

function unitOf(column: string, values: readonly unknown[]): Unit {
  const named = UNITS.find(([pattern]) => pattern.test(column))?.[1];
  if (named) return named;
  if (values.some((value) => value !== null && typeof value !== "number")) return "text";
  return values.every((value) => value === null || Number.isInteger(value)) ? "count" : "number";
}

/** A region's name may hold the separator, as C++ templates do, so text is looked up in the run and not split. */
function callPathsByText(run: Run): Map<unknown, string[]> {
  const namesOf = callPathNamer(run);
  const paths = Array.from({ length: run.callTree.length }, (_, node) => namesOf(node));
  return new Map(paths.map((names) => [formatCallPath(names), names]));
}

/**
 * An Arquero table of a run as a table for an analysis to return. A column's unit follows from its name, as in
 * `longestSeconds` or `causeRank`, unless `units` gives it.
 */
export function fromArquero(
  run: Run,
  name: string,
  title: string,
  frame: ColumnTable,
  units: Readonly<Record<string, Unit>> = {},
): Table {
  const rows = frame.objects() as Record<string, Cell>[];
  const columns = frame.columnNames().map((column) => {
    const values = rows.map((row) => row[column] ?? null);
    return [column, Object.hasOwn(units, column) ? units[column] : unitOf(column, values)] as const;
  });
  const ofPaths = columns.filter(([, unit]) => unit === "callPath");
  const paths = ofPaths.length > 0 ? callPathsByText(run) : undefined;
  for (const [column] of ofPaths) {
    for (const row of rows) if (typeof row[column] === "string") row[column] = paths?.get(row[column]) ?? [row[column]];
  }
  return table(name, title, Object.fromEntries(columns), rows);
}
