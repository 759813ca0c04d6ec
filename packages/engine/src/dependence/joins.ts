import { grown } from "@rankscope/core/internal";

/** Points at which several calls meet. */
export class Joins {
  length = 0;
  /** By join: how many calls arrive, when the last of them was entered, and the call that the others waited for. */
  sizes = new Int32Array(0);
  times = new Float64Array(0);
  lastCalls = new Int32Array(0);

  /** Makes `count` joins, and returns the first. */
  add(count: number): number {
    const first = this.length;
    this.length += count;
    this.sizes = grown(this.sizes, this.length);
    this.times = grown(this.times, this.length).fill(Number.NEGATIVE_INFINITY, first, this.length);
    this.lastCalls = grown(this.lastCalls, this.length).fill(-1, first, this.length);
    return first;
  }

  /** Ties go to the first that is counted, which is the lowest rank. */
  count(join: number, call: number, enter: number): void {
    this.sizes[join]++;
    if (enter <= this.times[join]) return;
    this.times[join] = enter;
    this.lastCalls[join] = call;
  }
}
