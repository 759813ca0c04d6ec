import { OUTSIDE, PROFILE, ROOT, type Run } from "@rankscope/core";
import type { CallPathTotals } from "@rankscope/timeline/internal";
import type { Palette } from "../charts/palette.js";
import { clipped } from "./section.js";

export interface ProfileEntry {
  readonly name: string;
  readonly colour: string;
  /** Null for time in no region. */
  readonly calls: number | null;
  readonly exclusiveSeconds: number;
}

export interface TreeNode extends ProfileEntry {
  /** The call path. */
  readonly id: number;
  /** 0 for an outermost region. */
  readonly depth: number;
  readonly inclusiveSeconds: number;
}

/** The function profile and the call tree of a run, or of a part of it. Both keep only their largest entries. */
export interface ProfileView {
  readonly seconds: number;
  readonly functions: readonly ProfileEntry[];
  readonly functionCount: number;
  /** Depth first, with the larger of two siblings first. */
  readonly tree: readonly TreeNode[];
}

const MAX_FUNCTIONS = 200;
const MAX_NODES = 1500;

/** The run's profile, summed over its locations. The seconds are 0 if it measured no time. */
export async function profileTotals(run: Run): Promise<CallPathTotals> {
  const { id, calls, seconds } = (await run.get(PROFILE)).callPaths;
  const totals = { seconds: new Float64Array(run.callTree.length), calls: new Float64Array(run.callTree.length) };
  for (let row = 0; row < id.length; row++) {
    totals.seconds[id[row]] += seconds?.exclusive[row] || 0;
    totals.calls[id[row]] += calls[row] || 0;
  }
  return totals;
}

function flatProfile(
  { callTree, definitions }: Run,
  totals: CallPathTotals,
  grouped: boolean,
): Omit<ProfileEntry, "colour">[] {
  const entries = new Map<string, { name: string; calls: number; exclusiveSeconds: number }>();
  for (let node = ROOT + 1; node < totals.seconds.length; node++) {
    if (totals.seconds[node] === 0 && totals.calls[node] === 0) continue;
    const region = definitions.regions[callTree.region[node]];
    const name = grouped && region.paradigm === "mpi" ? "MPI" : region.name;
    const entry = entries.get(name) ?? { name, calls: 0, exclusiveSeconds: 0 };
    entries.set(name, entry);
    entry.calls += totals.calls[node];
    entry.exclusiveSeconds += totals.seconds[node];
  }
  const outside = { name: OUTSIDE, calls: null, exclusiveSeconds: totals.seconds[ROOT] };
  return [...entries.values(), ...(outside.exclusiveSeconds > 0 ? [outside] : [])].sort(
    (a, b) => b.exclusiveSeconds - a.exclusiveSeconds || (b.calls ?? 0) - (a.calls ?? 0),
  );
}

/** Hands out a run's colours, the most distinct ones to the regions with the most time. */
export async function learnColours(run: Run, palette: Palette): Promise<void> {
  const totals = await profileTotals(run);
  const byName = new Map(run.definitions.regions.map((region) => [region.name, region]));
  const names = flatProfile(run, totals, false).map(({ name }) => name);
  if (names.find((name) => byName.get(name)?.paradigm !== "mpi") === OUTSIDE) palette.showOutsideAsComputation();
  palette.learn([
    ...names.flatMap((name) => byName.get(name) ?? []),
    ...Array.from(run.callTree.region.subarray(1, run.callTree.length), (region) => run.definitions.regions[region]),
  ]);
}

function largestNodes({ callTree, definitions }: Run, totals: CallPathTotals, palette: Palette): TreeNode[] {
  // Summed from exclusive times, which add up also in profiles whose inclusive times overlap.
  const inclusive = totals.seconds.map((seconds) => Math.max(0, seconds));
  const callsBelow = totals.calls.slice();
  for (let node = inclusive.length - 1; node > ROOT; node--) {
    inclusive[callTree.parent[node]] += inclusive[node];
    callsBelow[callTree.parent[node]] += callsBelow[node];
  }
  const weight = inclusive[ROOT] > 0 ? inclusive : callsBelow;
  const present = Int32Array.from(weight.keys()).filter(
    (node) => node !== ROOT && inclusive[node] + callsBelow[node] > 0,
  );
  // A parent weighs no less than its child and has the lower id, so it is kept whenever the child is.
  const kept = present.sort((a, b) => weight[b] - weight[a] || a - b).subarray(0, MAX_NODES);
  const children = new Map<number, number[]>([[ROOT, []]]);
  for (const node of kept) {
    children.get(callTree.parent[node])?.push(node);
    children.set(node, []);
  }
  const nodes: TreeNode[] = [];
  const visit = (node: number, depth: number): void => {
    const { name } = definitions.regions[callTree.region[node]];
    nodes.push({
      id: node,
      depth,
      name: clipped(name),
      colour: palette.region(name),
      calls: totals.calls[node],
      exclusiveSeconds: totals.seconds[node],
      inclusiveSeconds: inclusive[node],
    });
    for (const child of children.get(node) ?? []) visit(child, depth + 1);
  };
  for (const node of children.get(ROOT) ?? []) visit(node, 0);
  return nodes;
}

export function viewProfile(run: Run, totals: CallPathTotals, grouped: boolean, palette: Palette): ProfileView {
  const functions = flatProfile(run, totals, grouped);
  return {
    seconds: totals.seconds.reduce((sum, seconds) => sum + seconds, 0),
    functions: functions
      .slice(0, MAX_FUNCTIONS)
      .map((entry) => ({ ...entry, name: clipped(entry.name), colour: palette.region(entry.name) })),
    functionCount: functions.length,
    tree: largestNodes(run, totals, palette),
  };
}
