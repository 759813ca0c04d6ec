// Joins each member's k-th collective on a communicator into one instance.
import { arrayOf, integerOf, keepValues, listOf } from "../tables/arrays";
import { Reader } from "../tables/reader";
import { Writer } from "../tables/writer";
import { List, Records, Values } from "../values";

@unmanaged
class Rows extends Reader {
  readonly communicator: Values<i32> = this.column<i32>("communicator");
  readonly operation: Values<u8> = this.column<u8>("operation");
}

/** Only damaged traces need these. */
@unmanaged
class Ends extends Reader {
  readonly begin: Values<f64> = this.column<f64>("begin");
  readonly completeCall: Values<i32> = this.column<i32>("completeCall");
}

@unmanaged
class Instances extends Writer {
  readonly instance: Values<i32> = this.column<i32>("instance");
}

/** Some rows of one block. The stretches of a rank come in the order in which it started them. */
@unmanaged
class Stretch {
  rank: i32;
  location: i32;
  first: i32;
  end: i32;
}

@unmanaged
class Communicator {
  /** The collectives that all ranks started on it, and the most that one did. */
  rows: f64;
  most: i32;
  firstInstance: i32;
  /** The `Matcher.turn` in which it was last counted, and the count. */
  countedIn: i32;
  count: i32;
}

@unmanaged
class Matcher {
  private readonly rows: Rows = new Rows("collectives");
  private readonly ends: Ends = new Ends("collectives");
  private readonly stretches: List<Stretch> = listOf<Stretch>("stretches");
  private readonly measurementOff: Values<f64> = arrayOf<f64>("measurementOff");
  private readonly sizes: Values<i32> = arrayOf<i32>("sizes");
  private readonly communicatorCount: i32 = integerOf("communicatorCount");
  private readonly communicators: Records<Communicator> = Records.zeros<Communicator>(this.communicatorCount);
  private readonly firstLocation: Values<i32> = arrayOf<i32>("firstLocation");
  /** The rows of one rank, location after location. Each sweep counts them anew, so that the run's are never in memory. */
  private readonly table: Instances = new Instances("instances", integerOf("mostRows"));
  /** By location: from a row to its place in `table`. */
  private readonly shifts: Values<i32> = Values.of<i32>(integerOf("locations"));
  private turn: i32 = 0;
  /** The present rank's stretches. */
  private firstStretch: i32 = 0;
  private endStretch: i32 = 0;

  /** Returns how many rows are unmatched. */
  match(): i32 {
    const ranks = integerOf("ranks");
    const count = this.communicatorCount;
    for (let rank = 0; rank < ranks; rank++) this.take(rank);
    let length = 0;
    for (let at = 0; at < count; at++) {
      this.communicators[at].firstInstance = length;
      length += this.communicators[at].most;
    }
    const present = Values.zeros<i32>(length);
    const operations = Values.of<u8>(length);
    for (let rank = 0; rank < ranks; rank++) {
      this.take(rank);
      for (let at = this.firstStretch; at < this.endStretch; at++) this.agree(this.stretches[at], present, operations);
    }
    const first = Values.zeros<i32>(length + 1);
    for (let at = 0, instance = 0; at < count; at++) {
      for (const end = instance + this.communicators[at].most; instance < end; instance++) {
        if (present[instance] !== this.sizes[at]) present[instance] = 0;
        first[instance + 1] = first[instance] + present[instance];
      }
    }
    let unmatched = 0;
    for (let rank = 0; rank < ranks; rank++) {
      this.take(rank);
      for (let location = this.firstLocation[rank]; location < this.firstLocation[rank + 1]; location++)
        unmatched += this.write(location, present);
    }
    keepValues("first", first, length + 1);
    return unmatched;
  }

  /** Fills `table` for the next rank. */
  private take(rank: i32): void {
    for (let location = this.firstLocation[rank], place = 0; location < this.firstLocation[rank + 1]; location++) {
      this.shifts[location] = place - this.rows.first(location);
      place += this.rows.end(location) - this.rows.first(location);
    }
    this.turn++;
    let at = rank === 0 ? 0 : this.endStretch;
    this.firstStretch = at;
    for (; at < this.stretches.length && this.stretches[at].rank === rank; at++) this.number(this.stretches[at]);
    this.endStretch = at;
  }

  /** A row's instance follows from how many its rank started on the communicator before. -1 if it has no partners. */
  private number(stretch: Stretch): void {
    const instances = this.table.instance.from(this.shifts[stretch.location]);
    const isFirstSweep = this.turn === stretch.rank + 1;
    for (let row = stretch.first, at = this.rows.seek(row); row < stretch.end; row++, at++) {
      const id = this.rows.communicator[at];
      instances[row] = -1;
      if (id < 0 || id >= this.communicatorCount || this.sizes[id] < 2) continue;
      const communicator = this.communicators[id];
      if (communicator.countedIn !== this.turn) communicator.count = 0;
      communicator.countedIn = this.turn;
      instances[row] = communicator.firstInstance + communicator.count++;
      if (!isFirstSweep) continue;
      communicator.most = max(communicator.most, communicator.count);
      communicator.rows++;
    }
  }

  /** Counts the members of each instance that agree on its operation. */
  private agree(stretch: Stretch, present: Values<i32>, operations: Values<u8>): void {
    const instances = this.table.instance.from(this.shifts[stretch.location]);
    const gap = this.measurementOff[stretch.rank];
    for (let row = stretch.first, at = this.rows.seek(row); row < stretch.end; row++, at++) {
      const instance = instances[row];
      if (instance < 0) continue;
      const id = this.rows.communicator[at];
      const communicator = this.communicators[id];
      if (present[instance] === 0) operations[instance] = this.rows.operation[at];
      // After a gap in one member's records, its count no longer tells which instance it is in.
      const isDoubtful =
        gap < Infinity &&
        communicator.rows !== f64(communicator.most) * f64(this.sizes[id]) &&
        this.ends.begin[this.ends.seek(row)] > gap;
      if (!isDoubtful && operations[instance] === this.rows.operation[at]) present[instance] += 1;
    }
  }

  /** `room` is by instance: how many more members it takes. Returns how many rows are unmatched. */
  private write(location: i32, room: Values<i32>): i32 {
    const instances = this.table.instance.from(this.shifts[location]);
    const first = this.rows.first(location);
    const end = this.rows.end(location);
    let unmatched = 0;
    for (let row = first; row < end; row++) {
      const instance = instances[row];
      if (instance >= 0 && room[instance] > 0) room[instance] -= 1;
      else if (instance >= 0 || this.ends.completeCall[this.ends.seek(row)] < 0) {
        instances[row] = -1;
        unmatched++;
      }
    }
    this.table.endWith(first + this.shifts[location], end - first);
    return unmatched;
  }
}

export function matchCollectives(): i32 {
  return new Matcher().match();
}
