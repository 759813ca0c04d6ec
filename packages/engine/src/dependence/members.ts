import type { Communicator } from "@rankscope/core";

/** The members of communicators, in their own order. An inter-communicator's second group follows its first. */
export class Members {
  private readonly indices: (Map<number, number> | undefined)[] = [];

  constructor(private readonly communicators: readonly Communicator[]) {}

  ranksOf(communicator: number): Int32Array {
    const { ranks, remoteRanks } = this.communicators[communicator];
    return remoteRanks ? Int32Array.from([...ranks, ...remoteRanks]) : ranks;
  }

  /** A world rank's place in a communicator, or -1. */
  indexOf(communicator: number, rank: number): number {
    if (this.communicators[communicator].ranks[rank] === rank) return rank;
    this.indices[communicator] ??= new Map(Array.from(this.ranksOf(communicator), (member, index) => [member, index]));
    return this.indices[communicator].get(rank) ?? -1;
  }
}
