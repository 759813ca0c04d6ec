import type { Collector, CollectorContext, CollectorOutput, EventVisitor } from "@rankscope/core";
import { type EventBatch, portable } from "@rankscope/core";
import { SEGMENT_ROWS } from "@rankscope/core/internal";
import { OPERATIONS_HEAP, SEGMENTS_TAIL } from "../kernels/memory-map.js";
import { Outputs } from "../kernels/outputs.js";
import { PathKernel } from "./path-kernel.js";

export type SegmentLayouts = { segments: typeof SEGMENT_ROWS };

/** As in assembly/segments.ts. */
interface Kernel {
  createSegments(): void;
  beginSegments(): void;
  addSegments(start: number, end: number): void;
  endSegments(): void;
}

const COLUMNS = ["time", "callPath", "mark"] as const;

class SegmentCollector implements EventVisitor<CollectorOutput<SegmentLayouts, undefined>> {
  private readonly rows: Outputs;
  private readonly kernel: PathKernel<Kernel>;

  constructor(context: CollectorContext) {
    this.rows = new Outputs({ segments: SEGMENT_ROWS }, () => this.kernel.heap());
    this.kernel = new PathKernel(context, this.rows.host, SEGMENTS_TAIL, OPERATIONS_HEAP);
    this.kernel.exports.createSegments();
  }

  begin(): void {
    this.kernel.exports.beginSegments();
  }

  consume(events: EventBatch): void {
    const start = this.kernel.rowOf(events, COLUMNS);
    this.kernel.exports.addSegments(start, start + events.length);
  }

  end(): CollectorOutput<SegmentLayouts, undefined> {
    this.kernel.exports.endSegments();
    return { tables: { segments: this.rows.take("segments") }, value: undefined };
  }
}

export const segmentCollector = portable<Collector<null, SegmentLayouts>>(
  import.meta.url,
  "engine/segments",
  (_, context) => new SegmentCollector(context),
);
