import type { Cell, ColumnFormat, Result, Table, Unit } from "./result.js";

type TableOptions = Pick<Table, "note" | "detail" | "topRows" | "display">;

/** Builds a table from row objects. `columns` gives the order and the units; a missing cell is unknown. */
export function table<Name extends string>(
  name: string,
  title: string,
  columns: Readonly<Record<Name, Unit | ColumnFormat>>,
  rows: readonly { readonly [Column in NoInfer<Name>]?: Cell }[],
  options: TableOptions = {},
): Table {
  return {
    name,
    title,
    columns: (Object.entries(columns) as [Name, Unit | ColumnFormat][]).map(([column, format]) => ({
      name: column,
      ...(typeof format === "string" ? { unit: format } : format),
      values: rows.map((row) => row[column] ?? null),
    })),
    ...options,
  };
}

export function rowCount({ columns }: Table): number {
  return columns[0]?.values.length ?? 0;
}

export function rowAt({ columns }: Table, row: number): Record<string, Cell> {
  const known = (cell: Cell): Cell => (typeof cell === "number" && !Number.isFinite(cell) ? null : cell);
  return Object.fromEntries(columns.map(({ name, values }) => [name, known(values[row])]));
}

/** A result's table as row objects, as in JSON output. */
export function rowsOf(result: Pick<Result, "tables">, name: string): Record<string, Cell>[] {
  const found = result.tables.find((candidate) => candidate.name === name);
  if (!found) throw new RangeError(`There is no table "${name}", only ${result.tables.map((t) => t.name).join(", ")}.`);
  return Array.from({ length: rowCount(found) }, (_, row) => rowAt(found, row));
}
