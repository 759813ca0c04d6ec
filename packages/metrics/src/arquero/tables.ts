import { callPathNamer, formatCallPath, PROFILE, type Result, type Run, regionNameAt, rowsOf } from "@rankscope/core";
import { type ColumnTable, from, table } from "arquero";
import { timeBreakdown } from "../breakdown.js";
import { TIME_CLASSES } from "../time-classes.js";

/** One table of any result, with the names and units of JSON output. An unknown value is null. */
export function toArquero(result: Pick<Result, "tables">, name: string): ColumnTable {
  const rows = rowsOf(result, name);
  return from(
    rows,
    result.tables.find((candidate) => candidate.name === name)?.columns.map((column) => column.name),
  );
}

/** The selected profile at its finest: one row for each call path on each thread or stream. */
export async function callPathTable(run: Run): Promise<ColumnTable> {
  const [{ callPaths }, { timeClass }] = await Promise.all([run.get(PROFILE), timeBreakdown(run)]);
  const { first, id, calls, seconds, counters } = callPaths;
  const { locations } = run.definitions;
  const locationOf = new Int32Array(id.length);
  for (const location of locations.keys()) locationOf.fill(location, first[location], first[location + 1]);
  const namesOf = callPathNamer(run);
  const labels = Array.from(timeClass, (_, node) => formatCallPath(namesOf(node)));
  const unknown = seconds ? [] : Array.from(id, () => null);
  return table({
    ...Object.fromEntries(
      counters.map(({ exclusive }, index) => [run.definitions.counters[index].name, exclusive.slice()]),
    ),
    rank: locationOf.map((location) => locations[location].rank),
    location: locationOf,
    callPath: Array.from(id, (node) => labels[node]),
    region: Array.from(id, (node) => regionNameAt(run, node)),
    class: Array.from(id, (node) => TIME_CLASSES[timeClass[node]].name),
    calls: calls.slice(),
    inclusiveSeconds: seconds?.inclusive.slice() ?? unknown,
    exclusiveSeconds: seconds?.exclusive.slice() ?? unknown,
  });
}
