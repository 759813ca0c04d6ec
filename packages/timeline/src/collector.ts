import {
  type CallTree,
  type Collector,
  type CollectorOutput,
  type EventBatch,
  EventKind,
  type EventVisitor,
  portable,
  ROOT,
} from "@rankscope/core";
import { type TrackLayouts, TrackWriter } from "./track.js";

/** Writes the track of call paths. */
class TimelineCollector implements EventVisitor<CollectorOutput<TrackLayouts, undefined>> {
  private readonly writer = new TrackWriter();
  private depth = 0;
  private last = Number.NaN;

  constructor(private readonly tree: CallTree) {}

  begin(): void {
    this.depth = 0;
    this.last = Number.NaN;
  }

  consume({ length, kind, time, callPath }: EventBatch): void {
    const { writer } = this;
    if (Number.isNaN(this.last)) writer.add(time[0], ROOT);
    let { depth } = this;
    for (let at = 0; at < length; at++) {
      if (kind[at] === EventKind.Enter) depth++;
      else if (kind[at] === EventKind.Leave) depth--;
      else continue;
      // A worker thread returns to the call path of its fork, where it does no work.
      writer.add(time[at], depth === 0 ? ROOT : callPath[at]);
    }
    this.depth = depth;
    this.last = time[length - 1];
  }

  end(): CollectorOutput<TrackLayouts, undefined> {
    if (!Number.isNaN(this.last)) this.writer.add(this.last, ROOT);
    return { tables: this.writer.take(this.tree.length), value: undefined };
  }
}

export const timelineCollector = portable<Collector<null, TrackLayouts>>(
  import.meta.url,
  "timeline/call-paths",
  (_, { callTree }) => new TimelineCollector(callTree),
);
