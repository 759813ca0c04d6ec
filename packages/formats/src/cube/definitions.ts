import { CallTree, InputError, type Paradigm, type Region, RegionTable, ROOT } from "@rankscope/core";
import { fortranName, regionNamed } from "../names.js";
import { arrangeLocations, type Measured, type System } from "../profiles/system.js";
import { type Anchor, type Element, field } from "./anchor.js";

const PARADIGMS = new Map<string, Paradigm>([
  ["mpi", "mpi"],
  ["openmp", "openmp"],
  ["measurement", "measurement"],
  ["io", "io"],
  ...["cuda", "hip", "opencl", "openacc"].map((name) => [name, "device"] as const),
]);

/** Names stay as Score-P wrote them, which is how the OTF2 trace of the same run has them. */
function regionOf(element: Element): Region {
  const name = fortranName(field(element, "name")) || "(unnamed)";
  const [written, role] = [field(element, "paradigm"), field(element, "role")];
  // Early versions name no paradigm, and call the stretch from MPI_Init to MPI_Finalize an MPI region, PARALLEL.
  const guessed = written === "" || written === "unknown" ? regionNamed(name) : undefined;
  const paradigm = name === "PARALLEL" ? "user" : (guessed?.paradigm ?? PARADIGMS.get(written) ?? "user");
  const openMpRole = role.includes("barrier") ? "barrier" : role === "parallel" ? "parallel" : guessed?.role;
  const file = paradigm === "mpi" || paradigm === "measurement" ? "" : field(element, "mod");
  const line = Number(field(element, "begin"));
  return {
    name,
    paradigm,
    ...(role === "phase" ? { role } : paradigm === "openmp" && openMpRole && { role: openMpRole }),
    ...(file && { file }),
    ...(file && line > 0 && Number.isSafeInteger(line) && { line }),
  };
}

/** The program itself, THREADS, TASKS and KERNELS only group call paths. A trace has no such regions. */
function isGrouping(element: Element): boolean {
  const isArtificial = field(element, "role") === "artificial" && field(element, "paradigm") === "measurement";
  return isArtificial && !/^(TRACE BUFFER FLUSH|MEASUREMENT OFF)$/.test(field(element, "name"));
}

export interface Program {
  /** That of the artificial root, if there is one. */
  readonly name: string;
  readonly tree: CallTree;
  readonly regions: readonly Region[];
  /** By call node. */
  readonly callPaths: Int32Array;
  /** 1 for a call node that was dropped: its time is its parent's, and its visits are no calls. */
  readonly isDropped: Uint8Array;
}

export function resolveProgram({ regions, parents, callees }: Anchor, path: string): Program {
  const elements = new Map(regions.map((element) => [field(element, "id"), element]));
  const table = new RegionTable();
  const ids = new Map<Element, number>();
  const tree = new CallTree();
  const callPaths = new Int32Array(parents.length);
  const isDropped = new Uint8Array(parents.length);
  for (const [node, parent] of parents.entries()) {
    const element = elements.get(callees[node]);
    if (!element) throw new InputError(`${path}: a call path names a region that is not defined. Copy the file again.`);
    const above = parent < 0 ? ROOT : callPaths[parent];
    if (above === ROOT && isGrouping(element)) {
      isDropped[node] = 1;
      continue;
    }
    if (!ids.has(element)) ids.set(element, table.add(regionOf(element)));
    callPaths[node] = tree.child(above, ids.get(element) as number);
  }
  const name = isDropped[0] ? field(elements.get(callees[0]), "name") : "";
  return { name, tree, regions: table.regions, callPaths, isDropped };
}

/** `column` is the location's place in a row of values. */
export type CubeLocation = Measured & { readonly column: number };

function kindOf(location: Element): Measured["kind"] {
  const type = field(location, "type");
  return /gpu|accelerator/i.test(type) ? "device" : /metric/i.test(type) ? "metric" : "thread";
}

/** A GPU's context is a group of its own, which names the process that created it. */
function ranksOfGroups(groups: readonly Element[]): Map<Element | undefined, number> {
  const processes = groups.filter((group) => /^(process)?$/i.test(field(group, "type")));
  const stated = processes.map((group) => Number(field(group, "rank")));
  const isUsable =
    stated.every((rank) => Number.isInteger(rank) && rank >= 0) && new Set(stated).size === stated.length;
  const ranks = new Map<Element | undefined, number>(processes.map((group, at) => [group, isUsable ? stated[at] : at]));
  const byName = new Map(processes.map((group) => [field(group, "name"), ranks.get(group)]));
  let previous = 0;
  for (const group of groups) {
    previous = ranks.get(group) ?? byName.get(field(group, "Creating location group")) ?? previous;
    ranks.set(group, previous);
  }
  return ranks;
}

export function resolveSystem({ groups, locations, systemNodes }: Anchor, path: string): System<CubeLocation> {
  const ranks = ranksOfGroups(groups);
  const nodeIds = new Map<Element | undefined, number>(systemNodes.map((node, id) => [node, id]));
  const hosts = new Map<Element | undefined, Element>();
  for (const node of systemNodes) {
    const host = hosts.get(node.parent) ?? (field(node, "class") === "node" ? node : undefined);
    if (host) hosts.set(node, host);
  }
  const found = locations.map((location): CubeLocation => {
    const host = hosts.get(location.parent?.parent) ?? location.parent?.parent;
    return {
      name: field(location, "name"),
      kind: kindOf(location),
      rank: ranks.get(location.parent) ?? 0,
      node: field(host, "name").replace(/^node /, ""),
      nodeId: nodeIds.get(host),
      column: Number(field(location, "id")),
    };
  });
  const columns = new Set(found.map(({ column }) => column));
  if (!found.every((_, column) => columns.has(column))) {
    throw new InputError(`${path}: its threads are not numbered from 0 without gaps. Copy the file again.`);
  }
  const kinds = ["thread", "device", "metric"];
  found.sort((a, b) => kinds.indexOf(a.kind) - kinds.indexOf(b.kind) || a.column - b.column);
  return arrangeLocations(found, path);
}
