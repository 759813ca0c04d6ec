// Runs collectives as the messages of their algorithms.
import { Values } from "../../../engine/assembly/values";
import { closedFormTicks, ranksOf, rootOf, scheduleFor } from "./host";
import { Message } from "./message";
import { Actor, Scheduler } from "./scheduler";
import { Settings, UNKNOWN } from "./settings";

/** As in src/simulation/schedule.ts. One of -1 steps is taken in closed form. */
export class Schedule {
  /** Instances that are over, to be used again. */
  spare: Instance | null = null;

  constructor(
    readonly size: i32,
    readonly steps: i32,
    readonly contention: f64,
    readonly first: Values<i32>,
    readonly target: Values<i32>,
    readonly targetStep: Values<i32>,
    readonly share: Values<f64>,
    readonly receives: Values<u8>,
  ) {}
}

/** What the next collective sends to each rank, where the trace has that. */
export class Shares {
  private readonly bytes: StaticArray<f64>;
  private readonly ranks: i32[] = [];

  constructor(ranks: i32) {
    this.bytes = new StaticArray<f64>(ranks);
  }

  @inline get areKnown(): bool {
    return this.ranks.length > 0;
  }

  set(rank: i32, bytes: f64): void {
    if (u32(rank) >= u32(this.bytes.length)) return;
    this.bytes[rank] = bytes;
    this.ranks.push(rank);
  }

  @inline of(rank: i32): f64 {
    return this.bytes[rank];
  }

  clear(): void {
    while (this.ranks.length > 0) this.bytes[this.ranks.pop()] = 0;
  }
}

/** One collective while it is under way. */
export class Instance {
  /** By number. */
  static underWay: StaticArray<Instance | null> = new StaticArray<Instance | null>(0);

  number: i32 = 0;
  ranks: Values<i32> = changetype<Values<i32>>(0);
  root: i32 = 0;
  /** By step: the message that it receives, and the bytes that it sends. */
  readonly messages: StaticArray<Message | null>;
  readonly bytes: StaticArray<f64>;
  readonly parts: StaticArray<Part>;
  private started: i32 = 0;
  /** How many parts have yet to finish, and how many members to leave. */
  private users: i32 = 0;
  private latest: f64 = UNKNOWN;
  private nextSpare: Instance | null = null;

  constructor(readonly schedule: Schedule) {
    this.messages = new StaticArray<Message | null>(max(0, schedule.steps));
    this.bytes = new StaticArray<f64>(max(0, schedule.steps));
    this.parts = new StaticArray<Part>(schedule.size);
    for (let index = 0; index < schedule.size; index++) this.parts[index] = new Part(this, index);
  }

  @inline static of(number: i32): Instance {
    const known = Instance.underWay[number];
    return known ? known : Instance.open(number);
  }

  start(index: i32, bytes: f64, shares: Shares, time: f64): void {
    this.latest = max(this.latest, time);
    if (this.schedule.steps >= 0) this.parts[index].start(bytes, shares, time);
    else if (++this.started === this.schedule.size) {
      const end = this.latest + closedFormTicks(this.number);
      for (let member = 0; member < this.schedule.size; member++) this.parts[member].finish(end);
    }
  }

  /** A part has finished, or a member has no more need of it. */
  release(): void {
    if (--this.users > 0) return;
    Instance.underWay[this.number] = null;
    this.nextSpare = this.schedule.spare;
    this.schedule.spare = this;
  }

  /** The rank of a member that is counted from the root. */
  @inline rankOf(member: i32): i32 {
    const index = member + this.root;
    return this.ranks[index < this.schedule.size ? index : index - this.schedule.size];
  }

  @inline messageFor(step: i32): Message {
    const known = this.messages[step];
    const message = known ? known : Message.open(-1, 2);
    // Its two ends each ask once.
    this.messages[step] = known ? null : message;
    return message;
  }

  private static open(number: i32): Instance {
    const schedule = changetype<Schedule>(scheduleFor(number));
    const spare = schedule.spare;
    if (spare) schedule.spare = spare.nextSpare;
    const instance = spare ? spare : new Instance(schedule);
    instance.number = number;
    instance.ranks = changetype<Values<i32>>(ranksOf(number));
    instance.root = rootOf(number);
    instance.started = 0;
    instance.users = 2 * schedule.size;
    instance.latest = UNKNOWN;
    for (let index = 0; index < schedule.size; index++) instance.parts[index].doneAt = UNKNOWN;
    Instance.underWay[number] = instance;
    return instance;
  }
}

/** One member's way through a collective. It goes on by itself, so a non-blocking one overlaps with computation. */
export class Part extends Actor {
  doneAt: f64 = UNKNOWN;
  waiter: Actor | null = null;
  private time: f64 = UNKNOWN;
  private step: i32 = 0;
  private endStep: i32 = 0;
  private isInStep: bool = false;
  private outgoing: Message | null = null;
  private incoming: Message | null = null;

  constructor(
    private readonly instance: Instance,
    private readonly index: i32,
  ) {
    super();
  }

  start(bytes: f64, shares: Shares, time: f64): void {
    const instance = this.instance;
    const schedule = instance.schedule;
    const member = this.index - instance.root + (this.index < instance.root ? schedule.size : 0);
    this.time = time;
    this.step = schedule.first[member];
    this.endStep = schedule.first[member + 1];
    for (let step = this.step; step < this.endStep; step++) {
      const target = schedule.target[step];
      if (target >= 0)
        instance.bytes[step] = shares.areKnown ? shares.of(instance.rankOf(target)) : schedule.share[step] * bytes;
    }
    this.resume();
  }

  resume(): void {
    for (; this.step < this.endStep; this.step++) {
      if (!this.isInStep) this.begin(this.step);
      const outgoing = this.outgoing;
      const incoming = this.incoming;
      if (outgoing && outgoing.sentAt < 0) {
        outgoing.sender = this;
        return;
      }
      if (incoming && incoming.arrivedAt < 0) {
        incoming.receiver = this;
        return;
      }
      if (incoming) {
        this.time = max(this.time, incoming.arrivedAt) + Settings.overhead;
        incoming.close();
      }
      if (outgoing) {
        this.time = max(this.time, outgoing.sentAt);
        outgoing.close();
      }
      this.isInStep = false;
    }
    this.finish(this.time);
  }

  finish(time: f64): void {
    const waiter = this.waiter;
    this.doneAt = time;
    if (waiter) Scheduler.wake(waiter);
    this.waiter = null;
    this.instance.release();
  }

  private begin(step: i32): void {
    const instance = this.instance;
    const schedule = instance.schedule;
    const incoming = schedule.receives[step] === 1 ? instance.messageFor(step) : null;
    this.isInStep = true;
    this.incoming = incoming;
    this.outgoing = null;
    if (incoming) incoming.post(this.time);
    if (schedule.target[step] < 0) return;
    const outgoing = instance.messageFor(schedule.targetStep[step]);
    const bytes = instance.bytes[step];
    this.outgoing = outgoing;
    outgoing.isRendezvous = bytes >= Settings.eagerLimit;
    this.time += Settings.overhead;
    outgoing.send(
      instance.ranks[this.index],
      instance.rankOf(schedule.target[step]),
      bytes * schedule.contention,
      this.time,
    );
  }
}
