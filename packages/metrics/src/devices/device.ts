import type { streamWorkOf } from "@rankscope/core/internal";
import { firstWhere, grown } from "@rankscope/core/internal";
import type { Activity } from "./activity.js";
import { Coverage } from "./coverage.js";

export type WorkKind = ReturnType<typeof streamWorkOf>;

/** Of each stream, in one slice of time. */
const SLICE_ROWS = 1 << 14;

const firstEndingAfter = ({ first, end, leave }: Activity["work"], stream: number, time: number): number =>
  firstWhere(first[stream], end[stream], (row) => leave.get(row) > time);

/** Cuts an interval into slices with little work in each, so that memory does not grow with the run. */
export function* slicesOf(
  work: Activity["work"],
  streams: readonly number[],
  from: number,
  to: number,
): Generator<[from: number, to: number]> {
  for (let start = from; start < to; ) {
    let end = to;
    for (const stream of streams) {
      const row = firstEndingAfter(work, stream, start) + SLICE_ROWS;
      if (row < work.end[stream]) end = Math.min(end, work.leave.get(row));
    }
    yield [start, end];
    start = end;
  }
}

/** All the streams of one rank, laid over each other, from their last work before `from` to their first after `to`. Times are in ticks. */
export class Device {
  readonly busy = new Coverage();
  readonly kernels = new Coverage();
  readonly communication = new Coverage();
  readonly kernelsOrCommunication = new Coverage();
  /** The gaps in `busy` whose next work was launched before they began. `IdleTime` finds them. */
  readonly queued = new Coverage();
  /** By stretch of `busy`: the row of the work that begins it. */
  opener = new Int32Array(0);

  constructor(
    private readonly work: Activity["work"],
    private readonly streams: readonly number[],
    /** By region. */
    kinds: readonly WorkKind[],
    from: number,
    to: number,
  ) {
    // The streams wait in the order of their next work, the earliest last.
    const queue: { row: number; end: number; time: number }[] = [];
    const enqueue = (next: (typeof queue)[number]): void => {
      if (next.row === next.end) return;
      next.time = work.enter.get(next.row);
      let at = queue.push(next) - 1;
      for (; at > 0 && queue[at - 1].time < next.time; at--) queue[at] = queue[at - 1];
      queue[at] = next;
    };
    for (const stream of streams) {
      const row = Math.max(work.first[stream], firstEndingAfter(work, stream, from) - 1);
      enqueue({ row, end: Math.min(work.end[stream], firstEndingAfter(work, stream, to) + 1), time: 0 });
    }
    for (let next = queue.pop(); next; next = queue.pop()) {
      this.add(next.row, next.time, kinds[work.region.get(next.row)]);
      next.row++;
      enqueue(next);
    }
  }

  /** Visits the part of each kernel and copy that lies in an interval. */
  eachWork(from: number, to: number, visit: (region: number, ticks: number) => void): void {
    const { enter, leave, region, end } = this.work;
    for (const stream of this.streams) {
      let row = firstEndingAfter(this.work, stream, from);
      for (; row < end[stream] && enter.get(row) < to; row++) {
        visit(region.get(row), Math.min(to, leave.get(row)) - Math.max(from, enter.get(row)));
      }
    }
  }

  private add(row: number, start: number, kind: WorkKind): void {
    const end = this.work.leave.get(row);
    if (this.busy.add(start, end)) {
      this.opener = grown(this.opener, this.busy.length);
      this.opener[this.busy.length - 1] = row;
    }
    if (kind === "copy") return;
    (kind === "kernel" ? this.kernels : this.communication).add(start, end);
    this.kernelsOrCommunication.add(start, end);
  }
}
