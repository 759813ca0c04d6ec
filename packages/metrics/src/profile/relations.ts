import {
  callPathNamer,
  type Finding,
  formatCallPath,
  formatPercent,
  formatSeconds,
  InputError,
  ROOT,
  type Run,
  type Table,
  table,
} from "@rankscope/core";
import {
  CALL_PATH_DETAIL,
  findRegions,
  regionNameAt,
  shortName,
  sourceOf,
  sum,
  UNKNOWN_CALLERS,
} from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { TIME_CLASSES, TimeClass } from "../time-classes.js";
import { callPathTotals } from "./call-paths.js";
import type { Totals } from "./totals.js";

/** Whether a call path's parent is its caller. */
export async function hasCallers(run: Run): Promise<boolean> {
  return !run.has(CALL_PATH_DETAIL) || (await run.get(CALL_PATH_DETAIL)) === "truncated";
}

interface Relation {
  readonly region: string;
  calls: number | null;
  seconds: number;
}

/** Who calls a region, or what it calls, and a sentence about the first of them. */
export async function relationsOf(
  run: Run,
  direction: "callers" | "callees",
  name: string,
): Promise<{ table: Table; verdict: string }> {
  const regions = findRegions(run, name);
  if (!(await hasCallers(run))) {
    throw new InputError(
      `${run.path}: this profile has no call paths, so --${direction} cannot be answered. With TAU, set TAU_CALLPATH=1.`,
    );
  }
  const { keys, calls, inclusive, exclusive } = await callPathTotals(run);
  const { parent, region } = run.callTree;
  const isUnder = run.callTree.under((id) => regions.includes(id));
  const isIt = (node: number): boolean => node > ROOT && regions.includes(region[node]);
  // Under recursion only outermost calls have time of their own to hand out, or it would be counted twice.
  const isOutermost = (node: number): boolean => isIt(node) && !isUnder[parent[node]];
  const relations = new Map<string, Relation>();
  const add = (label: string, count: number | null, seconds: number): void => {
    const relation = relations.get(label) ?? { region: label, calls: null, seconds: 0 };
    if (count !== null) relation.calls = (relation.calls ?? 0) + count;
    relation.seconds += seconds;
    relations.set(label, relation);
  };
  for (const node of keys) {
    if (direction === "callers") {
      if (isIt(node)) add(regionNameAt(run, parent[node]), calls[node], isOutermost(node) ? inclusive[node] : 0);
    } else {
      if (isOutermost(node)) add("(itself)", null, exclusive[node]);
      if (isIt(parent[node]))
        add(regionNameAt(run, node), calls[node], isOutermost(parent[node]) ? inclusive[node] : 0);
    }
  }
  const rows = [...relations.values()].sort((a, b) => b.seconds - a.seconds || (b.calls ?? 0) - (a.calls ?? 0));
  const total = sum(rows.map(({ seconds }) => seconds));
  const shown = shortName(run.definitions.regions[regions[0]].name);
  const where =
    rows[0]?.region === "(itself)"
      ? "in its own code"
      : `${direction === "callers" ? "under" : "in"} ${shortName(rows[0]?.region ?? "")}`;
  return {
    verdict:
      total > 0
        ? `${formatPercent(rows[0].seconds / total)} of the ${formatSeconds(total)} in ${shown} is ${where}.`
        : `No time was measured in ${shown}.`,
    table: table(
      direction,
      direction === "callers" ? `Callers of ${shown}` : `Called by ${shown}`,
      {
        region: "text",
        calls: "count",
        seconds: { unit: "seconds", label: "Inclusive" },
        fraction: { unit: "fraction", label: "Share" },
      },
      rows.map((row) => ({ ...row, fraction: row.seconds / total })),
    ),
  };
}

/** The region that most of some call paths' time lies under: their caller, or the nearest one above it. */
function commonCaller(
  run: Run,
  { inclusive }: Totals,
  nodes: readonly number[],
): { node: number; share: number } | undefined {
  const { parent, region } = run.callTree;
  const total = sum(nodes.map((node) => inclusive[node]));
  let above = nodes;
  for (let level = 0; level < 5; level++) {
    above = above.map((node) => Math.max(ROOT, parent[node]));
    const seconds = new Map<number, number>();
    for (const [at, node] of above.entries())
      seconds.set(region[node], (seconds.get(region[node]) ?? 0) + inclusive[nodes[at]]);
    const node = above.reduce((best, other) =>
      (seconds.get(region[other]) ?? 0) > (seconds.get(region[best]) ?? 0) ? other : best,
    );
    const share = (seconds.get(region[node]) ?? 0) / total;
    if (share < 0.5) continue;
    // That MPI is called from main tells nobody anything.
    const isTrivial =
      (parent[node] <= ROOT && !(inclusive[node] < 0.9 * inclusive[ROOT])) ||
      /^main_*$/i.test(shortName(regionNameAt(run, node)));
    return isTrivial || regionNameAt(run, node) === UNKNOWN_CALLERS ? undefined : { node, share };
  }
  return undefined;
}

/** For each MPI function with at least `minShare` of the run, the part of the program that it mostly serves. */
export async function callPathFindings(run: Run, minShare: number): Promise<Finding[]> {
  const { seconds: runSeconds, timeClass, owner } = await timeBreakdown(run);
  if (runSeconds === 0 || !(await hasCallers(run))) return [];
  const totals = await callPathTotals(run);
  const { inclusive } = totals;
  const byFunction = new Map<string, number[]>();
  for (const node of totals.keys.toSorted((a, b) => inclusive[b] - inclusive[a])) {
    if (owner[node] !== node || !TIME_CLASSES[timeClass[node]].isMpi || timeClass[node] === TimeClass.initFinalize)
      continue;
    const name = regionNameAt(run, node);
    byFunction.get(name)?.push(node) ?? byFunction.set(name, [node]);
  }
  const namesOf = callPathNamer(run);
  return [...byFunction].flatMap(([name, nodes]): Finding[] => {
    const seconds = sum(nodes.map((node) => inclusive[node]));
    const caller = seconds > 0 && seconds >= minShare * runSeconds ? commonCaller(run, totals, nodes) : undefined;
    if (!caller) return [];
    const callerName = shortName(regionNameAt(run, caller.node));
    return [
      {
        id: "call-path",
        title: `${formatPercent(caller.share)} of the time in ${name} is under ${callerName}. ${name} takes ${formatPercent(seconds / runSeconds)} of the run.`,
        advice: `Look at ${callerName} first. ${run.trace ? '"rankscope causes" tells' : "A trace would tell"} how much of this is waiting, and for whom.`,
        seconds: seconds * caller.share,
        callPath: namesOf(caller.node),
        source: sourceOf(run.definitions.regions[run.callTree.region[caller.node]]),
        evidence:
          nodes.length > 1
            ? nodes
                .slice(0, 3)
                .map(
                  (node) =>
                    `${formatSeconds(inclusive[node])} in ${formatCallPath(namesOf(node).slice(-4).map(shortName))}`,
                )
            : undefined,
      },
    ];
  });
}
