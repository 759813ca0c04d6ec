import type { Communicator, Definitions } from "@rankscope/core";
import { ROOT_SELF, UNKNOWN_PROGRAM } from "../otf2/records.js";
import { UNDEFINED } from "./bytes.js";

const ROOT_THIS_GROUP = ROOT_SELF - 1;

/** A communicator as written: its members are places among the written ranks. */
class WrittenCommunicator {
  readonly groups: Int32Array[];
  /** By written rank: its place in its group times 2, plus the group. */
  private places?: Map<number, number>;

  constructor(
    readonly source: Communicator,
    renumber: (ranks: Int32Array) => Int32Array,
  ) {
    this.groups = [source.ranks, ...(source.remoteRanks ? [source.remoteRanks] : [])].map(renumber);
  }

  /** The number by which this communicator's events name a rank. */
  peer(rank: number): number {
    if (rank < 0) return UNDEFINED;
    if (this.groups[0][rank] === rank) return rank;
    return this.source.ranks.length === 0 ? 0 : (this.place(rank) ?? 2 * UNDEFINED) >> 1;
  }

  root(root: number, caller: number): number {
    if (this.groups.length === 1 || root < 0) return this.peer(root);
    if (root === caller) return ROOT_SELF;
    return ((this.place(root) ?? 0) & 1) === ((this.place(caller) ?? 0) & 1) ? ROOT_THIS_GROUP : this.peer(root);
  }

  private place(rank: number): number | undefined {
    this.places ??= new Map(
      this.groups.flatMap((ranks, group) => [...ranks].map((member, at) => [member, at * 2 + group] as const)),
    );
    return this.places.get(rank);
  }
}

/** The ids that events use. Some stand for definitions that the model lacks, which are written after the events. */
export class References {
  /** The run's locations that are written. A location's id is its place here. */
  readonly locations: number[];
  /** The run's communicators under their own ids, then one of all ranks for operations that name none. */
  readonly communicators: WrittenCommunicator[];
  /** Thread teams are communicators too, and their ids follow those above. */
  readonly teams = new Map<string, { readonly id: number; readonly locations: Set<number> }>();
  /** By communicator: its window. */
  readonly windows = new Map<number, number>();
  /** The programs that the ranks ran, each with the id of the string that names it. */
  readonly programs = new Map<string, number>();
  usesAllRanks = false;
  usesParameters = false;
  usesFiles = false;
  usesStandIns = false;
  /** By the run's rank: the written one, or -1. */
  private readonly writtenRanks: Int32Array;

  constructor(
    readonly definitions: Definitions,
    readonly ranks: readonly number[],
  ) {
    this.writtenRanks = new Int32Array(definitions.ranks).fill(UNDEFINED);
    for (const [written, rank] of ranks.entries()) this.writtenRanks[rank] = written;
    this.locations = definitions.locations.flatMap(({ rank }, location) => (this.rank(rank) < 0 ? [] : [location]));
    // Thousands of communicators may share one group.
    const renumbered = new Map<Int32Array, Int32Array>();
    const renumber = (members: Int32Array): Int32Array => {
      const written = renumbered.get(members) ?? members.map((rank) => this.rank(rank)).filter((rank) => rank >= 0);
      renumbered.set(members, written);
      return written;
    };
    this.communicators = [...definitions.communicators, { name: "All ranks", ranks: Int32Array.from(ranks) }].map(
      (communicator) => new WrittenCommunicator(communicator, renumber),
    );
  }

  rank(rank: number): number {
    return rank < 0 ? UNDEFINED : (this.writtenRanks[rank] ?? UNDEFINED);
  }

  communicator(id: number): number {
    const allRanks = this.communicators.length - 1;
    if (id >= 0 && id < allRanks) return id;
    this.usesAllRanks = true;
    return allRanks;
  }

  program(rank: number): number {
    const name = this.definitions.rankProperties?.executable?.[rank] || UNKNOWN_PROGRAM;
    if (!this.programs.has(name)) this.programs.set(name, this.programs.size);
    return this.programs.get(name) as number;
  }

  window(communicator: number): number {
    if (!this.windows.has(communicator)) this.windows.set(communicator, this.windows.size);
    return this.windows.get(communicator) as number;
  }

  team(rank: number, team: number, location: number): number {
    const name = `${rank} ${team}`;
    const known = this.teams.get(name) ?? { id: this.communicators.length + this.teams.size, locations: new Set() };
    this.teams.set(name, known);
    known.locations.add(location);
    return known.id;
  }
}
