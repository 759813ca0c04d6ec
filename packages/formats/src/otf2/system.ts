import type { Definitions, Location, SystemTree } from "@rankscope/core";
import type { GlobalDefinitions, LocationId } from "./global-definitions.js";
import { LocationType, Otf2Paradigm } from "./records.js";

/** Who ran: the ranks, their locations in the model's order, and their nodes. */
export interface System extends Pick<Definitions, "ranks" | "locations" | "system" | "rankProperties"> {
  /** The file's id of each of `locations`. */
  readonly ids: readonly LocationId[];
  readonly rankOfId: ReadonlyMap<LocationId, number>;
}

const KINDS: Readonly<Record<number, Location["kind"]>> = {
  [LocationType.Stream]: "device",
  [LocationType.Metric]: "metric",
};
/** Real system trees have a few levels; a damaged one may be a circle. */
const MAX_TREE_DEPTH = 64;
const KIND_ORDER: readonly Location["kind"][] = ["thread", "device", "metric"];

/** Each rank's main thread: MPI's ranks in their order, then the processes that never called MPI. */
function mainThreads(raw: GlobalDefinitions): LocationId[] {
  const mains = [...new Set(raw.commLocations.get(Otf2Paradigm.MPI))].filter((id) => raw.locations.has(id));
  const covered = new Set(mains.map((id) => raw.locations.get(id)?.group));
  const byGroup = [...raw.locations].sort(([a, x], [b, y]) => x.group - y.group || Number(a > b) - Number(a < b));
  for (const [id, { type, group }] of byGroup) {
    if (covered.has(group) || type in KINDS) continue;
    covered.add(group);
    mains.push(id);
  }
  return mains.length > 0 ? mains : byGroup.slice(0, 1).map(([id]) => id);
}

/** The tree node above `start` that stands for a host, or else `start` itself. */
function hostAbove(raw: GlobalDefinitions, start: number): number {
  for (let id = start, steps = MAX_TREE_DEPTH; steps > 0; steps--) {
    const node = raw.treeNodes.get(id);
    if (!node) break;
    if (raw.sharedMemoryNodes.has(id) || raw.text(node.className) === "node") return id;
    id = node.parent;
  }
  return raw.treeNodes.has(start) ? start : -1;
}

function systemTree(raw: GlobalDefinitions, groups: readonly number[]): SystemTree {
  const nodes: string[] = [];
  const indices = new Map<number, number>([[-1, -1]]);
  const nodeOfRank = Int32Array.from(groups, (group) => {
    const host = hostAbove(raw, raw.locationGroups.get(group)?.treeNode ?? -1);
    if (!indices.has(host)) indices.set(host, nodes.push(raw.text(raw.treeNodes.get(host)?.name ?? -1)) - 1);
    return indices.get(host) as number;
  });
  return { nodes, nodeOfRank };
}

export function resolveSystem(raw: GlobalDefinitions): System {
  const mains = mainThreads(raw);
  const rankOfMain = new Map(mains.map((id, rank) => [id, rank]));
  const groups = mains.map((id) => raw.locations.get(id)?.group ?? -1);
  const rankOfGroup = new Map(groups.map((group, rank) => [group, rank]));
  const all = [...raw.locations].map(([id, { name, type, group }]) => {
    // A GPU context is a group of its own, which names the process that created it.
    const creator = raw.locationGroups.get(group)?.creator ?? -1;
    const rank = rankOfMain.get(id) ?? rankOfGroup.get(group) ?? rankOfGroup.get(creator) ?? 0;
    const kind = KINDS[type] ?? "thread";
    return {
      id,
      order: rankOfMain.has(id) ? -1 : KIND_ORDER.indexOf(kind),
      location: { name: raw.text(name), kind, rank },
    };
  });
  all.sort((a, b) => a.location.rank - b.location.rank || a.order - b.order || (a.id < b.id ? -1 : 1));

  const properties = new Map<string, (string | undefined)[]>();
  for (const { group, name, value } of raw.groupProperties) {
    const rank = rankOfGroup.get(group);
    if (rank === undefined) continue;
    const values = properties.get(raw.text(name)) ?? new Array(mains.length).fill(undefined);
    values[rank] = raw.text(value);
    properties.set(raw.text(name), values);
  }
  return {
    ranks: mains.length,
    locations: all.map(({ location }) => location),
    ids: all.map(({ id }) => id),
    rankOfId: new Map(all.map(({ id, location }) => [id, location.rank])),
    system: systemTree(raw, groups),
    rankProperties: Object.fromEntries(properties),
  };
}
