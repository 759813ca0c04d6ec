import { Key, Keyed } from "../../../engine/assembly/keyed";
import { HEADER_BYTES } from "../../src/simulation/actions";
import { isHeld, latencyBetween, linksBetween, ticksPerByteBetween } from "./host";
import { Flow, Link } from "./link";
import { Actor, Scheduler } from "./scheduler";
import { Settings, UNKNOWN } from "./settings";

/** Gets are timed by their receiver, so they cannot queue with what the sender times. */
const GETS: i32 = 1;

@unmanaged
class Known<Value> extends Key {
  value: Value | null;
}

/** The way from one rank to another. Its messages go one after the other. */
export class Way {
  /** Where the host writes a route. */
  static route: usize = 0;
  private static readonly known: Keyed<Known<Way>> = new Keyed<Known<Way>>();
  private static readonly allLinks: Keyed<Known<Link>> = new Keyed<Known<Link>>();

  /** The last message on its links or queued for them. */
  last: Message | null = null;
  /** Messages whose start is set, and which have not crossed yet. */
  underWay: i32 = 0;
  freeAt: f64 = UNKNOWN;
  readonly latency: f64;
  readonly ticksPerByte: f64;

  constructor(
    readonly source: i32,
    readonly target: i32,
    /** Empty inside a node. */
    readonly links: StaticArray<Link>,
  ) {
    this.latency = latencyBetween(source, target);
    this.ticksPerByte = ticksPerByteBetween(source, target);
  }

  @inline static between(source: i32, target: i32, channel: i32): Way {
    const known = Way.known.at(source, target, channel);
    if (!known.value) known.value = Way.create(source, target);
    return changetype<Way>(known.value);
  }

  private static create(source: i32, target: i32): Way {
    const links = new StaticArray<Link>(linksBetween(source, target, Way.route));
    for (let hop = 0; hop < links.length; hop++) {
      const known = Way.allLinks.at(load<i32>(Way.route + 4 * hop), 0);
      if (!known.value) known.value = new Link();
      links[hop] = changetype<Link>(known.value);
    }
    return new Way(source, target, links);
  }
}

/** A message on its way from one rank to another. It is used again once it has arrived and both ends have closed it. */
export class Message extends Flow {
  private static spare: Message | null = null;

  /** When the sender may go on, and when the receiver has the data. */
  sentAt: f64 = UNKNOWN;
  arrivedAt: f64 = UNKNOWN;
  /** When its envelope can be seen. */
  announcedAt: f64 = UNKNOWN;
  private postedAt: f64 = UNKNOWN;
  /** When its sender last waited in MPI, and so looked at what had come in. */
  heardUntil: f64 = UNKNOWN;
  /** How long it takes alone on a link. */
  private ticks: f64 = UNKNOWN;
  sender: Actor | null = null;
  receiver: Actor | null = null;
  private way: Way | null = null;
  /** The next of its way, and a message of the other direction whose go-ahead is queued behind it. */
  private next: Message | null = null;
  private held: Message | null = null;
  private linksLeft: i32 = 0;
  /** Its number among the program's own messages, or -1. */
  private id: i32 = -1;
  /** How many of its sender and its receiver still need it. */
  private ends: i32 = 0;
  isRendezvous: bool = false;
  isBuffered: bool = false;

  static open(id: i32, ends: i32): Message {
    const spare = Message.spare;
    if (spare) Message.spare = spare.next;
    const message = spare ? spare : new Message();
    message.next = null;
    message.id = id;
    message.ends = ends;
    return message;
  }

  /** One end is done with it. True if the other is too. */
  close(): bool {
    if (--this.ends > 0) return false;
    // A location that is pinned to the recording may be done with a message that is still under way.
    if (this.arrivedAt >= 0) this.recycle();
    return true;
  }

  send(source: i32, target: i32, bytes: f64, time: f64): void {
    const way = Way.between(source, target, 0);
    this.way = way;
    this.ticks = (bytes + (Settings.hasBursts && way.links.length > 0 ? HEADER_BYTES : 0)) * way.ticksPerByte;
    this.announcedAt = time + way.latency;
    if (!this.isRendezvous) {
      this.release(time);
      this.launch(way, time);
    } else if (this.postedAt >= 0) this.launch(way, max(time, this.postedAt));
    else this.wakeReceiver();
  }

  /** Data that `target` gets from a window. It leaves when the request has arrived, whatever `source` is doing. */
  fetch(source: i32, target: i32, bytes: f64, time: f64): void {
    const way = Way.between(source, target, GETS);
    this.way = way;
    this.ticks = bytes * way.ticksPerByte;
    this.launch(way, time + way.latency);
  }

  post(time: f64): void {
    const way = this.way;
    this.postedAt = time;
    if (way && this.isRendezvous) this.launch(way, max(time, this.announcedAt - way.latency));
  }

  /** Its time to start has come. */
  resume(): void {
    const way = changetype<Way>(this.way);
    if (this.isRendezvous && this.id >= 0 && Settings.isByteStream && this.hold(way)) return;
    if (this.isBuffered) this.release(Scheduler.clock);
    way.freeAt = max(way.freeAt, Scheduler.clock) + max(0, this.ticks - way.links[0].credit);
    const last = way.last;
    if (last) last.next = this;
    else this.cross(way);
    way.last = this;
  }

  crossed(): void {
    if (--this.linksLeft > 0) return;
    const way = changetype<Way>(this.way);
    const held = this.held;
    const next = this.next;
    way.underWay--;
    this.deliver(Scheduler.clock + way.latency);
    if (held) Scheduler.wakeAt(Scheduler.clock + way.latency, held);
    if (next) next.cross(way);
    else {
      way.last = null;
      way.freeAt = Scheduler.clock;
    }
    this.next = null;
    if (this.ends === 0) this.recycle();
  }

  private launch(way: Way, time: f64): void {
    if (way.links.length === 0 || (way.underWay === 0 && this.ticks <= Settings.negligibleTicks)) {
      way.freeAt = max(way.freeAt, time) + this.ticks;
      if (this.isBuffered) this.release(time);
      this.deliver(way.freeAt + way.latency);
      return;
    }
    way.underWay++;
    Scheduler.wakeAt(time, this);
    this.wakeReceiver();
  }

  /**
   * In a byte stream a go-ahead cannot overtake data. When two ranks exchange long messages, both requests cross
   * before any data flows, unless one rank had heard the other's while it still waited in an earlier call. It then
   * gives its go-ahead before it asks for one, and the two directions take turns.
   */
  private hold(way: Way): bool {
    const back = Way.between(way.target, way.source, 0);
    const last = back.last;
    if (!last || last.held || (last.isRendezvous && last.announcedAt >= this.heardUntil)) return false;
    if (!isHeld(this.id, back.freeAt + this.ticks, this.ticks)) return false;
    last.held = this;
    this.id = -1;
    return true;
  }

  private cross(way: Way): void {
    this.linksLeft = way.links.length;
    for (let hop = 0; hop < way.links.length; hop++) way.links[hop].add(this, this.ticks);
  }

  private deliver(time: f64): void {
    this.arrivedAt = time;
    if (this.sentAt < 0) this.release(time);
    this.wakeReceiver();
  }

  @inline private release(time: f64): void {
    const sender = this.sender;
    this.sentAt = time;
    if (sender) Scheduler.wake(sender);
    this.sender = null;
  }

  @inline private wakeReceiver(): void {
    const receiver = this.receiver;
    if (receiver) Scheduler.wake(receiver);
    this.receiver = null;
  }

  private recycle(): void {
    this.sentAt = this.arrivedAt = this.announcedAt = this.postedAt = this.heardUntil = UNKNOWN;
    this.isRendezvous = this.isBuffered = false;
    this.sender = this.receiver = null;
    this.way = null;
    this.held = null;
    this.next = Message.spare;
    Message.spare = this;
  }
}
