import type { Communicator } from "@rankscope/core";
import type { Process } from "./process.js";

/** A communicator as one of its members sees it. */
export interface Known {
  readonly id: number;
  readonly size: number;
  /** By rank in the communicator: the rank in the run, for those whose files are there. */
  readonly peers: ReadonlyMap<number, number>;
}

/** Joins what each process says about its communicators. */
export class Communicators {
  readonly list: Communicator[] = [];
  /** How many processes name a communicator that is not described. */
  unknown = 0;
  /** By rank and handle, oldest first: a handle is used again once its communicator is freed. */
  private readonly ofRank: Map<number, (Known & { readonly since: number })[]>[];

  /** `worldRanks` are the processes' ranks in MPI_COMM_WORLD. */
  constructor(processes: readonly Process[], worldRanks: readonly (number | undefined)[]) {
    const byIdentity = new Map<string, Known & { readonly peers: Map<number, number> }>();
    const inWorld = worldRanks.flatMap((world, rank) => (world === undefined ? [] : [[world, rank] as const]));
    const worldSize = inWorld.reduce((size, [world]) => Math.max(size, world + 1), 0);
    const knownAs = (identity: string, size: number, members: typeof inWorld = []) => {
      const known = byIdentity.get(identity) ?? { id: byIdentity.size, size, peers: new Map(members) };
      byIdentity.set(identity, known);
      return known;
    };
    this.ofRank = processes.map(({ memberships, handles }, rank) => {
      const own: Communicators["ofRank"][number] = new Map();
      for (const { handle, since, identity, localRank, size } of memberships.toSorted((a, b) => a.since - b.since)) {
        const known = knownAs(identity, size);
        known.peers.set(localRank, rank);
        own.get(handle)?.push({ ...known, since }) ?? own.set(handle, [{ ...known, since }]);
      }
      // A program that makes no communicator has only the world's, which an export need not describe.
      const others = [...handles].filter((handle) => !own.has(handle));
      if (others.length === 1 && worldRanks[rank] !== undefined)
        own.set(others[0], [{ ...knownAs("world", worldSize, inWorld), since: 0 }]);
      else if (others.length > 0) this.unknown++;
      return own;
    });
    for (const [identity, { id, peers }] of byIdentity) {
      const ranks = Int32Array.from(
        [...peers].sort((a, b) => a[0] - b[0]),
        ([, rank]) => rank,
      );
      const isWorld = identity === "world" || (id === 0 && !byIdentity.has("world") && ranks.length === inWorld.length);
      this.list.push({ name: isWorld ? "MPI_COMM_WORLD" : `communicator ${id}`, ranks });
    }
  }

  find(rank: number, handle: number, time: number): Known | undefined {
    const uses = this.ofRank[rank].get(handle);
    return uses?.findLast(({ since }) => since <= time) ?? uses?.[0];
  }
}
