import { grown } from "@rankscope/core/internal";

const FIELDS = 4;
const FIRST_SLOTS = 256;

/** Numbers tuples of up to four integers in the order in which they are first seen. */
export class TupleIndex {
  length = 0;
  private keys = new Int32Array(64 * FIELDS);
  /** A tuple's number plus one. */
  private slots = new Int32Array(FIRST_SLOTS);

  /** A new tuple gets the next number. */
  numberOf(a: number, b: number, c: number, d: number): number {
    const slot = this.slotOf(a, b, c, d);
    return (this.slots[slot] || this.add(slot, a, b, c, d)) - 1;
  }

  /** -1 for a tuple that has not been seen. */
  find(a: number, b: number, c: number, d: number): number {
    return this.slots[this.slotOf(a, b, c, d)] - 1;
  }

  clear(): void {
    this.length = 0;
    this.slots = this.slots.length > FIRST_SLOTS ? new Int32Array(FIRST_SLOTS) : this.slots.fill(0);
  }

  private slotOf(a: number, b: number, c: number, d: number): number {
    const { keys, slots } = this;
    const mask = slots.length - 1;
    let hash = Math.imul(a, 0x9e3779b1) ^ Math.imul(b, 0x85ebca6b);
    hash = Math.imul(hash ^ (hash >>> 15) ^ Math.imul(d, 0xc2b2ae35) ^ (c << 20), 0x27d4eb2f);
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const at = (slots[slot] - 1) * FIELDS;
      if (at < 0 || (keys[at] === a && keys[at + 1] === b && keys[at + 2] === c && keys[at + 3] === d)) return slot;
    }
  }

  private add(slot: number, a: number, b: number, c: number, d: number): number {
    this.keys = grown(this.keys, (this.length + 1) * FIELDS);
    const { keys } = this;
    const first = this.length * FIELDS;
    keys[first] = a;
    keys[first + 1] = b;
    keys[first + 2] = c;
    keys[first + 3] = d;
    this.slots[slot] = ++this.length;
    if (this.length * 2 <= this.slots.length) return this.length;
    this.slots = new Int32Array(this.slots.length * 4);
    for (let tuple = 0, at = 0; tuple < this.length; tuple++, at += FIELDS)
      this.slots[this.slotOf(keys[at], keys[at + 1], keys[at + 2], keys[at + 3])] = tuple + 1;
    return this.length;
  }
}
