import { callPathNamer, PROFILE, plural, ROOT, type Run, type Table, table } from "@rankscope/core";
import { regionNameAt, shortName, UNKNOWN_CALLERS } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { PROFILE_COLUMNS } from "./flat.js";
import { cellsOf, largestFirst, sumProfile, type Totals } from "./totals.js";

const TREE_ROWS = 25;
/** Indented names need the width more than the spread over ranks does. */
const TREE_COLUMNS = {
  region: "text",
  ...PROFILE_COLUMNS,
  meanSeconds: { ...PROFILE_COLUMNS.meanSeconds, detail: true },
  maxSeconds: { ...PROFILE_COLUMNS.maxSeconds, detail: true },
} as const;

export async function callPathTotals(run: Run): Promise<Totals> {
  const [{ callPaths }, { ranks }] = await Promise.all([run.get(PROFILE), timeBreakdown(run)]);
  return sumProfile(run, callPaths, ranks.length, { size: run.callTree.length });
}

/** The heaviest call paths as an indented tree. No child outweighs its parent, so they are connected. */
function treeTable(run: Run, totals: Totals, heaviestFirst: readonly number[]): Table {
  const shown = heaviestFirst.slice(0, TREE_ROWS);
  const { parent } = run.callTree;
  // Where a profile does not know a region's callers, its parent has no row.
  const indent = (node: number, depth: number): string =>
    depth === 0 && parent[node] !== ROOT ? `${UNKNOWN_CALLERS} > ` : "· ".repeat(depth);
  const below = (node: number, depth: number): { region: string }[] => [
    {
      ...cellsOf(totals, node, run.definitions.regions[run.callTree.region[node]]),
      region: indent(node, depth) + shortName(regionNameAt(run, node)),
    },
    ...shown.filter((child) => parent[child] === node).flatMap((child) => below(child, depth + 1)),
  ];
  const rows = shown.filter((node) => !shown.includes(parent[node])).flatMap((node) => below(node, 0));
  const left = heaviestFirst.length - shown.length;
  const { locations, ranks } = run.definitions;
  const notes = [
    locations.filter(({ kind }) => kind === "thread").length > ranks &&
      "A call path includes the threads that it starts.",
    left > 0 && `JSON and CSV hold ${plural(left, "more call path")}.`,
  ];
  return table("callPaths", "Call tree", TREE_COLUMNS, rows, {
    topRows: TREE_ROWS,
    note: notes.filter(Boolean).join(" ") || undefined,
  });
}

export async function callPathsTable(run: Run): Promise<Table> {
  const totals = await callPathTotals(run);
  const namesOf = callPathNamer(run);
  const { inclusive } = totals;
  // Ids break ties, so that a parent comes before a child that has all its time.
  const nodes = (
    Number.isNaN(inclusive[ROOT])
      ? largestFirst(totals, inclusive)
      : totals.keys.toSorted((a, b) => inclusive[b] - inclusive[a] || a - b)
  ).filter((node) => node !== ROOT);
  const isFlat = nodes.every((node) => run.callTree.parent[node] === ROOT);
  const rows = nodes.map((node) => ({
    callPath: namesOf(node),
    ...cellsOf(totals, node, run.definitions.regions[run.callTree.region[node]]),
  }));
  return table("callPaths", "Call paths", { callPath: "callPath", ...PROFILE_COLUMNS }, rows, {
    detail: isFlat,
    display: isFlat ? undefined : treeTable(run, totals, nodes),
  });
}
