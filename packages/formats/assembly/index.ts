// Decodes the records that make up nearly all of an OTF2 trace, in their usual form.
// It shares its memory with the engine's kernels, so it has no static data.
import { EventKind } from "../../core/src/model/kinds";
import { bytes, kind, peer, received, ref, request, tag, time } from "../../engine/assembly/batch";
import { CACHE_BYTES, Cached } from "../../engine/assembly/cache";
import { CAPACITY, DECODER } from "../../engine/src/kernels/memory-map";
import { EventRecord, Marker } from "../src/otf2/event-records";
import { communicatorOf, rankOf, regionOf } from "./host";

/** A larger number may not fit its column. */
const ID_BYTES: i32 = 3;
const AMOUNT_BYTES: i32 = 6;
/** As the size of a number it means "undefined"; as a record's length, that 8 bytes of length follow. */
const ESCAPE: i32 = 0xff;

const MISSING: i32 = -2;

const regions: usize = DECODER;
const communicators: usize = DECODER + CACHE_BYTES;
const ranks: usize = DECODER + 2 * CACHE_BYTES;
export const CHUNK: usize = DECODER + 3 * CACHE_BYTES;
let generation: i32 = 0;
let origin: i64 = 0;
let takesCollectives = false;
/** Where `decode` has stopped, and the time there. */
let stop: i32 = 0;
let stopTime: f64 = 0;

/** A compressed integer is its size, and then that many bytes. These are methods so that they can be marked inline. */
class Bytes {
  @inline static size(at: i32): i32 {
    return load<u8>(at, CHUNK);
  }

  @inline static value(at: i32): i64 {
    return load<i64>(at, CHUNK + 1) & ~(i64(-1) << (Bytes.size(at) << 3));
  }

  @inline static after(at: i32): i32 {
    return at + 1 + (Bytes.size(at) & 7);
  }
}

/** With `asks`, these ask the host for an id that is not in its cache. Without, they return MISSING. */
class Ids {
  @inline static region(id: i32, asks: bool): i32 {
    const entry = Cached.of(regions, 0, id);
    if (entry.holds(0, id, generation)) return entry.value;
    return asks ? entry.keep(0, id, generation, regionOf(id)) : MISSING;
  }

  @inline static communicator(id: i32, asks: bool): i32 {
    const entry = Cached.of(communicators, 0, id);
    if (entry.holds(0, id, generation)) return entry.value;
    return asks ? entry.keep(0, id, generation, communicatorOf(id)) : MISSING;
  }

  @inline static rank(communicator: i32, member: i32, asks: bool): i32 {
    const entry = Cached.of(ranks, communicator, member);
    if (entry.holds(communicator, member, generation)) return entry.value;
    return asks ? entry.keep(communicator, member, generation, rankOf(communicator, member)) : MISSING;
  }
}

/** Starts a location, with the timestamp that is its tick 0. */
export function begin(first: i64, withCollectives: bool): void {
  generation++;
  origin = first;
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
  stop = start;
  stopTime = startTime;
  let row = decodeKnown(limit, firstRow);
  while (row < CAPACITY && Records.decode(limit, row, row + 1, true) > row) row = decodeKnown(limit, row + 1);
  return row;
}

/** A loop without calls keeps its values in registers. */
function decodeKnown(limit: i32, firstRow: i32): i32 {
  return Records.decode(limit, firstRow, CAPACITY, false);
}

class Records {
  @inline static decode(limit: i32, firstRow: i32, endRow: i32, asks: bool): i32 {
    const first = origin;
    let now = stopTime;
    let row = firstRow;
    let at = stop;
    while (row < endRow && at < limit) {
      if (load<u8>(at, CHUNK) === Marker.Timestamp) {
        if (at + 9 >= limit) break;
        now = f64(load<i64>(at, CHUNK + 1) - first);
        at += 9;
      }
      const type = i32(load<u8>(at, CHUNK));
      // The second byte is a record's length, or the size of its only number.
      const size = Bytes.size(at + 1);
      const next = at + 2 + size;
      if (next > limit) break;
      if (type === EventRecord.Enter || type === EventRecord.Leave) {
        if (size > ID_BYTES) break;
        const region = Ids.region(i32(Bytes.value(at + 1)), asks);
        if (region === MISSING) break;
        ref[row] = region;
        kind[row] = u8(type - EventRecord.Enter + EventKind.Enter);
      } else if (type === EventRecord.MpiIsendComplete || type === EventRecord.MpiIrecvRequest) {
        if (size > AMOUNT_BYTES) break;
        request[row] = f64(Bytes.value(at + 1));
        kind[row] = u8(type === EventRecord.MpiIrecvRequest ? EventKind.IrecvRequest : EventKind.IsendComplete);
      } else if (type === EventRecord.MpiCollectiveBegin && size === 0) kind[row] = u8(EventKind.CollectiveBegin);
      else if (type === EventRecord.MpiRequestTest && size <= 8) kind[row] = u8(EventKind.Other);
      else if (size === ESCAPE) break;
      else if (type === EventRecord.MpiCollectiveEnd) {
        if (!takesCollectives || !Records.collective(at + 2, next, row, asks)) break;
      } else if (!Records.message(type, at + 2, next, row, asks)) break;
      time[row++] = now;
      at = next;
    }
    stop = at;
    stopTime = now;
    return row;
  }

  @inline static message(type: i32, peerAt: i32, end: i32, row: i32, asks: bool): bool {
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
    if (hasRequest ? Bytes.size(requestAt) > AMOUNT_BYTES || Bytes.after(requestAt) > end : requestAt > end)
      return false;
    const id = i32(Bytes.value(idAt));
    const communicator = Ids.communicator(id, asks);
    if (communicator < 0) return false;
    const rank = Ids.rank(id, i32(Bytes.value(peerAt)), asks);
    if (rank === MISSING) return false;
    kind[row] = u8(what);
    ref[row] = communicator;
    peer[row] = rank;
    tag[row] = i32(Bytes.value(tagAt));
    bytes[row] = f64(Bytes.value(bytesAt));
    request[row] = hasRequest ? f64(Bytes.value(requestAt)) : 0;
    return true;
  }

  @inline static collective(operationAt: i32, end: i32, row: i32, asks: bool): bool {
    const idAt = operationAt + 1;
    const rootAt = Bytes.after(idAt);
    const hasRoot = Bytes.size(rootAt) !== ESCAPE;
    const sentAt = hasRoot ? Bytes.after(rootAt) : rootAt + 1;
    const receivedAt = Bytes.after(sentAt);
    if (Bytes.size(idAt) > ID_BYTES || (hasRoot && Bytes.size(rootAt) > ID_BYTES)) return false;
    if (max(Bytes.size(sentAt), Bytes.size(receivedAt)) > AMOUNT_BYTES || Bytes.after(receivedAt) > end) return false;
    const id = i32(Bytes.value(idAt));
    const communicator = Ids.communicator(id, asks);
    if (communicator < 0) return false;
    const root = hasRoot ? Ids.rank(id, i32(Bytes.value(rootAt)), asks) : -1;
    if (root === MISSING) return false;
    kind[row] = u8(EventKind.CollectiveEnd);
    ref[row] = communicator;
    peer[row] = root;
    tag[row] = load<u8>(operationAt, CHUNK);
    bytes[row] = f64(Bytes.value(sentAt));
    received[row] = f64(Bytes.value(receivedAt));
    request[row] = 0;
    return true;
  }
}
