import { firstWhere, grown } from "@rankscope/core/internal";

/** The union of some intervals, which are added in the order of their starts. */
export class Coverage {
  length = 0;
  start = new Float64Array(0);
  end = new Float64Array(0);
  /** The length of all stretches before each. */
  private before = new Float64Array(0);

  /** Returns whether the interval begins a new stretch. */
  add(start: number, end: number): boolean {
    const last = this.length - 1;
    if (last >= 0 && start <= this.end[last]) {
      this.end[last] = Math.max(this.end[last], end);
      return false;
    }
    this.start = grown(this.start, ++this.length);
    this.end = grown(this.end, this.length);
    this.before = grown(this.before, this.length);
    this.start[last + 1] = start;
    this.end[last + 1] = end;
    this.before[last + 1] = last < 0 ? 0 : this.before[last] + this.end[last] - this.start[last];
    return true;
  }

  /** The first stretch that ends after a time, or `length`. */
  firstAfter(time: number): number {
    return firstWhere(0, this.length, (at) => this.end[at] > time);
  }

  within(from: number, to: number): number {
    return to > from ? this.upTo(to) - this.upTo(from) : 0;
  }

  private upTo(time: number): number {
    const at = Math.min(this.firstAfter(time), this.length - 1);
    return at < 0 ? 0 : this.before[at] + Math.max(0, Math.min(time, this.end[at]) - this.start[at]);
  }
}
