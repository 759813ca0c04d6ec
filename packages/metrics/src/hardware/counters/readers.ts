import { PROFILE, type Run, SCOPE } from "@rankscope/core";
import type { Events } from "./events.js";

/** Who read a node's counter. By location: 1 over the readers on its node, or 0 if it is none of them. */
export interface NodeReaders {
  readonly ofAll: Float64Array;
  readonly ofSelected: Float64Array;
}

/** How each counter was read, by counter. */
export interface Readers {
  /** Undefined for a thread's own counter. */
  readonly ofNode: readonly (NodeReaders | undefined)[];
  /** Read beside the program, by a sampler or a helper process, so no count belongs to a region. */
  readonly isSampled: readonly boolean[];
}

/** Every rank may read its node's counters, or only one, or a process that does nothing else. */
export async function readersOf(run: Run, events: Events, nodeOfRank: Int32Array): Promise<Readers> {
  const { locations } = run.definitions;
  const hasSampler = locations.some(({ kind }) => kind === "metric");
  if (!hasSampler && !events.perNode.includes(true)) return { ofNode: [], isSampled: [] };
  const [{ callPaths }, scope] = await Promise.all([run.whole.get(PROFILE), run.get(SCOPE)]);
  const { first } = callPaths;
  const counting = callPaths.counters.map(({ exclusive }) =>
    [...locations.keys()].filter((at) => exclusive.subarray(first[at], first[at + 1]).some((count) => count !== 0)),
  );

  const weights = (readers: readonly number[]): Float64Array => {
    const nodeOf = (location: number): number => nodeOfRank[locations[location].rank];
    const onNode = new Map<number, number>();
    for (const location of readers) onNode.set(nodeOf(location), (onNode.get(nodeOf(location)) ?? 0) + 1);
    const byLocation = new Float64Array(locations.length);
    for (const location of readers)
      byLocation[location] = nodeOf(location) < 0 ? Number.NaN : 1 / (onNode.get(nodeOf(location)) as number);
    return byLocation;
  };
  const ofNode = counting.map((some, counter) => {
    if (!events.perNode[counter]) return undefined;
    // A counter that stayed at zero was read all the same. A rank's threads all read the same value.
    const readers = (some.length > 0 ? some : [...locations.keys()]).filter(
      (location, index, all) => locations[location].rank !== locations[all[index - 1]]?.rank,
    );
    const selected = readers.filter((location) => scope.ranks[locations[location].rank] === 1);
    return { ofAll: weights(readers), ofSelected: weights(selected) };
  });
  const isSampled = counting.map((some) =>
    some.length > 0 ? some.every((location) => locations[location].kind === "metric") : false,
  );
  return { ofNode, isSampled };
}
