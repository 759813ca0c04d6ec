/** A value for each pair of integers, in the order in which they were added. */
export class Pairs<Value> {
  readonly values: Value[] = [];
  readonly firsts: i32[] = [];
  readonly seconds: i32[] = [];
  /** A pair's number plus one. */
  private slots: StaticArray<i32> = new StaticArray<i32>(256);

  /** The pair's number, or -1. */
  @inline find(first: i32, second: i32): i32 {
    return this.slots[this.slotOf(first, second)] - 1;
  }

  add(first: i32, second: i32, value: Value): Value {
    this.firsts.push(first);
    this.seconds.push(second);
    const length = this.values.push(value);
    const isFull = length * 2 > this.slots.length;
    if (isFull) this.slots = new StaticArray<i32>(this.slots.length * 4);
    for (let pair = isFull ? 0 : length - 1; pair < length; pair++)
      this.slots[this.slotOf(this.firsts[pair], this.seconds[pair])] = pair + 1;
    return value;
  }

  @inline private slotOf(first: i32, second: i32): i32 {
    const mask = this.slots.length - 1;
    const hash = u32(first) * 0x9e3779b1 + u32(second) * 0x85ebca6b;
    let slot = i32(hash ^ (hash >> 15)) & mask;
    for (let pair = this.slots[slot] - 1; pair >= 0; pair = this.slots[slot] - 1) {
      if (this.firsts[pair] === first && this.seconds[pair] === second) break;
      slot = (slot + 1) & mask;
    }
    return slot;
  }
}
