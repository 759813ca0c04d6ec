import { List, Values } from "./values";

/** Up to four integers. A subclass adds what is kept for them. */
@unmanaged
export class Key {
  first: i32;
  second: i32;
  third: i32;
  fourth: i32;
}

/** A record for each key, in the order in which they were first seen. */
@unmanaged
export class Keyed<Record extends Key> {
  readonly records: List<Record> = new List<Record>();
  /** A record's number plus one. */
  private slots: Values<i32> = Values.zeros<i32>(256);
  private mask: i32 = 255;

  /** A new key gets the next number, and a record of zeros. */
  @inline numberOf(first: i32, second: i32, third: i32 = 0, fourth: i32 = 0): i32 {
    const slot = this.slotOf(first, second, third, fourth);
    const known = this.slots[slot];
    return (known > 0 ? known : this.add(slot, first, second, third, fourth)) - 1;
  }

  /** Valid until another key is added. */
  @inline at(first: i32, second: i32, third: i32 = 0, fourth: i32 = 0): Record {
    const number = this.numberOf(first, second, third, fourth);
    return this.records[number];
  }

  /** The key's number, or -1. */
  @inline find(first: i32, second: i32, third: i32 = 0, fourth: i32 = 0): i32 {
    return this.slots[this.slotOf(first, second, third, fourth)] - 1;
  }

  @inline private slotOf(first: i32, second: i32, third: i32, fourth: i32): i32 {
    const hash =
      u32(first) * 0x9e3779b1 + u32(second) * 0x85ebca6b + u32(third) * 0xc2b2ae35 + u32(fourth) * 0x27d4eb2f;
    let slot = i32(hash ^ (hash >> 15)) & this.mask;
    for (let known = this.slots[slot]; known > 0; known = this.slots[slot]) {
      const key = this.records[known - 1];
      if (((key.first ^ first) | (key.second ^ second) | (key.third ^ third) | (key.fourth ^ fourth)) === 0) break;
      slot = (slot + 1) & this.mask;
    }
    return slot;
  }

  private add(slot: i32, first: i32, second: i32, third: i32, fourth: i32): i32 {
    const record = this.records.push();
    memory.fill(changetype<usize>(record), 0, offsetof<Record>());
    record.first = first;
    record.second = second;
    record.third = third;
    record.fourth = fourth;
    const length = this.records.length;
    this.slots[slot] = length;
    if (4 * length <= this.mask) return length;
    this.mask = 4 * this.mask + 3;
    this.slots = Values.zeros<i32>(this.mask + 1);
    for (let at = 0; at < length; at++) {
      const key = this.records[at];
      this.slots[this.slotOf(key.first, key.second, key.third, key.fourth)] = at + 1;
    }
    return length;
  }
}
