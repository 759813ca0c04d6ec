import type { Communication } from "@rankscope/core";

const MIN_WORKERS = 4;
/** Whom a rank talks to shows in its first messages, and in those of a few workers. */
const [SAMPLED_MESSAGES, SAMPLED_WORKERS] = [4096, 8];

function peersOf({ sends, receives, rankOf }: Communication, rank: number): number[] {
  const location = rankOf.indexOf(rank);
  const peers = new Set<number>();
  for (const { first, end, peer } of [sends, receives]) {
    for (let row = first[location]; row < Math.min(end[location], first[location] + SAMPLED_MESSAGES); row++)
      if (peer.get(row) >= 0) peers.add(peer.get(row));
  }
  return [...peers];
}

/** The ranks that talk to `master` and to no other. Empty unless they are many. */
export function workersOf(communication: Communication, master: number): number[] {
  const workers = peersOf(communication, master);
  const isStar = workers.slice(0, SAMPLED_WORKERS).every((worker) => peersOf(communication, worker).length === 1);
  return isStar && workers.length >= MIN_WORKERS ? workers : [];
}

/** The one rank that the others send to and receive from, if there is such a rank. */
export function hubOf(communication: Communication): number | undefined {
  const [hub, ...others] = peersOf(communication, communication.init.length >> 1);
  return hub !== undefined && others.length === 0 && workersOf(communication, hub).length > 0 ? hub : undefined;
}
