import { TupleIndex } from "@rankscope/engine";
import { type Flow, Link } from "./link.js";
import { type Actor, type Scheduler, UNKNOWN } from "./scheduler.js";
import type { Setup } from "./setup.js";

/** The way from one rank to another. Its messages go one after the other. */
class Pair {
  /** The last message on its links or queued for them. */
  last: Message | null = null;
  /** Messages whose start is set, and which have not crossed yet. */
  underWay = 0;
  freeAt = UNKNOWN;

  constructor(
    readonly source: number,
    readonly target: number,
    /** Empty inside a node. */
    readonly links: readonly Link[],
    readonly latency: number,
    readonly ticksPerByte: number,
  ) {}
}

export class Message implements Actor, Flow {
  /** When the sender may go on, and when the receiver has the data. */
  sentAt = UNKNOWN;
  arrivedAt = UNKNOWN;
  /** When its envelope can be seen. */
  announcedAt = UNKNOWN;
  postedAt = UNKNOWN;
  /** When its sender last waited in MPI, and so looked at what had come in. */
  heardUntil = UNKNOWN;
  /** How long it takes alone on a link. */
  ticks = UNKNOWN;
  isRendezvous = false;
  isBuffered = false;
  sender: Actor | null = null;
  receiver: Actor | null = null;
  pair: Pair | null = null;
  /** The next of its pair, and a message of the other direction whose go-ahead is queued behind it. */
  next: Message | null = null;
  held: Message | null = null;
  linksLeft = 0;

  /** Its number among the program's own messages, or -1. */
  id = -1;
  /** How many of its sender and its receiver still need it. */
  ends = 2;

  constructor(private readonly transport: Transport) {}

  reset(): void {
    this.sentAt = this.arrivedAt = this.announcedAt = this.postedAt = this.heardUntil = UNKNOWN;
    this.isRendezvous = this.isBuffered = false;
    this.sender = this.receiver = this.pair = this.held = null;
    this.ends = 2;
  }

  resume(): void {
    this.transport.start(this);
  }

  crossed(): void {
    if (--this.linksLeft === 0) this.transport.finish(this);
  }
}

/** Whether a go-ahead that finds data in its way waits for it. If it does, its own data arrives no sooner than `arrival`. */
export type HoldRule = (id: number, arrival: number, ticks: number) => boolean;

/** A message that holds a link for less than this share of the latency, with a whole node sending, meets no contention. */
const NEGLIGIBLE = 0.05;

/** A latency includes a message's headers, but they also use up a link's burst. Those of Ethernet, TCP/IP and MPI. */
export const HEADER_BYTES = 100;

/** Gets are timed by their receiver, so they cannot queue with what the sender times. */
const GETS = 1;

/** Carries messages between ranks. */
export class Transport {
  readonly overhead: number;
  private readonly pairNumbers = new TupleIndex();
  private readonly pairs: Pair[] = [];
  private readonly links = new Map<number, Link>();
  /** Messages are used again: making one costs as much as carrying it. */
  private readonly spare: Message[] = [];
  private readonly route: Int32Array;
  private readonly negligibleTicks: number;

  constructor(
    private readonly scheduler: Scheduler,
    private readonly setup: Setup,
    private readonly ticksPerSecond: number,
    private readonly burstBytes: number,
    private readonly holds: HoldRule | undefined,
  ) {
    const { overhead, latency, ranksPerNode } = setup.network;
    this.overhead = overhead * ticksPerSecond;
    this.negligibleTicks = (NEGLIGIBLE * latency * ticksPerSecond) / ranksPerNode;
    this.route = new Int32Array(setup.topology?.longestRoute ?? 0);
  }

  open(id = -1): Message {
    const message = this.spare.pop() ?? new Message(this);
    message.id = id;
    return message;
  }

  /** One end is done with it. True if the other is too. */
  close(message: Message): boolean {
    if (--message.ends > 0) return false;
    // A location that is pinned to the recording may be done with a message that is still under way.
    if (message.arrivedAt < 0) return true;
    message.reset();
    this.spare.push(message);
    return true;
  }

  send(message: Message, source: number, target: number, bytes: number, time: number): void {
    const pair = this.pairOf(source, target);
    message.pair = pair;
    message.ticks = (bytes + (this.burstBytes > 0 && pair.links.length > 0 ? HEADER_BYTES : 0)) * pair.ticksPerByte;
    message.announcedAt = time + pair.latency;
    if (!message.isRendezvous) {
      this.release(message, time);
      this.launch(message, time);
    } else if (message.postedAt >= 0) this.launch(message, Math.max(time, message.postedAt));
    else if (message.receiver) this.wakeReceiver(message);
  }

  /** Data that `target` gets from a window. It leaves when the request has arrived, whatever `source` is doing. */
  fetch(message: Message, source: number, target: number, bytes: number, time: number): void {
    const pair = this.pairOf(source, target, GETS);
    message.pair = pair;
    message.ticks = bytes * pair.ticksPerByte;
    this.launch(message, time + pair.latency);
  }

  post(message: Message, time: number): void {
    message.postedAt = time;
    if (message.pair && message.isRendezvous) {
      this.launch(message, Math.max(time, message.announcedAt - message.pair.latency));
    }
  }

  /** For a message's timer. */
  start(message: Message): void {
    const pair = message.pair as Pair;
    const { clock } = this.scheduler;
    if (message.isRendezvous && message.id >= 0 && this.holds && this.hold(message, pair, this.holds)) return;
    if (message.isBuffered) this.release(message, clock);
    pair.freeAt = Math.max(pair.freeAt, clock) + Math.max(0, message.ticks - pair.links[0].credit);
    if (pair.last) pair.last.next = message;
    else this.cross(message, pair);
    pair.last = message;
  }

  /** For a message that has crossed all its links. */
  finish(message: Message): void {
    const pair = message.pair as Pair;
    const { clock } = this.scheduler;
    pair.underWay--;
    this.deliver(message, clock + pair.latency);
    if (message.held) this.scheduler.wakeAt(clock + pair.latency, message.held);
    if (message.next) this.cross(message.next, pair);
    else {
      pair.last = null;
      pair.freeAt = clock;
    }
    message.next = null;
  }

  private launch(message: Message, time: number): void {
    const pair = message.pair as Pair;
    if (pair.links.length === 0 || (pair.underWay === 0 && message.ticks <= this.negligibleTicks)) {
      pair.freeAt = Math.max(pair.freeAt, time) + message.ticks;
      if (message.isBuffered) this.release(message, time);
      this.deliver(message, pair.freeAt + pair.latency);
      return;
    }
    pair.underWay++;
    this.scheduler.wakeAt(time, message);
    if (message.receiver) this.wakeReceiver(message);
  }

  /**
   * In a byte stream a go-ahead cannot overtake data. When two ranks exchange long messages, both requests cross
   * before any data flows, unless one rank had heard the other's while it still waited in an earlier call. It then
   * gives its go-ahead before it asks for one, and the two directions take turns.
   */
  private hold(message: Message, pair: Pair, holds: HoldRule): boolean {
    const { last, freeAt } = this.pairOf(pair.target, pair.source);
    if (!last || last.held || (last.isRendezvous && last.announcedAt >= message.heardUntil)) return false;
    if (!holds(message.id, freeAt + message.ticks, message.ticks)) return false;
    last.held = message;
    message.id = -1;
    return true;
  }

  private cross(message: Message, { links }: Pair): void {
    message.linksLeft = links.length;
    for (let index = 0; index < links.length; index++) links[index].add(message, message.ticks);
  }

  private deliver(message: Message, time: number): void {
    message.arrivedAt = time;
    if (message.sentAt < 0) this.release(message, time);
    if (message.receiver) this.wakeReceiver(message);
  }

  private release(message: Message, time: number): void {
    message.sentAt = time;
    if (message.sender) this.scheduler.wake(message.sender);
    message.sender = null;
  }

  private wakeReceiver(message: Message): void {
    this.scheduler.wake(message.receiver as Actor);
    message.receiver = null;
  }

  private pairOf(source: number, target: number, channel = 0): Pair {
    const number = this.pairNumbers.numberOf(source, target, channel, 0);
    if (number === this.pairs.length) this.pairs.push(this.createPair(source, target));
    return this.pairs[number];
  }

  private createPair(source: number, target: number): Pair {
    const { network, nodeOfRank, topology, hopLatency = 0 } = this.setup;
    const { ticksPerSecond, route } = this;
    const [from, to] = [nodeOfRank[source], nodeOfRank[target]];
    if (from === to) {
      return new Pair(source, target, [], network.nodeLatency * ticksPerSecond, ticksPerSecond / network.nodeBandwidth);
    }
    const numbers = topology ? [...route.subarray(0, topology.route(from, to, route))] : [2 * from, 2 * to + 1];
    const links = numbers.map((number) => {
      if (!this.links.has(number))
        this.links.set(number, new Link(this.scheduler, (this.burstBytes * ticksPerSecond) / network.bandwidth));
      return this.links.get(number) as Link;
    });
    const latency = network.latency + hopLatency * ((topology?.hops(from, to) ?? 1) - 1);
    return new Pair(source, target, links, latency * ticksPerSecond, ticksPerSecond / network.bandwidth);
  }
}
