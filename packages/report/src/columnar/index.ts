import type { Table } from "@rankscope/core";
import {
  bool,
  columnFromArray,
  float64,
  int32,
  int64,
  list,
  tableFromColumns,
  tableToIPC,
  utf8,
} from "@uwdata/flechette";
import { parquetWriteBuffer, type SchemaElement } from "hyparquet-writer";
import { type ColumnKind, typedColumns } from "./columns.js";

const ARROW_TYPES = {
  float: float64(),
  integer: int64(),
  boolean: bool(),
  text: utf8(),
  texts: list(utf8()),
  integers: list(int32()),
} satisfies Record<ColumnKind, unknown>;

/** A table as an Arrow IPC file, which is also Feather 2. Call paths and sets of ranks are lists. */
export function toArrow(table: Table): Uint8Array {
  const columns = typedColumns(table).map(({ name, kind, values }) => [
    name,
    columnFromArray(values, ARROW_TYPES[kind]),
  ]);
  return tableToIPC(tableFromColumns(Object.fromEntries(columns)), { format: "file" }) as Uint8Array;
}

const TEXT = { type: "BYTE_ARRAY", converted_type: "UTF8" } as const;
const PARQUET_TYPES: Readonly<Record<ColumnKind, Omit<SchemaElement, "name">>> = {
  float: { type: "DOUBLE" },
  integer: { type: "INT64" },
  boolean: { type: "BOOLEAN" },
  text: TEXT,
  texts: TEXT,
  integers: { type: "INT32" },
};

function parquetField(name: string, kind: ColumnKind): SchemaElement[] {
  if (kind !== "texts" && kind !== "integers") return [{ name, repetition_type: "OPTIONAL", ...PARQUET_TYPES[kind] }];
  return [
    { name, repetition_type: "OPTIONAL", converted_type: "LIST", num_children: 1 },
    { name: "list", repetition_type: "REPEATED", num_children: 1 },
    { name: "element", repetition_type: "OPTIONAL", ...PARQUET_TYPES[kind] },
  ];
}

/** A table as a Parquet file, with the same columns and types as `toArrow` gives. */
export function toParquet(table: Table): Uint8Array {
  const columns = typedColumns(table);
  const schema = [
    { name: "root", num_children: columns.length },
    ...columns.flatMap(({ name, kind }) => parquetField(name, kind)),
  ];
  const columnData = columns.map(({ name, kind, values }) => ({
    name,
    data: kind === "integer" ? values.map((value) => (value === null ? null : BigInt(value as number))) : values,
  }));
  return new Uint8Array(parquetWriteBuffer({ schema, columnData }));
}
