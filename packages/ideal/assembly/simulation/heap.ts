@unmanaged
class Entry {
  key: f64;
  item: usize;
}

const ENTRY_BYTES: i32 = 16;

/** A binary min-heap. */
export class Heap<T> {
  size: i32 = 0;
  private capacity: i32 = 4;
  private entries: usize = heap.alloc(4 * ENTRY_BYTES);

  @inline get firstKey(): f64 {
    return this.at(0).key;
  }

  push(key: f64, item: T): void {
    if (this.size === this.capacity) {
      this.capacity *= 2;
      this.entries = heap.realloc(this.entries, this.capacity * ENTRY_BYTES);
    }
    let at = this.size++;
    for (let parent = (at - 1) >> 1; at > 0 && this.at(parent).key > key; parent = (at - 1) >> 1) {
      this.move(parent, at);
      at = parent;
    }
    this.at(at).key = key;
    this.at(at).item = changetype<usize>(item);
  }

  pop(): T {
    const first = this.at(0).item;
    const size = --this.size;
    const key = this.at(size).key;
    let at = 0;
    for (let child = 1; child < size; child = 2 * at + 1) {
      // Without a branch, which the processor could not guess. A child at `size` is `key` itself, and ends the loop.
      child += i32(this.at(child + 1).key < this.at(child).key);
      if (this.at(child).key >= key) break;
      this.move(child, at);
      at = child;
    }
    this.move(size, at);
    return changetype<T>(first);
  }

  @inline private at(index: i32): Entry {
    return changetype<Entry>(this.entries + index * ENTRY_BYTES);
  }

  @inline private move(from: i32, to: i32): void {
    this.at(to).key = this.at(from).key;
    this.at(to).item = this.at(from).item;
  }
}
