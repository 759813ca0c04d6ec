import type { Communicators } from "./communicators.js";
import type { RankFiles } from "./ranks.js";

/** By `channelKey`: how many of a rank's first operations have their partner before the start of its trace. */
export type Unpaired = Map<string, number>;

export type Direction = "send" | "receive" | "collective";

/** In the run's communicator ids and world ranks. A collective has no peer and no tag. */
export function channelKey(direction: Direction, communicator: number, peer = 0, tag = 0): string {
  return `${direction} ${communicator} ${peer} ${tag}`;
}

/** Operations are paired by counting, so after --start-after every rank must begin with the same one. */
export function findUnpaired(ranks: readonly RankFiles[], { groups, local }: Communicators): Unpaired[] {
  const unpaired = ranks.map((): Unpaired => new Map());
  const add = (rank: number, key: string, count: number): void => {
    unpaired[rank]?.set(key, (unpaired[rank].get(key) ?? 0) + count);
  };
  const mostCollectives = new Map<number, number>();
  for (const [rank, { definitions }] of ranks.entries()) {
    for (const line of definitions.all("skipped")) {
      const [direction, ...words] = line.split(" ") as [Direction, ...string[]];
      const [localId, member, tag, count] = words.map(Number);
      const id = local[rank].ids.get(localId);
      if (id === undefined) continue;
      if (direction === "collective") {
        mostCollectives.set(id, Math.max(count, mostCollectives.get(id) ?? 0));
        add(rank, channelKey(direction, id), -count);
      } else {
        const peer = groups[id][Number(local[rank].peersInSecond.has(id))][member];
        add(rank, channelKey(direction, id, peer, tag), -count);
        add(peer, channelKey(direction === "send" ? "receive" : "send", id, rank, tag), count);
      }
    }
  }
  for (const [id, most] of mostCollectives) {
    for (const members of groups[id]) for (const rank of members) add(rank, channelKey("collective", id), most);
  }
  return unpaired.map((counts) => new Map([...counts].filter(([, count]) => count > 0)));
}
