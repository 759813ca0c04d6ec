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
  /** The rank that was counted last, plus one, and its count. */
  countedFor: i32;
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
  /** All rows, location after location. */
  private readonly table: Instances = new Instances("instances", integerOf("rowCount"));
  /** By location: from a row to its place in `table`. */
  private readonly shifts: Values<i32> = Values.of<i32>(integerOf("locations"));

  /** Returns how many rows are unmatched. */
  match(): i32 {
    const locations = integerOf("locations");
    const count = this.communicatorCount;
    for (let location = 0, place = 0; location < locations; location++) {
      this.shifts[location] = place - this.rows.first(location);
      place += this.rows.end(location) - this.rows.first(location);
    }
    for (let at = 0; at < this.stretches.length; at++) this.count(this.stretches[at]);
    let length = 0;
    for (let at = 0; at < count; at++) {
      this.communicators[at].firstInstance = length;
      length += this.communicators[at].most;
    }
    const present = Values.zeros<i32>(length);
    const operations = Values.of<u8>(length);
    for (let at = 0; at < this.stretches.length; at++) this.number(this.stretches[at], present, operations);

    const first = Values.zeros<i32>(length + 1);
    for (let at = 0, instance = 0; at < count; at++) {
      for (const end = instance + this.communicators[at].most; instance < end; instance++)
        first[instance + 1] = first[instance] + (present[instance] === this.sizes[at] ? this.sizes[at] : 0);
    }
    const members = Values.of<i32>(first[length]);
    const filled = present;
    filled.copy(first, length);
    let unmatched = 0;
    for (let location = 0; location < locations; location++) {
      const start = this.rows.first(location);
      unmatched += this.addMembers(location, first, filled, members);
      this.table.endWith(start + this.shifts[location], this.rows.end(location) - start);
    }
    keepValues("first", first, length + 1);
    keepValues("members", members, first[length]);
    return unmatched;
  }

  /** Notes for each row how many its rank started on the communicator before it, or -1 if it has no partners. */
  private count(stretch: Stretch): void {
    const counts = this.table.instance.from(this.shifts[stretch.location]);
    for (let row = stretch.first, at = this.rows.seek(row); row < stretch.end; row++, at++) {
      const id = this.rows.communicator[at];
      counts[row] = -1;
      if (id < 0 || id >= this.communicatorCount || this.sizes[id] < 2) continue;
      const communicator = this.communicators[id];
      if (communicator.countedFor !== stretch.rank + 1) communicator.count = 0;
      communicator.countedFor = stretch.rank + 1;
      counts[row] = communicator.count++;
      communicator.most = max(communicator.most, communicator.count);
      communicator.rows++;
    }
  }

  /** Turns the counts into instances, and counts the members of each that agree on its operation. */
  private number(stretch: Stretch, present: Values<i32>, operations: Values<u8>): void {
    const instances = this.table.instance.from(this.shifts[stretch.location]);
    const gap = this.measurementOff[stretch.rank];
    for (let row = stretch.first, at = this.rows.seek(row); row < stretch.end; row++, at++) {
      if (instances[row] < 0) continue;
      const id = this.rows.communicator[at];
      const communicator = this.communicators[id];
      const instance = communicator.firstInstance + instances[row];
      instances[row] = instance;
      if (present[instance] === 0) operations[instance] = this.rows.operation[at];
      // After a gap in one member's records, its count no longer tells which instance it is in.
      const isDoubtful =
        gap < Infinity &&
        communicator.rows !== f64(communicator.most) * f64(this.sizes[id]) &&
        this.ends.begin[this.ends.seek(row)] > gap;
      if (!isDoubtful && operations[instance] === this.rows.operation[at]) present[instance] += 1;
    }
  }

  private addMembers(location: i32, first: Values<i32>, filled: Values<i32>, members: Values<i32>): i32 {
    const instances = this.table.instance.from(this.shifts[location]);
    let unmatched = 0;
    for (let row = this.rows.first(location), end = this.rows.end(location); row < end; row++) {
      const instance = instances[row];
      if (instance >= 0 && filled[instance] < first[instance + 1]) {
        members[filled[instance]] = row;
        filled[instance] += 1;
      } else if (instance >= 0 || this.ends.completeCall[this.ends.seek(row)] < 0) {
        instances[row] = -1;
        unmatched++;
      }
    }
    return unmatched;
  }
}

export function matchCollectives(): i32 {
  return new Matcher().match();
}
