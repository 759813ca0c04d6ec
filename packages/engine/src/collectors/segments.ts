import type { Collector, CollectorOutput, EventVisitor } from "@rankscope/core";
import { type CallTree, type EventBatch, portable, ROOT, RowWriter } from "@rankscope/core";
import type { Arena } from "@rankscope/core/internal";
import { callerOf, grown, Mark, SEGMENT_ROWS } from "@rankscope/core/internal";

export type SegmentLayouts = { segments: typeof SEGMENT_ROWS };

class SegmentCollector implements EventVisitor<CollectorOutput<SegmentLayouts, undefined>> {
  private readonly segments: RowWriter<typeof SEGMENT_ROWS>;
  private ticks = new Float64Array(64);
  /** The call paths with time in the present gap. */
  private touched = new Int32Array(64);
  private touchedCount = 0;
  private call = 0;
  private current = ROOT;
  private isInCall = false;
  private last = Number.NaN;

  constructor(
    private readonly tree: CallTree,
    arena?: Arena,
  ) {
    this.segments = new RowWriter(SEGMENT_ROWS, arena);
  }

  begin(): void {
    this.call = 0;
    this.current = ROOT;
    this.isInCall = false;
    this.last = Number.NaN;
  }

  consume({ length, time, callPath, mark }: EventBatch): void {
    this.ticks = grown(this.ticks, this.tree.length);
    this.touched = grown(this.touched, this.tree.length);
    const { ticks, touched, tree } = this;
    let current = this.current | 0;
    let isInCall = this.isInCall;
    let last = +this.last;
    for (let at = 0; at < length; at++) {
      const flags = mark[at];
      if (isInCall && flags === 0) continue;
      const next = callPath[at];
      const now = time[at];
      // The time that a gap's end spends in the next call's caller needs no row, and most gaps have no other.
      const implicit = flags & Mark.Open ? callerOf(tree, next) : -1;
      if (!isInCall && now > last && current !== implicit) {
        if (ticks[current] === 0) touched[this.touchedCount++] = current;
        ticks[current] += now - last;
      }
      current = next;
      last = now;
      if (flags === 0) continue;
      isInCall = (flags & (Mark.Open | Mark.Instant)) === Mark.Open;
      if (implicit < 0) continue;
      if (this.touchedCount > 0) this.endGap(implicit);
      this.call++;
    }
    this.current = current;
    this.isInCall = isInCall;
    this.last = last;
  }

  end(): CollectorOutput<SegmentLayouts, undefined> {
    return { tables: { segments: this.segments.take() }, value: undefined };
  }

  private endGap(implicit: number): void {
    const { segments, ticks, touched } = this;
    for (let index = 0; index < this.touchedCount; index++) {
      const callPath = touched[index];
      if (callPath !== implicit) {
        const row = segments.add();
        segments.last.call[row] = this.call;
        segments.last.callPath[row] = callPath;
        segments.last.ticks[row] = ticks[callPath];
      }
      ticks[callPath] = 0;
    }
    this.touchedCount = 0;
  }
}

export const segmentCollector = portable<Collector<null, SegmentLayouts>>(
  import.meta.url,
  "engine/segments",
  (_, { callTree, arena }) => new SegmentCollector(callTree, arena),
);
