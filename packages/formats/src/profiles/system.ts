import { type Definitions, formatCount, formatRanks, type Location, type Warning } from "@rankscope/core";
import { checkLimit } from "@rankscope/core/internal";
import { max } from "d3-array";

/** A location that a file has data for. */
export interface Measured extends Location {
  readonly node?: string;
  /** Tells apart nodes of one name. */
  readonly nodeId?: number;
}

export interface System<T> {
  readonly definitions: Pick<Definitions, "ranks" | "locations" | "system" | "communicators">;
  /** One for each location; undefined where a rank has no data. */
  readonly measured: readonly (T | undefined)[];
  readonly warnings: Warning[];
}

/** Puts locations in the model's order, keeping that within a rank. A rank with none gets an empty one. */
export function arrangeLocations<T extends Measured>(found: readonly T[], path: string, statedRanks = 0): System<T> {
  const ranks = Math.max(statedRanks, max(found, ({ rank }) => rank + 1) ?? 0);
  checkLimit("locations", Math.max(ranks, found.length), path);
  const sorted = found.toSorted((a, b) => a.rank - b.rank);
  const locations: Location[] = [];
  const measured: (T | undefined)[] = [];
  const missing: number[] = [];
  const nodes: string[] = [];
  const nodeIndices = new Map<string | number, number>();
  const nodeOfRank = new Int32Array(ranks).fill(-1);
  for (let rank = 0, at = 0; rank < ranks; rank++) {
    if (sorted[at]?.rank !== rank) {
      missing.push(rank);
      locations.push({ name: "thread 0", kind: "thread", rank });
      measured.push(undefined);
    }
    for (; sorted[at]?.rank === rank; at++) {
      const { name, kind, node, nodeId = node } = sorted[at];
      locations.push({ name, kind, rank });
      measured.push(sorted[at]);
      if (!node || nodeId === undefined || nodeOfRank[rank] >= 0) continue;
      if (!nodeIndices.has(nodeId)) nodeIndices.set(nodeId, nodes.push(node) - 1);
      nodeOfRank[rank] = nodeIndices.get(nodeId) as number;
    }
  }
  const message =
    `There is no data for ${formatRanks(missing)} (${formatCount(missing.length)} of ${formatCount(ranks)}). ` +
    "Totals are lower bounds, and an imbalance may go unseen.";
  return {
    definitions: { ranks, locations, system: { nodes, nodeOfRank }, communicators: [] },
    measured,
    warnings: missing.length > 0 ? [{ code: "missing-ranks", message, repair: true, blind: true }] : [],
  };
}
