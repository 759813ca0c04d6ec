import { grown } from "@rankscope/core";

/** Numbers pairs of integers in the order in which they are first seen, and keeps a row of sums for each. */
export class PairTable {
  length = 0;
  first = new Int32Array(64);
  second = new Int32Array(64);
  /** Row r's sums start at r × width. It is replaced when the table grows. */
  sums: Float64Array;
  private slots = new Int32Array(256);

  constructor(readonly width: number) {
    this.sums = new Float64Array(64 * width);
  }

  /** Where the pair's sums start. */
  at(first: number, second: number): number {
    const slot = this.slotOf(first, second);
    return ((this.slots[slot] || this.add(slot, first, second)) - 1) * this.width;
  }

  private slotOf(first: number, second: number): number {
    const { slots } = this;
    const mask = slots.length - 1;
    const hash = Math.imul(first, 0x9e3779b1) ^ Math.imul(second, 0x85ebca6b);
    for (let slot = (hash ^ (hash >>> 15)) & mask; ; slot = (slot + 1) & mask) {
      const row = slots[slot] - 1;
      if (row < 0 || (this.first[row] === first && this.second[row] === second)) return slot;
    }
  }

  private add(slot: number, first: number, second: number): number {
    const row = this.length++;
    this.first = grown(this.first, this.length);
    this.second = grown(this.second, this.length);
    this.sums = grown(this.sums, this.length * this.width);
    this.first[row] = first;
    this.second[row] = second;
    this.slots[slot] = this.length;
    if (this.length * 2 > this.slots.length) {
      this.slots = new Int32Array(this.slots.length * 4);
      for (let old = 0; old < this.length; old++) this.slots[this.slotOf(this.first[old], this.second[old])] = old + 1;
    }
    return this.length;
  }
}
