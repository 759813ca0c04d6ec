import type { Collector, CollectorContext, CollectorOutput, EventVisitor } from "@rankscope/core";
import { type CallTree, type EventBatch, portable, ROOT, RowWriter } from "@rankscope/core";
import { grown } from "@rankscope/core/internal";
import type { BatchColumn } from "../kernels/batch-kernel.js";
import { PROFILE_TAIL, SEGMENTS_HEAP } from "../kernels/memory-map.js";
import { PathKernel } from "./path-kernel.js";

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

/** As in assembly/profile.ts. */
interface Kernel {
  beginProfile(from: number, to: number): void;
  addToProfile(start: number, end: number): void;
  takeEntered(): number;
}

class ProfileCollector implements EventVisitor<CollectorOutput<ProfileLayouts, undefined>> {
  private readonly totals = new RowWriter(TOTALS);
  private readonly counts = new RowWriter(COUNTS);
  private readonly tree: CallTree;
  private readonly kernel: PathKernel<Kernel>;
  private readonly columns: BatchColumn[] = ["kind", "time", "callPath"];
  private readonly accumulated: Uint8Array;
  /** By call path, then counter. */
  private values = new Float64Array(0);
  private readonly lastValues: Float64Array;
  private hasEvents = false;
  private from = 0;
  private to = 0;

  constructor(
    private readonly windows: Windows | null,
    context: CollectorContext,
  ) {
    const { callTree, counters } = context;
    this.tree = callTree;
    this.kernel = new PathKernel(
      context,
      { count: (at: number, callPath: number) => this.count(at, callPath) },
      PROFILE_TAIL,
      SEGMENTS_HEAP,
    );
    this.accumulated = Uint8Array.from(counters, (counter) => Number(counter.accumulated));
    this.lastValues = new Float64Array(counters.length);
    if (counters.length > 0) this.columns.push("ref", "bytes");
  }

  begin(location: number): void {
    this.hasEvents = false;
    this.lastValues.fill(Number.NaN);
    this.from = this.windows?.from[location] ?? Number.NEGATIVE_INFINITY;
    this.to = this.windows?.to[location] ?? Number.POSITIVE_INFINITY;
    this.kernel.exports.beginProfile(this.from, this.to);
  }

  consume(events: EventBatch): void {
    this.hasEvents = true;
    this.values = grown(this.values, this.tree.length * this.accumulated.length);
    const start = this.kernel.rowOf(events, this.columns);
    this.kernel.exports.addToProfile(start, start + events.length);
  }

  end(): CollectorOutput<ProfileLayouts, undefined> {
    for (let callPath = -1; this.hasEvents && callPath !== ROOT; ) {
      callPath = this.kernel.exports.takeEntered();
      this.addRows(callPath);
    }
    return { tables: { totals: this.totals.take(), counts: this.counts.take() }, value: undefined };
  }

  private addRows(callPath: number): void {
    const { values, totals, counts } = this;
    const { calls, ticks } = this.kernel.takeSums(callPath);
    const counters = this.accumulated.length;
    if (calls > 0 || callPath === ROOT) {
      const row = totals.add();
      totals.last.callPath[row] = callPath;
      totals.last.calls[row] = calls;
      totals.last.ticks[row] = ticks;
      for (let counter = 0; counter < counters; counter++) {
        const place = counts.add();
        counts.last.value[place] = values[callPath * counters + counter];
      }
    }
    if (counters > 0) values.fill(0, callPath * counters, (callPath + 1) * counters);
  }

  private count(at: number, callPath: number): void {
    const { ref, bytes, time } = this.kernel.columns;
    const counter = ref[at];
    const growth = bytes[at] - this.lastValues[counter];
    this.lastValues[counter] = bytes[at];
    if (this.accumulated[counter] === 0 || !(growth > 0) || time[at] <= this.from || time[at] > this.to) return;
    this.values[callPath * this.accumulated.length + counter] += growth;
  }
}

export const profileCollector = portable<Collector<Windows | null, ProfileLayouts>>(
  import.meta.url,
  "engine/profile",
  (windows, context) => new ProfileCollector(windows, context),
);
