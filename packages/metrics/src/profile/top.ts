import { OUTSIDE, PROFILE, ROOT, type Run, sourceOf, type Table, table } from "@rankscope/core";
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

async function topTable(
  run: Run,
  name: string,
  title: string,
  accepts: (timeClass: number) => boolean,
  topRows: number,
): Promise<Table> {
  const [totals, { seconds }] = await Promise.all([totalsByOwner(run, accepts), timeBreakdown(run)]);
  const { regions } = run.definitions;
  const rows = largestFirst(totals, totals.exclusive)
    .filter((key) => totals.calls[key] > 0 || totals.exclusive[key] > 0)
    .map((key) => ({
      ...cellsOf(totals, key),
      region: regions[key]?.name ?? OUTSIDE,
      calls: regions[key] ? totals.calls[key] : null,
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
export function mpiFunctionsTable(run: Run, topRows = 5): Promise<Table> {
  return topTable(run, "mpiFunctions", "MPI functions", (timeClass) => TIME_CLASSES[timeClass].isMpi, topRows);
}

/** The table `hotspots`: computation by region. */
export function hotspotsTable(run: Run, topRows = 5): Promise<Table> {
  return topTable(run, "hotspots", "Hotspots", (timeClass) => timeClass === TimeClass.computation, topRows);
}
