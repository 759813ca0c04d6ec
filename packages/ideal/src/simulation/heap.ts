/** A binary min-heap. Items stay in their slots and only numbers move, which spares the garbage collector's barriers. */
export class Heap<T> {
  size = 0;
  private readonly keys: number[] = [0.5];
  /** From `size` on, the slots that are free. */
  private readonly slots: number[] = [0];
  private readonly items: (T | undefined)[] = [undefined];

  get firstKey(): number {
    return this.keys[0];
  }

  push(key: number, item: T): void {
    const { keys, slots } = this;
    let at = this.size++;
    if (at === keys.length) this.grow();
    const slot = slots[at];
    this.items[slot] = item;
    for (let parent = (at - 1) >> 1; at > 0 && keys[parent] > key; at = parent, parent = (at - 1) >> 1) {
      keys[at] = keys[parent];
      slots[at] = slots[parent];
    }
    keys[at] = key;
    slots[at] = slot;
  }

  pop(): T {
    const { keys, slots } = this;
    const first = slots[0];
    const size = --this.size;
    const key = keys[size];
    let at = 0;
    for (let child = 1; child < size; at = child, child = 2 * at + 1) {
      // Without a branch, which the processor could not guess. A child at `size` is `key` itself, and ends the loop.
      child += +(keys[child + 1] < keys[child]);
      if (keys[child] >= key) break;
      keys[at] = keys[child];
      slots[at] = slots[child];
    }
    keys[at] = key;
    slots[at] = slots[size];
    slots[size] = first;
    return this.items[first] as T;
  }

  private grow(): void {
    this.slots.push(this.keys.length);
    this.keys.push(0.5);
    this.items.push(undefined);
  }
}
