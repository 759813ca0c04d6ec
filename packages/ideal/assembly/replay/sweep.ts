// The kernel of a replay: a sweep that takes maxima, in which each location runs until it is blocked.
import { BLOCK_ROWS, BLOCK_SHIFT } from "../../../core/src/store/page-format";
import { arrayOf, integerOf } from "../../../engine/assembly/tables/arrays";
import { numberOf } from "../../../engine/assembly/tables/host";
import { allocateZeros, Values } from "../../../engine/assembly/values";
import { Dependence, INFERRED } from "../../../engine/src/dependence/kinds";
import { blindTicks, keep, keptTime } from "./host";
import { DONE, Item, Location } from "./location";
import { Pacer } from "./pacer";

@unmanaged
class Join {
  time: f64;
  missing: i32;
  waiters: Location | null;

  @inline static at(join: i32): Join {
    return changetype<Join>(joins + usize(join) * offsetof<Join>());
  }
}

let joins: usize = 0;
let locations!: Values<Location>;
let locationCount: i32 = 0;
/** By block of calls: its location, and how many more times it will be read. */
let owners!: Values<Location>;
let readers!: Values<i32>;
let pacer!: Pacer;
let leg: i32 = 0;
/** A queue, so that no location runs far ahead of those that read its times. */
let head: Location | null = null;
let tail: Location | null = null;

export function beginReplay(): void {
  const joinCount = integerOf("joinCount");
  const sizes = arrayOf<i32>("joinSizes");
  joins = allocateZeros(joinCount, offsetof<Join>());
  for (let join = 0; join < joinCount; join++) Join.at(join).missing = sizes[join];
  readers = arrayOf<i32>("wanted");
  owners = Values.of<Location>(integerOf("blocks"));
  leg = integerOf("leg");
  pacer = new Pacer(readers, leg);
  locationCount = integerOf("locations");
  locations = Values.of<Location>(locationCount);
  const links = Pacer.links();
  const origin = numberOf("origin");
  for (let id = 0; id < locationCount; id++) {
    const location = new Location(id, pacer.calls.first(id), pacer.calls.end(id), -origin, leg);
    locations[id] = location;
    for (let call = location.paced; call < location.endCall; call += BLOCK_ROWS) owners[call >> BLOCK_SHIFT] = location;
    pacer.begin(location, links);
    if (location.paced < location.endCall) wake(location);
    else location.item.kind = DONE;
  }
}

/** Gives some locations their turn, and says whether any is left that can go on. */
export function sweep(turns: i32): bool {
  for (let turn = 0; turn < turns; turn++) {
    const location = head;
    if (!location) return false;
    head = location.next;
    advance(location);
    for (let waiter = location.takeWaiter(); waiter; waiter = location.takeWaiter()) wake(waiter);
  }
  return true;
}

/** The call at which a location is blocked, or -1. */
export function blockedAt(id: i32): i32 {
  return locations[id].item.kind === DONE ? -1 : locations[id].reached;
}

export function isInferred(id: i32): bool {
  return (locations[id].item.kind & INFERRED) !== 0;
}

/** Lets a blocked location try again, or go on without what it waits for. It must be done for all that are blocked. */
export function unblock(id: i32, dropsItem: bool): void {
  const location = locations[id];
  const item = location.item;
  if ((item.kind & ~INFERRED) === Dependence.Join) Join.at(item.on).waiters = null;
  else owners[item.on >> BLOCK_SHIFT].forgetWaiters();
  if (dropsItem) location.item = item.plus(1);
  wake(location);
}

export function emptyRings(): void {
  for (let id = 0; id < locationCount; id++) while (locations[id].oldest < locations[id].paced) retire(locations[id]);
}

function wake(location: Location): void {
  location.next = null;
  if (head) changetype<Location>(tail).next = location;
  else head = location;
  tail = location;
}

/** Goes on until the location is blocked, done, or has begun a new leg. */
function advance(location: Location): void {
  if (location.reached >= location.fetched && location.paced > location.oldest) location.fetchAhead();
  let call = location.reached;
  let waited = location.waited;
  let time = location.time;
  let item = location.item;
  const times = location.times;
  const ringMask = location.ringMask;
  for (; ; item = item.plus(1)) {
    if (item.call > call) {
      for (const last = min(item.call, location.paced - 1); call < last; ) {
        const place = ++call & ringMask;
        times[place] = time = times[place] + waited;
      }
      location.reached = call;
      if (call < item.call) {
        location.item = item;
        item = paceNextLeg(location);
        break;
      }
    }
    const kind = item.kind & ~INFERRED;
    const on = item.on;
    let until = time;
    if (kind === Dependence.Call) {
      const partner = owners[on >> BLOCK_SHIFT];
      if (on > partner.reached) {
        // Most often the partner only has yet to take its turn, and a second try costs less than its list.
        if (location.retried === on) partner.addWaiter(location, on);
        else wake(location);
        location.retried = on;
        break;
      }
      until = on < partner.oldest ? keptTime(on) : partner.times[on & ringMask];
      readers[on >> BLOCK_SHIFT] -= 1;
    } else if (kind === Dependence.Arrive) arrive(Join.at(on), time);
    else if (kind === Dependence.Join || kind === Dependence.Meet) {
      const join = Join.at(on);
      if (kind === Dependence.Meet) arrive(join, time);
      if (join.missing > 0) {
        item.kind = Dependence.Join | (item.kind & INFERRED);
        location.next = join.waiters;
        join.waiters = location;
        break;
      }
      until = join.time;
    } else if (kind === Dependence.Unknown) until = times[call & ringMask] + blindTicks(call);
    else if (kind === DONE) break;
    if (until > time) {
      waited += until - time;
      time = until;
    }
  }
  location.item = item;
  location.waited = waited;
  location.time = time;
}

/** Returns the location's next item. */
function paceNextLeg(location: Location): Item {
  if (location.paced - location.oldest === 2 * leg) retire(location);
  pacer.pace(location);
  wake(location);
  return location.item;
}

/** Moves a location's oldest leg out of its ring. */
function retire(location: Location): void {
  const first = location.oldest;
  const count = min(leg, location.paced - first);
  location.oldest += count;
  if (readers[first >> BLOCK_SHIFT] !== 0)
    keep(first, count, changetype<usize>(location.times.from(first & location.ringMask)));
}

function arrive(join: Join, time: f64): void {
  if (time > join.time) join.time = time;
  if (--join.missing > 0) return;
  for (let waiter = join.waiters; waiter; waiter = join.waiters) {
    join.waiters = waiter.next;
    wake(waiter);
  }
}
