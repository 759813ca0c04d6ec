import { CallKind, CollectiveOp, type Communicator, type Region } from "@rankscope/core";
import { callKindOf, communicatorSize } from "@rankscope/core/internal";
import type { Call } from "./calls.js";
import type { Header } from "./header.js";

const OPERATIONS = new Map(
  Object.entries(CollectiveOp).map(([name, op]) => [`mpi${name.toLowerCase()}`, op as number]),
);
const { Bcast, Gather, Gatherv, Scatter, Scatterv, Reduce, Scan, Exscan } = CollectiveOp;
const ROOTED: readonly number[] = [Bcast, Gather, Gatherv, Scatter, Scatterv, Reduce];
/** How many of a member's first collectives are compared with the others', in a trace that starts mid-run. */
const COMPARED_CALLS = 32;

/** What one rank did on one communicator. */
interface Member {
  count: number;
  readonly first: { readonly operation: number; readonly enter: number; readonly leave: number }[];
  /** Which of its collectives it was the root of. */
  readonly rootOf: number[];
  /** How many of its first ones the other members began before the trace did. */
  skipped: number;
  /** Its place in the communicator. */
  readonly place: number;
}

export interface CollectiveEvent {
  readonly communicator: number;
  readonly operation: number;
  readonly root: number;
  readonly sent: number;
  readonly received: number;
}

/** Extrae counts a rank's own buffers. Score-P, and so the model, counts bytes to and from every member. */
function sizes(operation: number, { sent, received }: Call, isRoot: boolean, size: number, place: number): number[] {
  const own = Math.max(sent, received);
  switch (operation) {
    case Bcast:
      return [isRoot ? size * own : 0, own];
    case Reduce:
      return [own, isRoot ? size * own : 0];
    case CollectiveOp.Allreduce:
    case CollectiveOp.Allgather:
    case CollectiveOp.Alltoall:
      return sent > 0 ? [size * sent, size * sent] : [received, received];
    case CollectiveOp.Allgatherv:
      return [size * sent, received];
    case CollectiveOp.ReduceScatter:
    case CollectiveOp.ReduceScatterBlock:
      return [sent, received < sent ? size * received : sent];
    case Scan:
      return [(size - place) * own, (place + 1) * own];
    case Exscan:
      return [(size - place - 1) * own, place * own];
    default:
      return [sent, received];
  }
}

/** A trace marks a collective's root on the root alone, so all ranks are surveyed before any is decoded. */
export class Collectives {
  /** The first holds all ranks; messages name no communicator, and go by that. */
  readonly communicators: Communicator[];
  /** Collective calls whose communicator is not known. */
  unknown = 0;
  private readonly ids = new Map<string, number>();
  /** By application: the communicator that a collective which names none must mean, if there is only one. */
  private readonly onlyCommunicator: (number | undefined)[];
  private readonly members = new Map<number, Map<number, Member>>();
  private readonly roots = new Map<number, Map<number, number>>();
  private readonly operations: readonly (number | undefined)[];

  constructor(
    private readonly header: Header,
    listed: ReadonlyMap<string, Communicator>,
    regions: readonly Region[],
  ) {
    const span = (from: number, to: number): Int32Array => Int32Array.from({ length: to - from }, (_, at) => from + at);
    const { firstRank, tasks } = header;
    this.communicators = [{ name: "MPI_COMM_WORLD", ranks: span(0, tasks.length) }];
    const isDivided = new Set<number>();
    for (const [key, communicator] of listed) {
      this.ids.set(key, this.communicators.push(communicator) - 1);
      const { application } = tasks[communicator.ranks[0]];
      const size = communicator.ranks.length;
      if (size > 1 && size < firstRank[application + 1] - firstRank[application]) isDivided.add(application);
    }
    this.onlyCommunicator = firstRank.slice(1).map((end, application) => {
      if (isDivided.has(application)) return undefined;
      if (firstRank.length === 2) return 0;
      return (
        this.communicators.push({ name: `application ${application + 1}`, ranks: span(firstRank[application], end) }) -
        1
      );
    });
    this.operations = regions.map((region) =>
      callKindOf(region) === CallKind.Collective
        ? OPERATIONS.get(region.name.toLowerCase().replaceAll("_", ""))
        : undefined,
    );
  }

  survey(rank: number, calls: readonly Call[]): void {
    for (const call of calls) {
      const operation = this.operations[call.region];
      if (operation === undefined) continue;
      const member = this.membersOf(this.communicatorOf(rank, call))?.get(rank);
      if (!member) {
        this.unknown++;
        continue;
      }
      if (member.count < COMPARED_CALLS) member.first.push({ operation, enter: call.enter, leave: call.leave });
      if (ROOTED.includes(operation) && (call.isRoot || call.rootPlace === member.place))
        member.rootOf.push(member.count);
      member.count++;
    }
  }

  /** After the survey. `startsMidRun` says that the trace was cut from a longer one. */
  settle(startsMidRun: boolean): void {
    for (const [communicator, members] of this.members) {
      if (startsMidRun) align([...members.values()]);
      const roots = new Map<number, number>();
      for (const [rank, { rootOf, skipped }] of members) for (const index of rootOf) roots.set(index - skipped, rank);
      this.roots.set(communicator, roots);
    }
  }

  /** Describes a rank's calls one after the other. Undefined for what is no collective that can be matched. */
  describer(rank: number, counts: Map<number, number>): (call: Call) => CollectiveEvent | undefined {
    return (call) => {
      const operation = this.operations[call.region];
      const communicator = operation === undefined ? -1 : this.communicatorOf(rank, call);
      const member = this.members.get(communicator)?.get(rank);
      if (operation === undefined || !member) return undefined;
      const count = counts.get(communicator) ?? 0;
      counts.set(communicator, count + 1);
      if (count < member.skipped) return undefined;
      const root = this.roots.get(communicator)?.get(count - member.skipped) ?? -1;
      const size = communicatorSize(this.communicators[communicator]);
      const [sent, received] = sizes(operation, call, root === rank, size, member.place);
      return { communicator, operation, root, sent, received };
    };
  }

  private communicatorOf(rank: number, call: Call): number {
    const { application } = this.header.tasks[rank];
    return this.ids.get(`${application + 1} ${call.communicator}`) ?? this.onlyCommunicator[application] ?? -1;
  }

  private membersOf(communicator: number): Map<number, Member> | undefined {
    if (communicator >= 0 && !this.members.has(communicator)) {
      const { ranks, remoteRanks = [] } = this.communicators[communicator];
      const member = (place: number): Member => ({ count: 0, first: [], rootOf: [], skipped: 0, place });
      this.members.set(communicator, new Map([...ranks, ...remoteRanks].map((rank, place) => [rank, member(place)])));
    }
    return this.members.get(communicator);
  }
}

/**
 * A cut through a collective leaves it to the members that came late. Nobody leaves a barrier or an all-to-all
 * operation before everybody has entered it, so the first of those in which all overlap is one instance.
 */
function align(members: readonly Member[]): void {
  const synchronises = (operation: number): boolean =>
    !ROOTED.includes(operation) && operation !== Scan && operation !== Exscan;
  const places = members.map(() => 0);
  for (let hasMoved = true, latestEnter = 0; hasMoved; ) {
    hasMoved = false;
    for (const [at, { first }] of members.entries()) {
      const place = first.findIndex(({ operation, leave }) => synchronises(operation) && leave >= latestEnter);
      if (place < 0) return;
      places[at] = place;
      hasMoved ||= first[place].enter > latestEnter;
      latestEnter = Math.max(latestEnter, first[place].enter);
    }
  }
  const common = places.reduce((least, place) => Math.min(least, place));
  for (const [at, member] of members.entries()) member.skipped = places[at] - common;
}
