import { type EventBatch, EventKind } from "@rankscope/core";
import type { LocationClock } from "./clock.js";
import { type Cursor, Malformed } from "./cursor.js";
import type { LocationIds } from "./location-ids.js";
import { RareEvents } from "./rare-events.js";
import { EventRecord, Marker } from "./records.js";

/** The size of a compressed integer, from the little-endian word that starts with it. */
const sizeIn = (word: number): number => word & 0xff;
/** Its value, if its size is at most 3. */
const valueIn = (word: number): number => (word >>> 8) & ~(-1 << (word << 3));

/**
 * Decodes the event file of one location, chunk by chunk. The inner loop takes the records that make up nearly all of a
 * trace, in their usual form; whatever it leaves goes to `RareEvents`, which checks every field.
 */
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
    if (Number.isNaN(this.time) && bytes[cursor.at] > Marker.Timestamp)
      throw new Malformed("its first event has no time");
    while (true) {
      if (cursor.isLittleEndian) this.decodeCommon(cursor, limit);
      if (batch.length === batch.kind.length) {
        this.flush();
        continue;
      }
      if (cursor.at >= limit) return false;
      const type = bytes[cursor.at++];
      // The end of the file is followed by the end of the buffer.
      if (type <= Marker.EndOfFile)
        return type !== Marker.EndOfChunk && (type !== Marker.EndOfFile || cursor.at < limit);
      cursor.end = limit;
      if (type === Marker.Timestamp) this.time = this.clock.ticksOf(cursor.fullUint64());
      else if (this.rare.decodeBare(type, cursor, this.time)) this.records++;
      else {
        cursor.enterRecord(limit);
        if (type !== Marker.Attributes) {
          this.rare.decode(type, cursor, this.time);
          this.records++;
        }
        cursor.at = cursor.end;
      }
    }
  }

  /** Takes records until the batch is full, or the next one is unusual, damaged or past `limit`. */
  private decodeCommon(cursor: Cursor, limit: number): void {
    const { batch } = this;
    const { view } = cursor;
    const { kind, time, ref, request } = batch;
    const { regionCache } = this.ids;
    const { originHigh, originLow } = this.clock;
    const capacity = kind.length;
    // The `| 0` and `+` tell the compiler to keep these in registers.
    let now = +this.time;
    let row = batch.length | 0;
    let at = cursor.at | 0;
    while (row < capacity && at < limit) {
      let word = view.getInt32(at, true);
      if ((word & 0xff) === Marker.Timestamp) {
        if (at + 9 >= limit) break;
        now = (view.getUint32(at + 5, true) - originHigh) * 2 ** 32 + (view.getUint32(at + 1, true) - originLow);
        at = (at + 9) | 0;
        word = view.getInt32(at, true);
      }
      const type = word & 0xff;
      // The second byte is a record's length, or the size of its only number.
      const size = (word >> 8) & 0xff;
      const next = (at + 2 + size) | 0;
      if (next > limit) break;
      if (type === EventRecord.Enter || type === EventRecord.Leave) {
        const region = size > 2 ? 0 : regionCache[valueIn(word >>> 8)];
        if (region === 0) break;
        ref[row] = region - 1;
        kind[row] = type - EventRecord.Enter + EventKind.Enter;
      } else if (type === EventRecord.MpiIsendComplete || type === EventRecord.MpiIrecvRequest) {
        if (size > 3) break;
        request[row] = valueIn(view.getInt32(at + 1, true));
        kind[row] = type === EventRecord.MpiIrecvRequest ? EventKind.IrecvRequest : EventKind.IsendComplete;
      } else if (type === EventRecord.MpiCollectiveBegin && size === 0) kind[row] = EventKind.CollectiveBegin;
      else if (type === EventRecord.MpiRequestTest && size <= 8) kind[row] = EventKind.Other;
      else if (size === 0xff || !this.decodeMessage(view, type, at, next, row)) break;
      time[row] = now;
      row = (row + 1) | 0;
      at = next;
    }
    this.time = now;
    this.records += row - batch.length;
    batch.length = row;
    cursor.at = at;
  }

  /** False unless the record is a message whose numbers all have at most 3 bytes. */
  private decodeMessage(view: DataView, type: number, start: number, end: number, row: number): boolean {
    const { batch, ids } = this;
    let kind = EventKind.Isend;
    if (type === EventRecord.MpiIrecv) kind = EventKind.Irecv;
    else if (type === EventRecord.MpiSend) kind = EventKind.Send;
    else if (type === EventRecord.MpiRecv) kind = EventKind.Recv;
    else if (type !== EventRecord.MpiIsend) return false;
    let at = start + 2;
    const peer = view.getInt32(at, true);
    at += 1 + (peer & 3);
    const comm = view.getInt32(at, true);
    at += 1 + (comm & 3);
    const tag = view.getInt32(at, true);
    at += 1 + (tag & 3);
    const length = view.getInt32(at, true);
    at += 1 + (length & 3);
    const request = kind >= EventKind.Isend ? view.getInt32(at, true) : 0;
    if (kind >= EventKind.Isend) at += 1 + (request & 3);
    if (at > end || sizeIn(peer | comm | tag | length | request) > 3 || !ids.selectComm(valueIn(comm))) return false;
    const { peers } = ids;
    batch.kind[row] = kind;
    batch.ref[row] = ids.communicator;
    batch.peer[row] = valueIn(peer) < peers.length ? peers[valueIn(peer)] : -1;
    batch.tag[row] = valueIn(tag);
    batch.bytes[row] = valueIn(length);
    batch.request[row] = valueIn(request);
    return true;
  }
}
