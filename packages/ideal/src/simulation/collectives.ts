import { CollectiveOp } from "@rankscope/core";
import { collectiveOf, collectiveSeconds, defaultAlgorithm } from "../network/collectives.js";
import type { Algorithm, AlgorithmChoice } from "../network/model.js";
import { type Schedule, scheduleOf } from "./schedule.js";
import { type Actor, type Scheduler, UNKNOWN } from "./scheduler.js";
import type { CollectiveTable } from "./script.js";
import type { Setup } from "./setup.js";
import type { Message, Transport } from "./transport.js";

/** Only the members know their own sizes, so no one can pass on another's data. */
const DIRECT: Readonly<Record<number, Algorithm>> = {
  [CollectiveOp.Gatherv]: "linear",
  [CollectiveOp.Scatterv]: "linear",
  [CollectiveOp.Alltoallv]: "pairwise",
  [CollectiveOp.Alltoallw]: "pairwise",
};

export function algorithmFor(operation: number, size: number, bytes: number, choice: AlgorithmChoice): Algorithm {
  const collective = collectiveOf(operation);
  return DIRECT[operation] ?? choice[collective] ?? defaultAlgorithm(collective, size, bytes);
}

/** One collective while it is under way. */
interface Instance {
  readonly ranks: Int32Array;
  readonly root: number;
  readonly schedule: Schedule | undefined;
  /** By the step that receives them. */
  readonly messages: (Message | undefined)[];
  readonly parts: (Part | undefined)[];
  readonly contention: number;
  started: number;
  awaited: number;
  latest: number;
}

/** One member's way through a collective. It goes on by itself, so a non-blocking one overlaps with computation. */
export class Part implements Actor {
  doneAt = UNKNOWN;
  waiter: Actor | null = null;
  time = UNKNOWN;
  bytes = UNKNOWN;
  /** What it sends to each member, where the trace has that. */
  shares: Map<number, number> | null = null;
  private step = 0;
  private endStep = 0;
  private isInStep = false;
  private outgoing: Message | null = null;
  private incoming: Message | null = null;

  constructor(
    private readonly owner: Collectives,
    private readonly instance: Instance,
    private readonly index: number,
  ) {
    const { ranks, root, schedule } = instance;
    if (!schedule) return;
    const member = index < root ? index - root + ranks.length : index - root;
    this.step = schedule.first[member];
    this.endStep = schedule.first[member + 1];
  }

  resume(): void {
    const { transport } = this.owner;
    for (; this.step < this.endStep; this.step++) {
      if (!this.isInStep) this.begin(this.instance.schedule as Schedule, this.step);
      const { outgoing, incoming } = this;
      if (outgoing && outgoing.sentAt < 0) {
        outgoing.sender = this;
        return;
      }
      if (incoming && incoming.arrivedAt < 0) {
        incoming.receiver = this;
        return;
      }
      if (incoming) {
        this.time = Math.max(this.time, incoming.arrivedAt) + transport.overhead;
        transport.close(incoming);
      }
      if (outgoing) {
        this.time = Math.max(this.time, outgoing.sentAt);
        transport.close(outgoing);
      }
      this.isInStep = false;
    }
    this.finish(this.time);
  }

  finish(time: number): void {
    this.doneAt = time;
    if (this.waiter) this.owner.scheduler.wake(this.waiter);
  }

  private begin({ target, targetStep, share, receives }: Schedule, step: number): void {
    const { transport, setup } = this.owner;
    const { ranks, root, messages, contention } = this.instance;
    this.isInStep = true;
    this.outgoing = this.incoming = null;
    if (receives[step] === 1) {
      this.incoming = messages[step] ??= transport.open();
      transport.post(this.incoming, this.time);
    }
    if (target[step] < 0) return;
    const to = target[step] + root - (target[step] + root < ranks.length ? 0 : ranks.length);
    const bytes = this.shares ? (this.shares.get(ranks[to]) ?? 0) : share[step] * this.bytes;
    this.outgoing = messages[targetStep[step]] ??= transport.open();
    this.outgoing.isRendezvous = bytes >= setup.network.eagerLimit;
    this.time += transport.overhead;
    transport.send(this.outgoing, ranks[this.index], ranks[to], bytes * contention, this.time);
  }
}

/** Runs collectives as the messages of their algorithms. */
export class Collectives {
  private readonly underWay = new Map<number, Instance>();
  private readonly schedules = new Map<string, Schedule | undefined>();

  constructor(
    readonly scheduler: Scheduler,
    readonly transport: Transport,
    readonly setup: Setup,
    private readonly table: CollectiveTable,
    private readonly ticksPerSecond: number,
  ) {}

  partOf(number: number, index: number): Part {
    const instance = this.underWay.get(number) ?? this.open(number);
    instance.parts[index] ??= new Part(this, instance, index);
    return instance.parts[index];
  }

  start(number: number, index: number, bytes: number, shares: Part["shares"], time: number): void {
    const part = this.partOf(number, index);
    const instance = this.underWay.get(number) as Instance;
    part.time = time;
    part.bytes = bytes;
    part.shares = shares;
    instance.latest = Math.max(instance.latest, time);
    instance.started++;
    if (instance.schedule) part.resume();
    else if (instance.started === instance.ranks.length) this.finishInClosedForm(number, instance);
  }

  /** A member has no more need of it. */
  leave(number: number): void {
    const instance = this.underWay.get(number) as Instance;
    if (++instance.awaited === instance.ranks.length) this.underWay.delete(number);
  }

  private open(number: number): Instance {
    const { table, schedules } = this;
    const { algorithms, alltoallContention } = this.setup.network;
    const ranks = table.ranksOf[table.communicator[number]];
    const collective = collectiveOf(table.operation[number]);
    const algorithm = algorithmFor(table.operation[number], ranks.length, table.bytes[number], algorithms);
    const name = `${collective} ${algorithm} ${ranks.length}`;
    if (!schedules.has(name)) schedules.set(name, scheduleOf(collective, algorithm, ranks.length));
    const schedule = schedules.get(name);
    const instance = {
      ranks,
      root: table.root[number],
      schedule,
      messages: new Array(schedule?.target.length ?? 0),
      parts: new Array(ranks.length),
      contention: collective === "alltoall" ? alltoallContention : 1,
      started: 0,
      awaited: 0,
      latest: UNKNOWN,
    };
    this.underWay.set(number, instance);
    return instance;
  }

  private finishInClosedForm(number: number, { ranks, parts, latest }: Instance): void {
    const { network, nodeOfRank } = this.setup;
    const [operation, bytes] = [this.table.operation[number], this.table.bytes[number]];
    const ranksPerNode = Math.ceil(ranks.length / new Set(ranks.map((rank) => nodeOfRank[rank])).size);
    const algorithm = algorithmFor(operation, ranks.length, bytes, network.algorithms);
    const seconds = collectiveSeconds(
      collectiveOf(operation),
      ranks.length,
      bytes,
      { ...network, ranksPerNode },
      algorithm,
    );
    for (const part of parts) part?.finish(latest + seconds * this.ticksPerSecond);
  }
}
