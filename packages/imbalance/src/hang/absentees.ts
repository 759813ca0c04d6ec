import type { Communication, Run } from "@rankscope/core";
import type { Ending, Partners } from "./endings.js";

/** Finds the members that never came to a collective. */
export class Absentees {
  /** By communicator: how many collectives each rank has completed on it. */
  private readonly completed = new Map<number, Map<number, number>>();
  /** By rank: the functions of the collectives that it has started and not completed. */
  private readonly started: Set<number>[];
  private readonly known = new Map<string, readonly number[]>();
  private readonly world: number;
  private readonly hasSubsets: boolean;

  constructor(
    private readonly run: Run,
    private readonly communication: Communication,
    private readonly endings: readonly Ending[],
  ) {
    const { collectives, rankOf } = communication;
    const { communicators, ranks } = run.definitions;
    this.world = communicators.findIndex((one) => one.ranks.length === ranks);
    this.hasSubsets = communicators.some((one) => one.ranks.length > 1 && one.ranks.length < ranks);
    this.started = endings.map(({ call }) => new Set(call < 0 ? [] : [this.regionOf(call)]));
    for (const [location, rank] of rankOf.entries()) {
      for (const call of this.openCollectives(location)) this.started[rank].add(this.regionOf(call));
      for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
        if (collectives.completeCall.get(row) < 0) continue;
        const counts = this.completed.get(collectives.communicator.get(row)) ?? new Map<number, number>();
        this.completed.set(collectives.communicator.get(row), counts.set(rank, (counts.get(rank) ?? 0) + 1));
      }
    }
  }

  /** The calls that started a non-blocking collective which never completed. */
  openCollectives(location: number): number[] {
    const { collectives } = this.communication;
    const calls: number[] = [];
    for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
      if (collectives.completeCall.get(row) < 0) calls.push(collectives.call.get(row));
    }
    return calls;
  }

  /** The communicator of the latest collective that was completed at the call path of `call`, or -1. */
  lastCommunicator(location: number, call: number): number {
    const { calls, collectives } = this.communication;
    for (let row = collectives.end[location] - 1; row >= collectives.first[location]; row--) {
      const isAlike = calls.callPath.get(collectives.call.get(row)) === calls.callPath.get(call);
      if (isAlike && collectives.completeCall.get(row) >= 0) return collectives.communicator.get(row);
    }
    return -1;
  }

  /** The members that have neither started the collective of `call` nor passed it. */
  ofCollective({ rank, location }: Ending, call: number): Partners {
    const last = this.lastCommunicator(location, call);
    const communicator = last >= 0 ? last : this.world;
    const region = this.regionOf(call);
    const countOf = (member: number): number => this.completed.get(communicator)?.get(member) ?? 0;
    const ranks = this.membersWithout(
      communicator,
      `${region} ${countOf(rank)}`,
      (member) => countOf(member) + Number(this.started[member].has(region)) > countOf(rank),
    );
    return { ranks, isInferred: this.hasSubsets };
  }

  ofInitOrFinalize({ rank, call }: Ending): Partners {
    const { init, finalize } = this.communication;
    const entered = init[rank] === call ? init : finalize;
    const ranks = this.membersWithout(-1, `${entered === init}`, (member) => entered[member] >= 0);
    return { ranks, isInferred: false };
  }

  /** A communicator of -1 stands for all ranks. Thousands of ranks may ask the same, so answers are kept by `name`. */
  private membersWithout(communicator: number, name: string, hasCome: (rank: number) => boolean): readonly number[] {
    const { ranks = this.endings.keys(), remoteRanks = [] } = this.run.definitions.communicators[communicator] ?? {};
    const absent =
      this.known.get(`${communicator} ${name}`) ??
      [...ranks, ...remoteRanks].filter((rank) => rank >= 0 && !hasCome(rank)).sort((a, b) => a - b);
    this.known.set(`${communicator} ${name}`, absent);
    return absent;
  }

  private regionOf(call: number): number {
    return this.run.callTree.region[this.communication.calls.callPath.get(call)];
  }
}
