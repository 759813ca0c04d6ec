import { type Communication, grown, type RowWriter, type WAITS } from "@rankscope/core";

/** Flags in `state`. */
export const EXPLAINED = 1;
const HAS_WAIT = 2;
const HAS_FURTHER_WAIT = 4;

class Slot {
  start = new Float64Array(0);
  end = new Float64Array(0);
  cause = new Int32Array(0);
  pattern = new Uint8Array(0);

  reserve(length: number): void {
    this.start = grown(this.start, length);
    this.end = grown(this.end, length);
    this.cause = grown(this.cause, length);
    this.pattern = grown(this.pattern, length);
  }
}

/**
 * The longest wait found so far for each call of one rank. A call may have a further wait of a kind that Scalasca
 * does not know; only what outlasts the first counts, so that no second is counted twice.
 */
export class Candidates {
  /** The rank's first row of `calls`. */
  base = 0;
  state = new Uint8Array(0);
  private readonly first = new Slot();
  private readonly further = new Slot();

  constructor(private readonly calls: Communication["calls"]) {}

  begin(firstLocation: number, endLocation: number): void {
    this.base = this.calls.first[firstLocation];
    const length = this.calls.end[endLocation - 1] - this.base;
    this.state = grown(this.state, length).fill(0, 0, length);
    this.first.reserve(length);
  }

  hasWait(call: number): boolean {
    return (this.state[call - this.base] & HAS_WAIT) !== 0;
  }

  /** Offers the wait from `start` to `end`, which `cause` ends. */
  offer(call: number, pattern: number, start: number, end: number, cause: number): void {
    this.put(this.first, HAS_WAIT, call - this.base, pattern, start, end, cause);
  }

  offerFurther(call: number, pattern: number, start: number, end: number, cause: number): void {
    this.further.reserve(this.state.length);
    this.put(this.further, HAS_FURTHER_WAIT, call - this.base, pattern, start, end, cause);
  }

  /** Writes the waits of one of the rank's locations. */
  write(location: number, writer: RowWriter<typeof WAITS>): void {
    const { state, base, first, further } = this;
    const end = this.calls.end[location] - base;
    for (let at = this.calls.first[location] - base; at < end; at++) {
      if (state[at] <= EXPLAINED) continue;
      const hasFirst = (state[at] & HAS_WAIT) !== 0;
      if (hasFirst) this.writeRow(writer, first, at, first.start[at]);
      if ((state[at] & HAS_FURTHER_WAIT) === 0) continue;
      const start = hasFirst ? Math.max(first.end[at], further.start[at]) : further.start[at];
      if (further.end[at] > start) this.writeRow(writer, further, at, start);
    }
  }

  private put(slot: Slot, flag: number, at: number, pattern: number, start: number, end: number, cause: number): void {
    if (!(end > start) || ((this.state[at] & flag) !== 0 && end <= slot.end[at])) return;
    this.state[at] |= flag;
    slot.start[at] = start;
    slot.end[at] = end;
    slot.cause[at] = cause;
    slot.pattern[at] = pattern;
  }

  private writeRow(writer: RowWriter<typeof WAITS>, slot: Slot, at: number, start: number): void {
    const row = writer.add();
    const { last } = writer;
    last.call[row] = this.base + at;
    last.cause[row] = slot.cause[at];
    last.pattern[row] = slot.pattern[at];
    last.start[row] = start;
    last.ticks[row] = slot.end[at] - start;
  }
}
