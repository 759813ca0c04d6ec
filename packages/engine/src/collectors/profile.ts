import type { Collector, CollectorContext, CollectorOutput, EventVisitor } from "@rankscope/core";
import { type CallTree, type EventBatch, EventKind, portable, ROOT, RowWriter } from "@rankscope/core";
import { grown } from "@rankscope/core/internal";

/** Ticks by location, to clip to. */
export interface Windows {
  readonly from: Float64Array;
  readonly to: Float64Array;
}

/** One row for each call path that a location entered, and one for ROOT. Values are exclusive. */
const TOTALS = { callPath: "callPath", calls: "float64", ticks: "float64" } as const;
/** For each row of the totals, one row for each counter. */
const COUNTS = { value: "float64" } as const;
export type ProfileLayouts = { totals: typeof TOTALS; counts: typeof COUNTS };

class ProfileCollector implements EventVisitor<CollectorOutput<ProfileLayouts, undefined>> {
  private readonly totals = new RowWriter(TOTALS);
  private readonly counts = new RowWriter(COUNTS);
  private readonly tree: CallTree;
  private readonly accumulated: Uint8Array;
  private calls = new Float64Array(64);
  private ticks = new Float64Array(64);
  /** By call path, then counter. */
  private values = new Float64Array(0);
  /** 1 for a call path that this location entered; a worker thread is also, briefly, at that of its fork. */
  private entered = new Uint8Array(64);
  private touched: number[] = [];
  private readonly lastValues: Float64Array;
  private current = ROOT;
  private last = Number.NaN;
  private from = 0;
  private to = 0;

  constructor(
    private readonly windows: Windows | null,
    { callTree, counters }: CollectorContext,
  ) {
    this.tree = callTree;
    this.accumulated = Uint8Array.from(counters, (counter) => Number(counter.accumulated));
    this.lastValues = new Float64Array(counters.length);
  }

  begin(location: number): void {
    this.current = ROOT;
    this.last = Number.NaN;
    this.lastValues.fill(Number.NaN);
    this.from = this.windows?.from[location] ?? Number.NEGATIVE_INFINITY;
    this.to = this.windows?.to[location] ?? Number.POSITIVE_INFINITY;
  }

  consume(events: EventBatch): void {
    this.calls = grown(this.calls, this.tree.length);
    this.ticks = grown(this.ticks, this.tree.length);
    this.entered = grown(this.entered, this.tree.length);
    this.values = grown(this.values, this.tree.length * this.accumulated.length);
    if (Number.isNaN(this.last)) this.last = events.time[0];
    const { length, kind, time, callPath } = events;
    const { calls, ticks, entered, from, to } = this;
    const isInside = this.last > from && time[length - 1] < to;
    let current = this.current | 0;
    let last = +this.last;
    for (let at = 0; at < length; at++) {
      const next = callPath[at];
      const what = kind[at];
      if (next === current && what !== EventKind.Counter && isInside) continue;
      const now = time[at];
      if (isInside) ticks[current] += now - last;
      else this.addClipped(current, last, now);
      if (what === EventKind.Enter) {
        if (entered[next] === 0) this.touch(next);
        if (isInside || (now > from && now < to)) calls[next]++;
      } else if (what === EventKind.Counter) this.count(current, events.ref[at], events.bytes[at], now);
      current = entered[next] === 0 ? ROOT : next;
      last = now;
    }
    if (isInside) ticks[current] += time[length - 1] - last;
    this.current = current;
    this.last = time[length - 1];
  }

  end(): CollectorOutput<ProfileLayouts, undefined> {
    const { calls, ticks, values, totals, counts } = this;
    const counters = this.accumulated.length;
    if (!Number.isNaN(this.last)) this.touched.push(ROOT);
    for (const callPath of this.touched) {
      if (calls[callPath] > 0 || callPath === ROOT) {
        const row = totals.add();
        totals.last.callPath[row] = callPath;
        totals.last.calls[row] = calls[callPath];
        totals.last.ticks[row] = ticks[callPath];
        for (let counter = 0; counter < counters; counter++) {
          const place = counts.add();
          counts.last.value[place] = values[callPath * counters + counter];
        }
      }
      calls[callPath] = ticks[callPath] = this.entered[callPath] = 0;
      values.fill(0, callPath * counters, (callPath + 1) * counters);
    }
    this.touched = [];
    return { tables: { totals: totals.take(), counts: counts.take() }, value: undefined };
  }

  private touch(callPath: number): void {
    this.entered[callPath] = 1;
    this.touched.push(callPath);
  }

  private addClipped(callPath: number, start: number, end: number): void {
    this.ticks[callPath] += Math.max(0, Math.min(end, this.to) - Math.max(start, this.from));
    if (!(start <= this.from && end > this.from)) return;
    // Calls that are under way when the window opens count too.
    for (let node = callPath; node !== ROOT; node = this.tree.parent[node]) this.calls[node] += this.entered[node];
  }

  private count(callPath: number, counter: number, value: number, time: number): void {
    const growth = value - this.lastValues[counter];
    this.lastValues[counter] = value;
    if (this.accumulated[counter] === 0 || !(growth > 0) || time <= this.from || time > this.to) return;
    this.values[callPath * this.accumulated.length + counter] += growth;
  }
}

export const profileCollector = portable<Collector<Windows | null, ProfileLayouts>>(
  import.meta.url,
  "engine/profile",
  (windows, context) => new ProfileCollector(windows, context),
);
