/** The open requests of one location: a hash table from request id to a non-negative number, with no allocation. */
export class RequestTable {
  private ids = new Float64Array(64);
  private values = new Int32Array(64).fill(-1);
  private size = 0;

  /** Returns the value that the id had before, or -1. */
  put(id: number, value: number): number {
    const slot = this.slotOf(id);
    const before = this.values[slot];
    this.ids[slot] = id;
    this.values[slot] = value;
    if (before < 0 && ++this.size * 2 > this.ids.length) this.grow();
    return before;
  }

  /** Removes an id and returns its value, or -1. */
  take(id: number): number {
    const { ids, values } = this;
    const mask = ids.length - 1;
    let hole = this.slotOf(id);
    const value = values[hole];
    if (value < 0) return -1;
    this.size--;
    // Later entries of the same cluster move up, so that no search stops short at the hole.
    for (let next = (hole + 1) & mask; values[next] >= 0; next = (next + 1) & mask) {
      if (((next - home(ids[next])) & mask) < ((next - hole) & mask)) continue;
      ids[hole] = ids[next];
      values[hole] = values[next];
      hole = next;
    }
    values[hole] = -1;
    return value;
  }

  /** Empties the table into `visit`. */
  drain(visit: (id: number, value: number) => void): void {
    const { ids, values } = this;
    if (this.size === 0) return;
    for (let slot = 0; slot < ids.length; slot++) if (values[slot] >= 0) visit(ids[slot], values[slot]);
    values.fill(-1);
    this.size = 0;
  }

  private slotOf(id: number): number {
    const { ids, values } = this;
    const mask = ids.length - 1;
    let slot = home(id) & mask;
    while (values[slot] >= 0 && ids[slot] !== id) slot = (slot + 1) & mask;
    return slot;
  }

  private grow(): void {
    const { ids, values } = this;
    this.ids = new Float64Array(ids.length * 2);
    this.values = new Int32Array(ids.length * 2).fill(-1);
    this.size = 0;
    for (let slot = 0; slot < ids.length; slot++) if (values[slot] >= 0) this.put(ids[slot], values[slot]);
  }
}

/** Ids are counters or addresses; the multiplication spreads both. */
function home(id: number): number {
  return Math.imul(id | 0, 0x9e3779b1) >>> 8;
}
