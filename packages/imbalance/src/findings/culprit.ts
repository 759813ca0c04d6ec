import { plural, ROOT, type Run } from "@rankscope/core";
import { formatList, functionAt, isSampled, isUnnamed, regionNameAt } from "@rankscope/core/internal";
import type { Diagnosis } from "../causes/diagnosis.js";
import { type Cluster, mainFunctions } from "./clusters.js";

/** A function is named if it has this share of a cluster's costs. */
const MIN_NAMED_SHARE = 0.1;
const MAX_NAMED = 3;
/** A function stands for those below it if it has this share of their costs. */
const COVERS = 0.8;

/** The code behind a cluster, in the program's own names. */
export interface Culprit {
  readonly callPath: number;
  /** "solve (amr.c:10), smooth and 4 more functions" */
  readonly work: string;
  /** "solve", "these functions" or "that code" */
  readonly name: string;
  /** The recording does not show which function it is. */
  readonly isUnseen: boolean;
}

/** Stacks at MPI calls show who called MPI, so a function's own time includes all its callees that did not. */
const hasOnlyCallers = ({ metadata }: Run): boolean => metadata["recording level"] === "callpath";

/** Samples scatter one piece of work over the functions that it calls. Then the piece is named, not its largest scrap. */
function leadOf({ run, functions, communicates }: Diagnosis, cluster: Cluster): { lead: number; below: Uint8Array } {
  const { parent, length } = run.callTree;
  const inclusive = new Float64Array(length);
  for (const { callPath, ticks } of cluster.members) inclusive[functions[callPath]] += ticks;
  for (let node = length - 1; node > ROOT; node--) inclusive[parent[node]] += inclusive[node];
  let lead = functions[cluster.callPath];
  const ofFunction = cluster.byFunction.get(run.callTree.region[lead]) as number;
  let piece = lead;
  while (piece !== ROOT && parent[piece] !== ROOT && !communicates[parent[piece]]) piece = parent[piece];
  if (ofFunction < inclusive[piece] / 2) while (inclusive[lead] < COVERS * inclusive[piece]) lead = parent[lead];
  lead = functions[lead];
  const below = new Uint8Array(length);
  for (let node = lead; node < length && lead !== ROOT && !communicates[lead]; node++)
    below[node] = node === lead ? 1 : below[parent[node]];
  return { lead, below };
}

export function culpritOf(diagnosis: Diagnosis, cluster: Cluster): Culprit {
  const { run, functions, communicates } = diagnosis;
  const { lead, below } = leadOf(diagnosis, cluster);
  const { region } = run.callTree;
  const main = mainFunctions(cluster);
  const others = new Map<number, { callPath: number; ticks: number }>();
  for (const { callPath, ticks } of cluster.members) {
    const path = functions[callPath];
    if (below[path] || region[path] === region[lead] || !main.has(region[path])) continue;
    const known = others.get(region[path]) ?? { callPath: path, ticks: 0 };
    others.set(region[path], { ...known, ticks: known.ticks + ticks });
  }
  const listed = [...others.values()].sort((a, b) => b.ticks - a.ticks);
  const named = listed.filter(({ ticks }, at) => at < MAX_NAMED - 1 && ticks >= cluster.ticks * MIN_NAMED_SHARE);
  const more = listed.length - named.length;
  const isBelow = lead !== ROOT && hasOnlyCallers(run) && communicates[lead] === 1;
  const isUnseen = lead === ROOT || isBelow;
  const nameOf = (callPath: number, withSource = false): string =>
    callPath === ROOT && isSampled(run) ? "code that the samples do not show" : functionAt(run, callPath, withSource);
  const first = `${isBelow ? "code in or below " : ""}${nameOf(lead, true)}`;
  return {
    callPath: lead,
    work: formatList([
      first,
      ...named.map(({ callPath }) => nameOf(callPath)),
      ...(more > 0 ? [plural(more, "more function")] : []),
    ]),
    name:
      isUnseen || isUnnamed(regionNameAt(run, lead))
        ? "that code"
        : listed.reduce((sum, { ticks }) => sum + ticks, 0) > (1 - COVERS) * cluster.ticks
          ? "these functions"
          : functionAt(run, lead),
    isUnseen,
  };
}
