import { type Outputs, type Run, type Sink, STEPS, WAIT_STATES } from "@rankscope/core";
import { pause } from "@rankscope/core/internal";
import { ByteWriter, ParquetWriter, type SchemaElement } from "hyparquet-writer";
import { providers } from "../providers.js";
import { type Field, type Source, SourceReader } from "./source.js";
import { type DataframeName, SOURCES } from "./sources.js";

/** Only one group is in memory at a time. DuckDB writes groups of about this size too. */
const GROUP_ROWS = 100_000;

const NUMBER_TYPES = { int32: "INT32", int64: "INT64", float64: "DOUBLE" } as const;

function elementOf(name: string, { type }: Field): SchemaElement {
  const column = { name, repetition_type: "OPTIONAL" } as const;
  return typeof type === "function"
    ? { ...column, type: "BYTE_ARRAY", converted_type: "UTF8" }
    : { ...column, type: NUMBER_TYPES[type] };
}

const toBigInt = (value: number | string | null): bigint | null =>
  value === null ? null : BigInt(Math.round(value as number));

async function writeTable(source: Source, sink: Sink): Promise<void> {
  const fields = Object.entries(source.fields);
  const schema = [{ name: "root", num_children: fields.length }, ...fields.map((field) => elementOf(...field))];
  const bytes = new ByteWriter();
  const parquet = new ParquetWriter({ writer: bytes, schema });
  const flush = (): void => {
    sink(bytes.getBytes());
    bytes.index = 0;
  };
  for (const columns of new SourceReader(source).batches(GROUP_ROWS)) {
    const columnData = fields.map(([name, { type }]) => ({
      name,
      data: type === "int64" ? Array.from(columns[name], toBigInt) : columns[name],
      // Finding the least and greatest text would take longer than writing it.
      statistics: typeof type !== "function",
    }));
    parquet.write({ columnData, rowGroupSize: GROUP_ROWS });
    flush();
    await pause();
  }
  parquet.finish();
  flush();
}

/** Writes a folder with a file for each dataframe. A profile has only its call paths. */
export async function writeParquet(run: Run, path: string, outputs: Outputs): Promise<void> {
  const names = (run.trace ? Object.keys(SOURCES) : ["callPaths"]) as DataframeName[];
  run.provide(providers);
  if (run.trace) run.prefetch([STEPS, WAIT_STATES]);
  await outputs.folder(path, async (file) => {
    for (const name of names) {
      const source = await SOURCES[name](run);
      run.refuseRepairsIfStrict();
      await file(`${name}.parquet`, (sink) => writeTable(source, sink));
    }
  });
}
