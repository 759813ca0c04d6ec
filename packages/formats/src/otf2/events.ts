import { type EventBatch, EventKind } from "@rankscope/core";
import type { LocationClock } from "./clock.js";
import { type Cursor, Malformed } from "./cursor.js";
import type { LocationIds } from "./location-ids.js";
import { RareEvents } from "./rare-events.js";
import { ESCAPE, EventRecord, Marker } from "./records.js";

const { Timestamp, Attributes, EndOfChunk, EndOfFile } = Marker;
const { Enter, Leave, MpiSend, MpiIsend, MpiRecv, MpiIrecv, MpiCollectiveBegin } = EventRecord;

/** The event of each record that the inner loop takes. */
const KINDS = new Uint8Array(256);
/** 1 for the records that are one compressed integer, and so have no length. */
const IS_BARE = new Uint8Array(256);
for (const [record, kind] of [
  [Enter, EventKind.Enter],
  [Leave, EventKind.Leave],
  [EventRecord.MpiIsendComplete, EventKind.IsendComplete],
  [EventRecord.MpiIrecvRequest, EventKind.IrecvRequest],
  [EventRecord.MpiRequestCancelled, EventKind.RequestCancelled],
  [EventRecord.OmpFork, EventKind.Fork],
  [EventRecord.MpiRequestTest, EventKind.Other],
  [EventRecord.OmpTaskCreate, EventKind.Other],
  [EventRecord.OmpTaskSwitch, EventKind.Other],
  [EventRecord.OmpTaskComplete, EventKind.Other],
]) {
  KINDS[record] = kind;
  IS_BARE[record] = 1;
}
KINDS[MpiSend] = EventKind.Send;
KINDS[MpiIsend] = EventKind.Isend;
KINDS[MpiRecv] = EventKind.Recv;
KINDS[MpiIrecv] = EventKind.Irecv;

/** The bytes that a compressed integer takes, by its first. */
const WIDTH = Uint8Array.from({ length: 256 }, (_, size) => (size === ESCAPE ? 1 : 1 + size));

/** The low 48 bits of a compressed integer, which is all that a size or an address needs; -1 for "undefined". */
function wideUint(bytes: Uint8Array, at: number, isLittleEndian: boolean): number {
  const size = bytes[at];
  if (size === ESCAPE) return -1;
  let value = 0;
  for (let k = Math.min(size, 6); k > 0; k--) value = value * 256 + bytes[isLittleEndian ? at + k : at + size + 1 - k];
  return value;
}

function uint(bytes: Uint8Array, at: number, isLittleEndian: boolean): number {
  const size = bytes[at];
  if (size === 1) return bytes[at + 1];
  if (size === 0) return 0;
  return size === 2 && isLittleEndian ? bytes[at + 1] | (bytes[at + 2] << 8) : wideUint(bytes, at, isLittleEndian);
}

/** Decodes the event file of one location, chunk by chunk. */
export class EventDecoder {
  records = 0;
  readonly rare: RareEvents;
  private time = Number.NaN;

  constructor(
    private readonly ids: LocationIds,
    private readonly clock: LocationClock,
    private readonly batch: EventBatch,
    private readonly emit: () => void,
  ) {
    this.rare = new RareEvents(ids, clock, batch, () => this.flush());
  }

  flush(): void {
    this.clock.correct(this.batch.time, this.batch.length);
    this.emit();
  }

  /** A ChunkVisitor. */
  decodeChunk(cursor: Cursor, limit: number): boolean {
    const { batch } = this;
    const { bytes } = cursor;
    if (Number.isNaN(this.time) && bytes[cursor.at] > Timestamp) throw new Malformed("its first event has no time");
    while (true) {
      const before = batch.length;
      this.decodeCommon(cursor, limit);
      this.records += batch.length - before;
      if (batch.length === batch.kind.length) {
        this.flush();
        continue;
      }
      if (cursor.at >= limit) return false;
      const type = bytes[cursor.at++];
      // The end of the file is followed by the end of the buffer.
      if (type <= EndOfFile) return type !== EndOfChunk && (type !== EndOfFile || cursor.at < limit);
      if (type === Timestamp || IS_BARE[type] === 1) throw new Malformed("a record is incomplete");
      cursor.enterRecord(limit);
      if (KINDS[type] !== 0) throw new Malformed("a message record does not fit its definitions");
      if (type !== Attributes) {
        this.rare.decode(type, cursor, this.time);
        this.records++;
      }
      cursor.at = cursor.end;
    }
  }

  /** Takes records until the batch is full, or the next one is rare, damaged or past `limit`. */
  private decodeCommon(cursor: Cursor, limit: number): void {
    const { batch, ids } = this;
    const { bytes, view, isLittleEndian } = cursor;
    const { kind, time, ref, request } = batch;
    const { regionCache } = ids;
    const { originHigh, originLow } = this.clock;
    const high = isLittleEndian ? 5 : 1;
    const low = 6 - high;
    let now = this.time;
    let row = batch.length;
    let at = cursor.at;
    while (row < kind.length && at < limit) {
      const type = bytes[at];
      let next: number;
      if (type === Timestamp) {
        if (at + 9 > limit) break;
        now =
          (view.getUint32(at + high, isLittleEndian) - originHigh) * 2 ** 32 +
          (view.getUint32(at + low, isLittleEndian) - originLow);
        at += 9;
        continue;
      }
      if (IS_BARE[type] === 1) {
        next = at + 1 + WIDTH[bytes[at + 1]];
        if (next > limit || next > at + 10) break;
        const value = uint(bytes, at + 1, isLittleEndian);
        if (type > Leave) request[row] = batch.tag[row] = value;
        else {
          const cached = value >= 0 && value < regionCache.length ? regionCache[value] : 0;
          ref[row] = cached > 0 ? cached - 1 : ids.region(value);
        }
        kind[row] = KINDS[type];
      } else {
        next = at + 2 + bytes[at + 1];
        if (next > limit || bytes[at + 1] === ESCAPE) break;
        if (type === MpiCollectiveBegin) kind[row] = EventKind.CollectiveBegin;
        else if (KINDS[type] !== 0 && this.decodeMessage(cursor, at, next, row)) kind[row] = KINDS[type];
        else break;
      }
      time[row++] = now;
      at = next;
    }
    this.time = now;
    batch.length = row;
    cursor.at = at;
  }

  private decodeMessage({ bytes, isLittleEndian }: Cursor, start: number, end: number, row: number): boolean {
    const { batch, ids } = this;
    const peerAt = start + 2;
    const commAt = peerAt + WIDTH[bytes[peerAt]];
    const tagAt = commAt + WIDTH[bytes[commAt]];
    const lengthAt = tagAt + WIDTH[bytes[tagAt]];
    const requestAt = lengthAt + WIDTH[bytes[lengthAt]];
    const hasRequest = bytes[start] === MpiIsend || bytes[start] === MpiIrecv;
    if (!((hasRequest ? requestAt + WIDTH[bytes[requestAt]] : requestAt) <= end)) return false;
    if (!ids.selectComm(uint(bytes, commAt, isLittleEndian))) return false;
    const peer = uint(bytes, peerAt, isLittleEndian);
    batch.ref[row] = ids.communicator;
    // Some producers record MPI_PROC_NULL as a peer.
    batch.peer[row] = peer >= 0 && peer < ids.peers.length ? ids.peers[peer] : -1;
    batch.tag[row] = uint(bytes, tagAt, isLittleEndian);
    batch.bytes[row] = Math.max(0, uint(bytes, lengthAt, isLittleEndian));
    if (hasRequest) batch.request[row] = uint(bytes, requestAt, isLittleEndian);
    return true;
  }
}
