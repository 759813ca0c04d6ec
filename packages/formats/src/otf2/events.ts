import type { LocationClock } from "./clock.js";
import { type Cursor, Malformed } from "./cursor.js";
import type { EventKernel } from "./event-kernel.js";
import type { LocationIds } from "./location-ids.js";
import { RareEvents } from "./rare-events.js";
import { Marker } from "./records.js";

/**
 * Decodes the event file of one location, chunk by chunk. The kernel takes the records that make up nearly all of a
 * trace, in their usual form; whatever it leaves goes to `RareEvents`, which checks every field.
 */
export class EventDecoder {
  records = 0;
  readonly rare: RareEvents;
  private time = Number.NaN;

  constructor(
    ids: LocationIds,
    private readonly clock: LocationClock,
    private readonly kernel: EventKernel,
    private readonly emit: () => void,
  ) {
    this.rare = new RareEvents(ids, clock, kernel.batch, () => this.flush());
    kernel.exports.begin(clock.origin, !ids.tables.isEztrace);
  }

  flush(): void {
    const { batch } = this.kernel;
    this.clock.correct(batch.time, batch.length);
    this.emit();
  }

  /** A ChunkVisitor. */
  decodeChunk(cursor: Cursor, limit: number): boolean {
    const { batch } = this.kernel;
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

  private decodeCommon(cursor: Cursor, limit: number): void {
    const { exports, batch } = this.kernel;
    const end = exports.decode(cursor.at, limit, batch.length, this.time);
    this.records += end - batch.length;
    batch.length = end;
    cursor.at = exports.stoppedAt();
    this.time = exports.timeAtStop();
  }
}
