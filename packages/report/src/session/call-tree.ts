import { PROFILE, ROOT, type Run } from "@rankscope/core";
import { OUTSIDE, sourceOf } from "@rankscope/core/internal";
import type { CallPathTotals } from "@rankscope/timeline/internal";
import type { Palette } from "../charts/palette.js";
import { clipped } from "./section.js";

export interface ProfileEntry {
  readonly name: string;
  readonly colour: string;
  /** Null for time in no region. */
  readonly calls: number | null;
  readonly exclusiveSeconds: number;
  /** As in "amr.c:10". */
  readonly source?: string;
}

export interface TreeNode extends ProfileEntry {
  /** The call path. */
  readonly id: number;
  /** 0 for an outermost region. */
  readonly depth: number;
  readonly inclusiveSeconds: number;
  /** The exclusive times at and below it. That is less than its inclusive time where callers are not known. */
  readonly subtreeSeconds: number;
}

/** The function profile and the call tree of a run, or of a part of it. Both keep only their largest entries. */
export interface ProfileView {
  readonly seconds: number;
  readonly functions: readonly ProfileEntry[];
  readonly functionCount: number;
  /** Depth first, with the larger of two siblings first. */
  readonly tree: readonly TreeNode[];
}

/** A profile's inclusive times need not follow from its exclusive ones. */
type Totals = CallPathTotals & { readonly inclusive?: Float64Array };

const MAX_FUNCTIONS = 200;
const MAX_NODES = 1500;

/**
 * The run's profile, summed over its locations. The seconds are 0 if it measured no time. Time in no region counts on
 * the locations that have a 1 in `working`, by default the main threads.
 */
export async function profileTotals(run: Run, working?: Uint8Array): Promise<Totals> {
  const { first, id, calls, seconds } = (await run.get(PROFILE)).callPaths;
  const { locations } = run.definitions;
  const [exclusive, inclusive, counts] = [0, 1, 2].map(() => new Float64Array(run.callTree.length));
  for (const [location, { rank }] of locations.entries()) {
    const isWorking = working ? working[location] === 1 : locations[location - 1]?.rank !== rank;
    for (let row = first[location]; row < first[location + 1]; row++) {
      if (id[row] === ROOT && !isWorking) continue;
      exclusive[id[row]] += seconds?.exclusive[row] || 0;
      inclusive[id[row]] += seconds?.inclusive[row] || 0;
      counts[id[row]] += calls[row] || 0;
    }
  }
  return { seconds: exclusive, inclusive, calls: counts };
}

function flatProfile({ callTree, definitions }: Run, totals: Totals, grouped: boolean): Omit<ProfileEntry, "colour">[] {
  const entries = new Map<string, { name: string; calls: number; exclusiveSeconds: number; source?: string }>();
  for (let node = ROOT + 1; node < totals.seconds.length; node++) {
    if (totals.seconds[node] === 0 && totals.calls[node] === 0) continue;
    const region = definitions.regions[callTree.region[node]];
    const name = grouped && region.paradigm === "mpi" ? "MPI" : region.name;
    const entry = entries.get(name) ?? { name, calls: 0, exclusiveSeconds: 0, source: sourceOf(region) };
    entries.set(name, entry);
    const caller = definitions.regions[callTree.region[callTree.parent[node]]];
    // A call that MPI makes itself is no further call of MPI.
    if (name === region.name || caller?.paradigm !== "mpi") entry.calls += totals.calls[node];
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

function largestNodes({ callTree, definitions }: Run, totals: Totals, palette: Palette): TreeNode[] {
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
    const region = definitions.regions[callTree.region[node]];
    const { name } = region;
    nodes.push({
      id: node,
      depth,
      name: clipped(name),
      colour: palette.region(name),
      calls: totals.calls[node],
      exclusiveSeconds: totals.seconds[node],
      inclusiveSeconds: totals.inclusive?.[node] || inclusive[node],
      subtreeSeconds: inclusive[node],
      source: sourceOf(region),
    });
    for (const child of children.get(node) ?? []) visit(child, depth + 1);
  };
  const { inclusive: shown = weight } = weight === inclusive ? totals : {};
  for (const node of children.get(ROOT)?.sort((a, b) => shown[b] - shown[a]) ?? []) visit(node, 0);
  return nodes;
}

export function viewProfile(run: Run, totals: Totals, grouped: boolean, palette: Palette): ProfileView {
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
