import type { Communicator } from "@rankscope/core";
import { type RankFiles, splitWords } from "./ranks.js";

/** How one rank's events name communicators. */
export interface LocalCommunicators {
  /** By the rank's own id: the run's. */
  readonly ids: Map<number, number>;
  /** By the run's id: which of an inter-communicator's groups holds the rank's peers, where it is the second. */
  readonly peersInSecond: Set<number>;
}

export interface Communicators {
  readonly definitions: Communicator[];
  /** By communicator, its one or two groups: the world rank of each member, or -1 for one that was not recorded. */
  readonly groups: Int32Array[][];
  readonly local: LocalCommunicators[];
}

/** Puts each communicator together from the places that its members wrote down. */
export function joinCommunicators(ranks: readonly RankFiles[]): Communicators {
  const byIdentity = new Map<string, number>();
  const names: string[] = [];
  const groups: Int32Array[][] = [];
  const local = ranks.map(({ definitions }, rank) => {
    const own: LocalCommunicators = { ids: new Map(), peersInSecond: new Set() };
    for (const line of definitions.all("communicator")) {
      const words = splitWords(line, 6);
      const [localId, , side, place, size, remoteSize] = words.map(Number);
      const isSize = (value: number): boolean => Number.isInteger(value) && value >= 0 && value <= ranks.length;
      if (!isSize(size) || !isSize(remoteSize) || !(side === 0 || (side === 1 && remoteSize > 0))) continue;
      const id = byIdentity.get(words[1]) ?? groups.length;
      if (id === groups.length) {
        const sizes = remoteSize === 0 ? [size] : side === 0 ? [size, remoteSize] : [remoteSize, size];
        byIdentity.set(words[1], id);
        groups.push(sizes.map((length) => new Int32Array(length).fill(-1)));
        names.push(words[6]);
      }
      if (!groups[id][side]) continue;
      groups[id][side][place] = rank;
      own.ids.set(localId, id);
      if (groups[id].length === 2 && side === 0) own.peersInSecond.add(id);
    }
    return own;
  });
  if (names[0] === "MPI_COMM_WORLD") groups[0][0] = groups[0][0].map((_, rank) => rank);

  // A program may duplicate a communicator, or open a file, thousands of times.
  const distinct = new Map<string, Int32Array>();
  const shared = (members: Int32Array): Int32Array => {
    const key = members.join();
    if (!distinct.has(key)) distinct.set(key, members);
    return distinct.get(key) as Int32Array;
  };
  const definitions = groups.map((both, id) => {
    const [members, remoteRanks] = both.map((group) => shared(group.filter((rank) => rank >= 0)));
    return { name: names[id], ranks: members, ...(remoteRanks && { remoteRanks }) };
  });
  return { definitions, groups: groups.map((both) => both.map(shared)), local };
}
