// Decodes the records that make up nearly all of an OTF2 trace, in their usual form. The chunk lies in the tail.
import { EventKind } from "../../core/src/model/kinds";
import { bytes, CAPACITY, kind, peer, received, ref, request, tag, time } from "../../engine/assembly/batch";
import { CACHE_BYTES, Cached } from "../../engine/assembly/cache";
import { TAIL } from "../../engine/assembly/values";
import { EventRecord, Marker } from "../src/otf2/event-records";
import { communicatorOf, rankOf, regionOf } from "./host";

export * from "../../engine/assembly/batch";

/** A larger number may not fit its column. */
const ID_BYTES: i32 = 3;
const AMOUNT_BYTES: i32 = 6;
/** As the size of a number it means "undefined"; as a record's length, that 8 bytes of length follow. */
const ESCAPE: i32 = 0xff;

const regions = memory.data(CACHE_BYTES, 16);
const communicators = memory.data(CACHE_BYTES, 16);
const ranks = memory.data(CACHE_BYTES, 16);
let generation: i32 = 0;
let originHigh: f64 = 0;
let originLow: f64 = 0;
let takesCollectives = false;
/** Where `decode` has stopped, and the time there. */
let stop: i32 = 0;
let stopTime: f64 = 0;

/** A compressed integer is its size, and then that many bytes. These are methods so that they can be marked inline. */
class Bytes {
  @inline static size(at: i32): i32 {
    return load<u8>(at, TAIL);
  }

  @inline static value(at: i32): i64 {
    return load<i64>(at, TAIL + 1) & ~(i64(-1) << (Bytes.size(at) << 3));
  }

  @inline static after(at: i32): i32 {
    return at + 1 + (Bytes.size(at) & 7);
  }
}

class Ids {
  @inline static region(id: i32): i32 {
    const entry = Cached.of(regions, 0, id);
    if (!entry.holds(0, id, generation)) entry.keep(0, id, generation, regionOf(id));
    return entry.value;
  }

  @inline static communicator(id: i32): i32 {
    const entry = Cached.of(communicators, 0, id);
    if (!entry.holds(0, id, generation)) entry.keep(0, id, generation, communicatorOf(id));
    return entry.value;
  }

  @inline static rank(communicator: i32, member: i32): i32 {
    const entry = Cached.of(ranks, communicator, member);
    if (!entry.holds(communicator, member, generation))
      entry.keep(communicator, member, generation, rankOf(communicator, member));
    return entry.value;
  }
}

/** Starts a location, whose tick 0 is given in halves: timestamps exceed 2^53. */
export function begin(high: f64, low: f64, withCollectives: bool): void {
  generation++;
  originHigh = high;
  originLow = low;
  takesCollectives = withCollectives;
}

export function stoppedAt(): i32 {
  return stop;
}

export function timeAtStop(): f64 {
  return stopTime;
}

/** Takes records until the batch is full, or the next one is unusual, damaged or past `limit`. Returns the next row. */
export function decode(start: i32, limit: i32, firstRow: i32, startTime: f64): i32 {
  let now = startTime;
  let row = firstRow;
  let at = start;
  while (row < CAPACITY && at < limit) {
    if (load<u8>(at, TAIL) === Marker.Timestamp) {
      if (at + 9 >= limit) break;
      now = (f64(load<u32>(at, TAIL + 5)) - originHigh) * 4294967296.0 + (f64(load<u32>(at, TAIL + 1)) - originLow);
      at += 9;
    }
    const type = i32(load<u8>(at, TAIL));
    // The second byte is a record's length, or the size of its only number.
    const size = Bytes.size(at + 1);
    const next = at + 2 + size;
    if (next > limit) break;
    if (type === EventRecord.Enter || type === EventRecord.Leave) {
      if (size > ID_BYTES) break;
      ref[row] = Ids.region(i32(Bytes.value(at + 1)));
      kind[row] = u8(type - EventRecord.Enter + EventKind.Enter);
    } else if (type === EventRecord.MpiIsendComplete || type === EventRecord.MpiIrecvRequest) {
      if (size > AMOUNT_BYTES) break;
      request[row] = f64(Bytes.value(at + 1));
      kind[row] = u8(type === EventRecord.MpiIrecvRequest ? EventKind.IrecvRequest : EventKind.IsendComplete);
    } else if (type === EventRecord.MpiCollectiveBegin && size === 0) kind[row] = u8(EventKind.CollectiveBegin);
    else if (type === EventRecord.MpiRequestTest && size <= 8) kind[row] = u8(EventKind.Other);
    else if (size === ESCAPE) break;
    else if (type === EventRecord.MpiCollectiveEnd) {
      if (!takesCollectives || !decodeCollective(at + 2, next, row)) break;
    } else if (!decodeMessage(type, at + 2, next, row)) break;
    time[row++] = now;
    at = next;
  }
  stop = at;
  stopTime = now;
  return row;
}

function decodeMessage(type: i32, peerAt: i32, end: i32, row: i32): bool {
  let what = EventKind.Isend;
  if (type === EventRecord.MpiIrecv) what = EventKind.Irecv;
  else if (type === EventRecord.MpiSend) what = EventKind.Send;
  else if (type === EventRecord.MpiRecv) what = EventKind.Recv;
  else if (type !== EventRecord.MpiIsend) return false;
  const idAt = Bytes.after(peerAt);
  const tagAt = Bytes.after(idAt);
  const bytesAt = Bytes.after(tagAt);
  const requestAt = Bytes.after(bytesAt);
  const hasRequest = what >= EventKind.Isend;
  if ((Bytes.size(peerAt) | Bytes.size(idAt) | Bytes.size(tagAt)) > ID_BYTES || Bytes.size(bytesAt) > AMOUNT_BYTES)
    return false;
  if (hasRequest ? Bytes.size(requestAt) > AMOUNT_BYTES || Bytes.after(requestAt) > end : requestAt > end) return false;
  const id = i32(Bytes.value(idAt));
  const communicator = Ids.communicator(id);
  if (communicator < 0) return false;
  kind[row] = u8(what);
  ref[row] = communicator;
  peer[row] = Ids.rank(id, i32(Bytes.value(peerAt)));
  tag[row] = i32(Bytes.value(tagAt));
  bytes[row] = f64(Bytes.value(bytesAt));
  request[row] = hasRequest ? f64(Bytes.value(requestAt)) : 0;
  return true;
}

function decodeCollective(operationAt: i32, end: i32, row: i32): bool {
  const idAt = operationAt + 1;
  const rootAt = Bytes.after(idAt);
  const hasRoot = Bytes.size(rootAt) !== ESCAPE;
  const sentAt = hasRoot ? Bytes.after(rootAt) : rootAt + 1;
  const receivedAt = Bytes.after(sentAt);
  if (Bytes.size(idAt) > ID_BYTES || (hasRoot && Bytes.size(rootAt) > ID_BYTES)) return false;
  if (max(Bytes.size(sentAt), Bytes.size(receivedAt)) > AMOUNT_BYTES || Bytes.after(receivedAt) > end) return false;
  const id = i32(Bytes.value(idAt));
  const communicator = Ids.communicator(id);
  if (communicator < 0) return false;
  kind[row] = u8(EventKind.CollectiveEnd);
  ref[row] = communicator;
  peer[row] = hasRoot ? Ids.rank(id, i32(Bytes.value(rootAt))) : -1;
  tag[row] = load<u8>(operationAt, TAIL);
  bytes[row] = f64(Bytes.value(sentAt));
  received[row] = f64(Bytes.value(receivedAt));
  request[row] = 0;
  return true;
}
