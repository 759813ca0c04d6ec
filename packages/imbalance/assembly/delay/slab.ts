import { BLOCK_ROWS, BLOCK_SHIFT } from "../../../core/src/store/page-format";
import { arrayOf, integerOf } from "../../../engine/assembly/tables/arrays";
import { numberOf } from "../../../engine/assembly/tables/host";
import { search } from "../../../engine/assembly/tables/reader";
import { allocate, Records, Values } from "../../../engine/assembly/values";
import { End, NO_WAIT, Tie, WAIT_BYTES, Wait } from "./wait";
import { Waits, Window } from "./waits";

/** Intervals mostly begin only a few waits before their slab. */
const EARLIER_WAITS: i32 = 32;

/** A location's part of a slab. */
@unmanaged
export class Part extends Window {
  /** Its rows of the wait states, and the number of the first among the slab's waits. */
  firstRow: i32;
  endRow: i32;
  firstWait: i32;
  /** Where its ends lie in `Slab.ends`, and the first and the last of their calls. */
  firstEnd: i32;
  endEnd: i32;
  firstCall: i32;
  lastCall: i32;
}

/** About how far through the run a time lies. */
function shareAt(time: f64): f64 {
  const start = numberOf("start");
  return time > start ? min(1, (time - start) / (numberOf("end") - start)) : 0;
}

/** The waits that are due in some stretch of time. */
@unmanaged
export class Slab {
  readonly locations: i32 = integerOf("locations");
  readonly parts: Records<Part> = Records.zeros<Part>(this.locations);
  readonly reader: Waits = new Waits(
    "waits",
    BLOCK_ROWS + 2 * (integerOf("expectedWaits") + EARLIER_WAITS * this.locations),
  );
  /** By pattern. */
  readonly traits: Values<u8> = arrayOf<u8>("traits");
  /** By call path: the one that has the rest of the gap before such a call. */
  readonly callers: Values<i32> = arrayOf<i32>("callers");
  length: i32 = 0;
  /** The ends of all waits, by location. Those with the same other location come in the order of their calls. */
  ends: Values<End> = changetype<Values<End>>(0);
  /** By block of calls. */
  private readonly locationOfBlock: Values<i32> = arrayOf<i32>("locationOfBlock");
  private waits: usize = 0;

  constructor(
    readonly from: f64,
    readonly to: f64,
  ) {}

  @inline at(wait: i32): Wait {
    return changetype<Wait>(this.waits + wait * WAIT_BYTES);
  }

  @inline locationOf(call: i32): i32 {
    return this.locationOfBlock[call >> BLOCK_SHIFT];
  }

  load(): void {
    const share = shareAt(this.from);
    for (let location = 0; location < this.locations; location++) {
      const part = this.parts[location];
      part.firstRow = part.endRow = search(this.reader, location, this.from, share);
      this.findEnd(part, this.reader.end(location));
      part.firstWait = this.length;
      this.length += part.endRow - part.firstRow;
    }
    this.waits = (allocate(this.length + 1, WAIT_BYTES) + WAIT_BYTES - 1) & ~usize(WAIT_BYTES - 1);
    for (let location = 0; location < this.locations; location++) this.loadPart(location);
    this.sortEnds();
  }

  private findEnd(part: Part, end: i32): void {
    const reader = this.reader;
    for (let isOpen = true; isOpen && part.endRow < end; ) {
      const first = reader.seek(part.endRow);
      let at = first;
      while (at < reader.rows && reader.keyAt(at) < this.to) at++;
      isOpen = at === reader.rows;
      // With the first wait after the slab, at which a walk stops.
      const earlier = min(first, EARLIER_WAITS);
      reader.keep(part, part.endRow - earlier, earlier + at - first + i32(!isOpen));
      part.endRow += at - first;
    }
  }

  private loadPart(location: i32): void {
    const reader = this.reader;
    const part = this.parts[location];
    for (let row = part.firstRow, number = part.firstWait; row < part.endRow; row++, number++) {
      const at = reader.placeOf(part, row);
      const wait = this.at(number);
      wait.since = -Infinity;
      wait.tie = u8(Tie.None);
      wait.traits = this.traits[reader.pattern[at]];
      wait.hasCollective = wait.isWaiterAnswered = wait.isCauseAnswered = false;
      this.open(wait.waiter, location, reader.call[at]);
      this.open(wait.cause, this.locationOf(reader.cause[at]), reader.cause[at]);
    }
  }

  @inline private open(end: End, location: i32, call: i32): void {
    end.location = location;
    end.call = call;
    end.mark = -1;
    end.later = NO_WAIT;
    const part = this.parts[location];
    part.firstCall = select(call, min(part.firstCall, call), part.endEnd++ === 0);
    part.lastCall = max(part.lastCall, call);
  }

  private sortEnds(): void {
    const parts = this.parts;
    for (let location = 0, next = 0; location < this.locations; location++) {
      const count = parts[location].endEnd;
      parts[location].firstEnd = parts[location].endEnd = next;
      next += count;
    }
    const ends = Values.of<End>(2 * this.length);
    for (let at = 0; at < this.length; at++) {
      const wait = this.at(at);
      ends[parts[wait.waiter.location].endEnd++] = wait.waiter;
      ends[parts[wait.cause.location].endEnd++] = wait.cause;
    }
    this.ends = ends;
  }
}
