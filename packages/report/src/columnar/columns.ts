import type { Cell, Table, TableColumn } from "@rankscope/core";

export type ColumnKind = "float" | "integer" | "boolean" | "text" | "texts" | "integers";

/** A column of one type, in which null is the only unknown. */
export interface TypedColumn {
  readonly name: string;
  readonly kind: ColumnKind;
  readonly values: Cell[];
}

/** Goes by the unit where it can, so that a column keeps its type from run to run, also when it is empty. */
function kindOf({ unit }: TableColumn, values: readonly Cell[]): ColumnKind {
  const known = values.filter((value) => value !== null);
  const all = (test: (value: Cell) => boolean): boolean => known.every(test);
  if (unit === "callPath" && all(Array.isArray)) return "texts";
  if (unit === "ranks" && all(Array.isArray)) return "integers";
  if (known.length > 0 && all((value) => typeof value === "boolean")) return "boolean";
  if (known.length > 0 && all(Array.isArray))
    return known.flat().every(Number.isInteger) && unit !== "text" ? "integers" : "texts";
  if (unit === "text" || !all((value) => typeof value === "number")) return "text";
  // A mean count is no whole number, and a count can outgrow what a double holds exactly.
  return ["count", "rank"].includes(unit) && all(Number.isSafeInteger) ? "integer" : "float";
}

export function typedColumns({ columns }: Table): TypedColumn[] {
  return columns.map((column) => {
    const cells = Array.from(column.values, (cell) =>
      typeof cell === "number" && !Number.isFinite(cell) ? null : cell,
    );
    const kind = kindOf(column, cells);
    const asText = (cell: Cell): Cell => (Array.isArray(cell) && kind === "texts" ? cell.map(String) : `${cell}`);
    const values = kind.startsWith("text") ? cells.map((cell) => (cell === null ? null : asText(cell))) : cells;
    return { name: column.name, kind, values };
  });
}
