import { formatCount, InputError, type Run } from "@rankscope/core";
import { suggestion } from "@rankscope/core/internal";
import { type ColumnTable, table } from "arquero";
import { countRows, type Source, SourceReader } from "../dataframes/source.js";
import { type DataframeName, SOURCES } from "../dataframes/sources.js";

/** Columns of text lie on JavaScript's heap, which is limited whatever memory the machine has. */
const MAX_ROWS = 20_000_000;
const BYTES_PER_CELL = 12;
const BATCH_ROWS = 1_000_000;

async function sourceOf(run: Run, name: DataframeName): Promise<Source> {
  const source = await SOURCES[name](run);
  run.refuseRepairsIfStrict();
  return source;
}

function rowsThatFit({ host }: Run, { fields }: Source): number {
  return Math.min(MAX_ROWS, Math.floor(host.store.budgetBytes / (BYTES_PER_CELL * Object.keys(fields).length)));
}

async function wholeTable(run: Run, name: DataframeName): Promise<ColumnTable> {
  const source = await sourceOf(run, name);
  const [rows, limit] = [countRows(source), rowsThatFit(run, source)];
  if (rows > limit) {
    throw new InputError(
      `${run.path}: the table of ${name} has ${formatCount(rows)} rows, and ${formatCount(limit)} fit in memory. ` +
        "Select less with run.narrow({ from, to, ranks, steps, within }) or the flags of those names, " +
        `or go through batchesOf(run, "${name}").`,
    );
  }
  return table(new SourceReader(source).read(rows).columns, Object.keys(source.fields));
}

/** The selected profile at its finest: one row for each call path on each thread or stream. */
export const callPathTable = (run: Run): Promise<ColumnTable> => wholeTable(run, "callPaths");

/** One row for each selected MPI call. A call at the edge of the selected time is cut there. */
export const callTable = (run: Run): Promise<ColumnTable> => wholeTable(run, "calls");

/** One row for each point-to-point message whose send is selected. */
export const messageTable = (run: Run): Promise<ColumnTable> => wholeTable(run, "messages");

/** One row for each selected wait. The run must have been opened with `imbalancePlugin`. */
export const waitTable = (run: Run): Promise<ColumnTable> => wholeTable(run, "waits");

/** The rows of one of those tables, in tables of at most `rows` each. */
export async function* batchesOf(run: Run, name: DataframeName, rows = BATCH_ROWS): AsyncGenerator<ColumnTable> {
  const names = Object.keys(SOURCES);
  if (!names.includes(name))
    throw new InputError(`There is no table "${name}", only ${names.join(", ")}.${suggestion(String(name), names)}`);
  if (!Number.isInteger(rows) || rows < 1)
    throw new InputError(`The rows of a batch must be a whole number above 0, not ${JSON.stringify(rows)}.`);
  const source = await sourceOf(run, name);
  for (const columns of new SourceReader(source).batches(Math.min(rows, rowsThatFit(run, source))))
    yield table(columns, Object.keys(source.fields));
}
