// The kernel of a replay: a sweep that takes maxima, in which each location runs until it is blocked.
import { Values } from "../../../engine/assembly/values";
import { Dependence, INFERRED } from "../../../engine/src/dependence/kinds";
import { CHUNK_CALLS, CHUNK_SHIFT, DONE, ITEMS_AHEAD, RING_CALLS } from "../../src/replay/sizes";
import { blindTicks, keep, keptTime, pace, refill } from "./host";
import { Item, Location } from "./location";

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
/** By chunk of calls: its location, and how many more times it will be read. */
let owners!: Values<Location>;
let readers!: Values<i32>;
/** A queue, so that no location runs far ahead of those that read its times. */
let head: Location | null = null;
let tail: Location | null = null;

/** Returns where to write the readers. */
export function begin(allLocations: i32, chunks: i32, allJoins: i32): usize {
  locations = changetype<Values<Location>>(heap.alloc(4 * allLocations));
  owners = changetype<Values<Location>>(heap.alloc(4 * chunks));
  readers = changetype<Values<i32>>(heap.alloc(4 * chunks));
  joins = heap.alloc(allJoins * offsetof<Join>());
  return changetype<usize>(readers);
}

export function setJoin(join: i32, size: i32): void {
  Join.at(join).missing = size;
}

export function addLocation(firstCall: i32, endCall: i32, rows: i32): void {
  const ring = heap.alloc(8 * min(RING_CALLS, endCall - firstCall));
  const items = changetype<Item>(heap.alloc(min(ITEMS_AHEAD, rows + 1) * offsetof<Item>()));
  const location = new Location(locationCount, firstCall, endCall, ring, items);
  locations[locationCount++] = location;
  for (let call = firstCall; call < endCall; call += CHUNK_CALLS) owners[call >> CHUNK_SHIFT] = location;
  wake(location);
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
  else owners[item.on >> CHUNK_SHIFT].forgetWaiters();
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

/** Goes on until the location is blocked, done, or has begun a new chunk. */
function advance(location: Location): void {
  let call = location.reached;
  let waited = location.waited;
  let time = location.time;
  let item = location.item;
  for (; ; item = item.plus(1)) {
    if (item === location.endItem) {
      item = location.items;
      location.endItem = item.plus(refill(location.id, changetype<usize>(item)));
    }
    if (item.call > call) {
      for (const last = min(item.call, location.paced - 1); call < last; ) {
        const place = location.placeOf(++call);
        time = load<f64>(place) + waited;
        store<f64>(place, time);
      }
      location.reached = call;
      if (call < item.call) {
        paceNextChunk(location);
        break;
      }
    }
    const kind = item.kind & ~INFERRED;
    const on = item.on;
    let until = time;
    if (kind === Dependence.Call) {
      const partner = owners[on >> CHUNK_SHIFT];
      if (on > partner.reached) {
        // Most often the partner only has yet to take its turn, and a second try costs less than its list.
        if (location.retried === on) partner.addWaiter(location, on);
        else wake(location);
        location.retried = on;
        break;
      }
      until = on < partner.oldest ? keptTime(on) : load<f64>(partner.placeOf(on));
      readers[on >> CHUNK_SHIFT] -= 1;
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
    } else if (kind === Dependence.Unknown) until = load<f64>(location.placeOf(call)) + blindTicks(call);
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

function paceNextChunk(location: Location): void {
  const first = location.paced;
  if (first - location.oldest === RING_CALLS) retire(location);
  const count = min(CHUNK_CALLS, location.endCall - first);
  pace(location.id, first, count, location.placeOf(first));
  location.paced += count;
  wake(location);
}

/** Moves a location's oldest chunk out of its ring. */
function retire(location: Location): void {
  const first = location.oldest;
  const count = min(CHUNK_CALLS, location.paced - first);
  location.oldest += count;
  if (readers[first >> CHUNK_SHIFT] !== 0) keep(first, count, location.placeOf(first));
}

function arrive(join: Join, time: f64): void {
  if (time > join.time) join.time = time;
  if (--join.missing > 0) return;
  for (let waiter = join.waiters; waiter; waiter = join.waiters) {
    join.waiters = waiter.next;
    wake(waiter);
  }
}
