import { PROFILE, ROOT, type Run, type Table, table } from "@rankscope/core";
import { isSampled, isUnnamed, OUTSIDE, plainName, sourceOf } from "@rankscope/core/internal";
import { SPREAD_COLUMNS, timeBreakdown } from "../breakdown.js";
import { TIME_CLASSES, TimeClass } from "../time-classes.js";
import { cellsOf, largestFirst, sumProfile, type Totals } from "./totals.js";

/**
 * Exclusive time by region on the threads that the breakdown counts, for the classes that `accepts`. What runs inside
 * an MPI call is charged to that call. The key after the last region stands for time in no region.
 */
export async function totalsByOwner(run: Run, accepts: (timeClass: number) => boolean): Promise<Totals> {
  const [{ callPaths }, { owner, timeClass, counted, ranks }] = await Promise.all([
    run.get(PROFILE),
    timeBreakdown(run),
  ]);
  const outside = run.definitions.regions.length;
  const keyOf = owner.map((node) =>
    !accepts(timeClass[node]) ? -1 : node === ROOT ? outside : run.callTree.region[node],
  );
  const nested = Uint8Array.from(owner, (node, callPath) => Number(node !== callPath));
  return sumProfile(run, callPaths, ranks.length, { size: outside + 1, keyOf, nested, locations: counted });
}

function topTable(run: Run, name: string, title: string, totals: Totals, seconds: number, topRows: number): Table {
  const { regions } = run.definitions;
  const rows = largestFirst(totals, totals.exclusive)
    .filter((key) => totals.calls[key] > 0 || totals.exclusive[key] > 0)
    .map((key) => ({
      ...cellsOf(totals, key),
      region: regions[key]?.name ?? OUTSIDE,
      calls: regions[key] && !regions[key].isSampled ? totals.calls[key] : null,
      seconds: totals.exclusive[key],
      fraction: totals.exclusive[key] / seconds,
      source: sourceOf(regions[key]),
    }));
  return table(
    name,
    title,
    {
      region: "text",
      calls: "count",
      seconds: { unit: "seconds", label: "Time" },
      fraction: { unit: "fraction", label: "Share" },
      ...SPREAD_COLUMNS,
      minSeconds: { ...SPREAD_COLUMNS.minSeconds, detail: true },
      source: { unit: "text", detail: true },
    },
    rows,
    { topRows },
  );
}

/** The table `mpiFunctions`. A call made inside another MPI call counts for the outer one only. */
export async function mpiFunctionsTable(run: Run, topRows = 5): Promise<Table> {
  const [totals, { seconds }] = await Promise.all([
    totalsByOwner(run, (timeClass) => TIME_CLASSES[timeClass].isMpi),
    timeBreakdown(run),
  ]);
  return topTable(run, "mpiFunctions", "MPI functions", totals, seconds, topRows);
}

/** The table `hotspots`: computation by region, on all threads. */
export async function hotspotsTable(run: Run, topRows = 5): Promise<Table> {
  const [{ callPaths }, { timeClass, ranks }] = await Promise.all([run.get(PROFILE), timeBreakdown(run)]);
  const { locations, regions } = run.definitions;
  const { first, id, seconds } = callPaths;
  // Only a main thread works while it is in no region.
  const exclusive = seconds?.exclusive.slice() ?? new Float64Array(id.length);
  let whole = 0;
  for (const [location, { rank, kind }] of locations.entries()) {
    for (let row = first[location]; row < first[location + 1] && kind === "thread"; row++) {
      whole += exclusive[row];
      if (id[row] === ROOT && locations[location - 1]?.rank === rank) exclusive[row] = 0;
    }
  }
  const keyOf = Int32Array.from(timeClass, (own, node) =>
    own !== TimeClass.computation ? -1 : node === ROOT ? regions.length : run.callTree.region[node],
  );
  const threads = Uint8Array.from(locations, ({ kind }) => Number(kind === "thread"));
  const profile = { ...callPaths, seconds: seconds && { ...seconds, exclusive } };
  const totals = sumProfile(run, profile, ranks.length, { size: regions.length + 1, keyOf, locations: threads });
  const hotspots = topTable(run, "hotspots", "Hotspots", totals, whole, topRows);
  const columns = hotspots.columns.map((column) => {
    if (column.name === "region") return { ...column, values: Array.from(column.values as string[], readable) };
    // A sampled function's "calls" are only runs of samples.
    return column.name === "calls" && isSampled(run)
      ? { ...column, values: Array.from(column.values, () => null), detail: true }
      : column;
  });
  return { ...hotspots, display: { ...hotspots, columns } };
}

const readable = (name: string): string =>
  name === OUTSIDE ? "code in no recorded function" : isUnnamed(name) ? plainName(name) : name;
