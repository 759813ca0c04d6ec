import type { Communication } from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";
import { Dependence, INFERRED } from "@rankscope/engine";
import type { Changes } from "../what-if/changes.js";
import { Agenda, DONE, ITEM } from "./agenda.js";
import { CHUNK_CALLS, CHUNK_SHIFT, type Course } from "./dependence.js";
import { type Costs, Pacer } from "./pacer.js";
import { TIMES, Timeline, type Times } from "./timeline.js";
import { Waiters } from "./waiters.js";

/** A location's ring holds its present chunk of calls and the one before. */
const RING_CALLS = 2 * CHUNK_CALLS;
const RING_MASK = RING_CALLS - 1;
/** Locations keep pace with each other, so rings a power of two apart would fight for the same cache sets. */
const RING_PADDING = 8;

/**
 * Replays the dependence graph. A location's latest calls have their times in a small ring. A chunk that leaves the
 * ring is dropped unless something has yet to read it, so a replay that is asked only for its end needs little memory.
 */
class Engine {
  /** Times are held as ticks from here. */
  readonly origin: number;
  /** The chunks that have left their ring and are still wanted. */
  readonly kept: Times;
  /** By chunk: how many more times it will be read. */
  readonly readers: Int32Array;
  private readonly locationOfChunk: Int32Array;
  private readonly pacer: Pacer;
  private readonly agenda: Agenda;
  private readonly rings: Float64Array;
  private readonly waiters: Waiters;

  // By location.
  private readonly ring: Int32Array;
  /** The last call that has begun, and the ring's first call and the end of its calls. */
  private readonly reached: Int32Array;
  private readonly oldest: Int32Array;
  private readonly paced: Int32Array;
  /** All its waiting so far, and the time at which the present call's waiting ends. */
  private readonly waited: Float64Array;
  private readonly time: Float64Array;
  /** The call that it last found not to have begun. */
  private readonly retried: Int32Array;
  /** The next location, plus one, that waits for the same join. */
  private readonly nextWaiter: Int32Array;
  /** A queue, so that no location runs far ahead of those that read its times. */
  private readonly runnable: Int32Array;
  private head = 0;
  private tail = 0;

  // By join.
  private readonly missing: Int32Array;
  private readonly joinTime: Float64Array;
  private readonly joinWaiter: Int32Array;

  constructor(
    private readonly communication: Communication,
    graph: Course,
    costs: Costs,
    changes: Changes,
  ) {
    const { calls } = communication;
    const locations = calls.first.length;
    this.origin = communication.start;
    this.kept = calls.alongside(TIMES);
    this.readers = graph.readers.slice();
    this.locationOfChunk = this.readers.map((_, chunk) => calls.locationOf(chunk << CHUNK_SHIFT));
    this.pacer = new Pacer(communication, graph, costs, changes, this.origin);
    this.waiters = new Waiters(locations);
    this.agenda = new Agenda(communication, graph, costs, changes, this.readers);
    this.ring = new Int32Array(locations + 1);
    for (const [location, first] of calls.first.entries()) {
      this.ring[location + 1] = this.ring[location] + Math.min(RING_CALLS + RING_PADDING, calls.end[location] - first);
    }
    this.rings = new Float64Array(this.ring[locations]);
    this.oldest = Int32Array.from(calls.first);
    this.paced = this.oldest.slice();
    this.reached = this.oldest.map((first) => first - 1);
    this.waited = new Float64Array(locations);
    this.time = new Float64Array(locations);
    this.retried = new Int32Array(locations).fill(-1);
    this.nextWaiter = new Int32Array(locations);
    this.runnable = new Int32Array(2 ** Math.ceil(Math.log2(locations + 1)));
    this.missing = graph.joins.sizes.slice(0, graph.joins.length);
    this.joinTime = new Float64Array(this.missing.length);
    this.joinWaiter = new Int32Array(this.missing.length);
  }

  /** Returns the calls that are stuck. */
  run(): number[] {
    const { runnable, reached, waiters } = this;
    const locations = [...reached.keys()];
    for (const location of locations) this.wake(location);
    for (;;) {
      while (this.head !== this.tail) {
        const location = runnable[this.head];
        this.head = (this.head + 1) & (runnable.length - 1);
        this.advance(location);
        const call = reached[location];
        for (let waiter = waiters.take(location, call); waiter >= 0; waiter = waiters.take(location, call)) {
          this.wake(waiter);
        }
      }
      const blocked = locations.filter((location) => this.agenda.items[this.agenda.next[location] + 1] !== DONE);
      if (!this.dropInferred(blocked)) return blocked.map((location) => reached[location]);
    }
  }

  /** Moves a location's oldest chunk out of its ring. */
  private retire(location: number): void {
    const first = this.oldest[location];
    const count = Math.min(CHUNK_CALLS, this.paced[location] - first);
    this.oldest[location] += count;
    if (this.readers[first >>> CHUNK_SHIFT] === 0) return;
    const place = this.ring[location] + (first & RING_MASK);
    this.kept.ticks.writablePage(first).set(this.rings.subarray(place, place + count), first & ROW_MASK);
  }

  emptyRings(): void {
    for (const [location, end] of this.paced.entries()) while (this.oldest[location] < end) this.retire(location);
  }

  /** Goes on until the location is blocked, done, or has begun a new chunk. */
  private advance(location: number): void {
    const { rings, reached, agenda, missing, readers, oldest, locationOfChunk, ring: ringOf } = this;
    const { items } = agenda;
    const ring = ringOf[location];
    const paced = this.paced[location];
    let call = reached[location];
    let waited = this.waited[location];
    let time = this.time[location];
    let item = agenda.next[location];
    for (let end = agenda.end[location]; ; item += ITEM) {
      if (item === end) {
        item = agenda.refill(location);
        end = agenda.end[location];
      }
      const wanted = items[item];
      if (wanted > call) {
        const last = wanted < paced ? wanted : paced - 1;
        while (call < last) rings[ring + (++call & RING_MASK)] += waited;
        reached[location] = call;
        if (call < wanted) {
          this.pace(location);
          break;
        }
        time = rings[ring + (call & RING_MASK)];
      }
      const kind = items[item + 1] & ~INFERRED;
      const on = items[item + 2];
      let until = time;
      if (kind === Dependence.Call) {
        const partner = locationOfChunk[on >>> CHUNK_SHIFT];
        if (on > reached[partner]) {
          // Most often the partner only has yet to take its turn, and a second try costs less than its list.
          if (this.retried[location] === on) this.waiters.add(location, partner, on);
          else this.wake(location);
          this.retried[location] = on;
          break;
        }
        until = on < oldest[partner] ? this.kept.ticks.get(on) : rings[ringOf[partner] + (on & RING_MASK)];
        readers[on >>> CHUNK_SHIFT]--;
      } else if (kind === Dependence.Arrive) this.arrive(on, time);
      else if (kind === Dependence.Join || kind === Dependence.Meet) {
        if (kind === Dependence.Meet) this.arrive(on, time);
        if (missing[on] > 0) {
          items[item + 1] = Dependence.Join | (items[item + 1] & INFERRED);
          this.nextWaiter[location] = this.joinWaiter[on];
          this.joinWaiter[on] = location + 1;
          break;
        }
        until = this.joinTime[on];
      } else if (kind === Dependence.Unknown) until = rings[ring + (call & RING_MASK)] + this.blindTicks(call);
      else if (kind === DONE) break;
      if (until > time) {
        waited += until - time;
        time = until;
      }
    }
    agenda.next[location] = item;
    this.waited[location] = waited;
    this.time[location] = time;
  }

  /** A call whose partner is unknown keeps its length, unless it does so anyway. */
  private blindTicks(call: number): number {
    const { calls } = this.communication;
    return this.pacer.keepsOwnTime(call) ? 0 : calls.leave.get(call) - calls.enter.get(call);
  }

  private pace(location: number): void {
    const first = this.paced[location];
    if (first - this.oldest[location] === RING_CALLS) this.retire(location);
    const count = Math.min(CHUNK_CALLS, this.communication.calls.end[location] - first);
    this.pacer.fill(location, first, count, this.rings, this.ring[location] + (first & RING_MASK));
    this.paced[location] += count;
    this.wake(location);
  }

  private arrive(join: number, time: number): void {
    if (time > this.joinTime[join]) this.joinTime[join] = time;
    if (--this.missing[join] > 0) return;
    for (let waiter = this.joinWaiter[join]; waiter > 0; waiter = this.nextWaiter[waiter - 1]) this.wake(waiter - 1);
  }

  private wake(location: number): void {
    this.runnable[this.tail] = location;
    this.tail = (this.tail + 1) & (this.runnable.length - 1);
  }

  /** A cycle of inferred waits lies where the blocked calls end earliest. False if there is no such wait to drop. */
  private dropInferred(blocked: readonly number[]): boolean {
    const { items, next } = this.agenda;
    const leaveOf = (location: number): number => this.communication.calls.leave.get(this.reached[location]);
    const inferred = blocked.filter((location) => items[next[location] + 1] & INFERRED);
    const earliest = inferred.reduce((time, location) => Math.min(time, leaveOf(location)), Number.POSITIVE_INFINITY);
    const dropped = new Set(inferred.filter((location) => leaveOf(location) === earliest));
    // Whoever is still blocked puts itself back on its list.
    this.waiters.clear();
    for (const location of blocked) {
      if ((items[next[location] + 1] & ~INFERRED) === Dependence.Join) this.joinWaiter[items[next[location] + 2]] = 0;
      if (dropped.has(location)) next[location] += ITEM;
      this.wake(location);
    }
    return dropped.size > 0;
  }
}

/** The calls at which a replay is stuck. */
export interface Stuck {
  readonly stuck: readonly number[];
}

/**
 * The replayed time of every call, or only of the `wanted` ones, which takes far less time and memory. The timeline
 * needs `changes.gaps` for as long as it is used.
 */
export function replayTimeline(
  communication: Communication,
  graph: Course,
  costs: Costs,
  changes: Changes = {},
  wanted?: readonly number[],
): Timeline | Stuck {
  const engine = new Engine(communication, graph, costs, changes);
  for (const chunk of wanted?.map((call) => call >>> CHUNK_SHIFT) ?? engine.readers.keys()) engine.readers[chunk]++;
  const stuck = engine.run();
  if (stuck.length > 0) {
    engine.kept.release();
    return { stuck };
  }
  engine.emptyRings();
  return new Timeline(communication, engine.origin, engine.kept, { gaps: changes.gaps });
}
