const NONE = -1;

/** For each location, those that wait for one of its calls, earliest call first. They form a skew heap. */
export class Waiters {
  private readonly root: Int32Array;
  private readonly left: Int32Array;
  private readonly right: Int32Array;
  private readonly awaited: Int32Array;

  constructor(locations: number) {
    this.root = new Int32Array(locations).fill(NONE);
    this.left = new Int32Array(locations);
    this.right = new Int32Array(locations);
    this.awaited = new Int32Array(locations);
  }

  add(waiter: number, location: number, call: number): void {
    this.awaited[waiter] = call;
    this.left[waiter] = this.right[waiter] = NONE;
    this.root[location] = this.merge(this.root[location], waiter);
  }

  /** Removes one that waits for `call` or an earlier call of the location. -1 if there is none. */
  take(location: number, call: number): number {
    const first = this.root[location];
    if (first === NONE || this.awaited[first] > call) return NONE;
    this.root[location] = this.merge(this.left[first], this.right[first]);
    return first;
  }

  clear(): void {
    this.root.fill(NONE);
  }

  private merge(one: number, other: number): number {
    if (one === NONE || other === NONE) return one === NONE ? other : one;
    const { left, right, awaited } = this;
    const root = awaited[one] <= awaited[other] ? one : other;
    let rest = root === one ? other : one;
    for (let node = root; rest !== NONE; node = left[node]) {
      const next = right[node];
      right[node] = left[node];
      const takesRest = next === NONE || awaited[rest] < awaited[next];
      left[node] = takesRest ? rest : next;
      if (takesRest) rest = next;
    }
    return root;
  }
}
