import { type EventBatch, EventKind, type EventVisitor, type Run } from "@rankscope/core";
import { createBatch } from "@rankscope/core/internal";
import type { Cut } from "./cut.js";
import { RecordFilter } from "./record-filter.js";

export type Visitor = EventVisitor<void | Promise<void>>;

/** A region, fork or team that is open. */
interface Frame {
  readonly kind: number;
  readonly ref: number;
  readonly tag: number;
  /** For a team: which of its meetings this is, and whether this thread forked it. */
  readonly meeting?: string;
  readonly isForker?: boolean;
  readonly isKept: boolean;
  /** Whether its own time is selected, and it is not kept merely as a caller. */
  readonly isSelected: boolean;
}

const CLOSERS: Readonly<Record<number, number>> = {
  [EventKind.Enter]: EventKind.Leave,
  [EventKind.Fork]: EventKind.Join,
  [EventKind.TeamBegin]: EventKind.TeamEnd,
};

/** 1 for each selected call path and each of their callers. Null if all are selected. */
function pathsWithCallers({ callTree }: Run, selected: Uint8Array | null): Uint8Array | null {
  if (!selected) return null;
  const kept = selected.slice();
  for (let node = kept.length - 1; node > 0; node--) kept[callTree.parent[node]] |= kept[node];
  return kept;
}

/** Passes on the selected events as a trace that is whole in itself: what is open at an edge opens or closes there. */
export class Cutter implements Visitor {
  private readonly output = createBatch();
  private readonly records: RecordFilter;
  private readonly keptPaths: Uint8Array | null;
  private readonly counterValues: Float64Array;
  private stack: Frame[] = [];
  /** Receives that were posted outside the selection and complete inside it. */
  private earlyPosts: number[] = [];
  /** The meetings of this rank's teams that the forking thread kept. Workers keep the same, as they pair by count. */
  private readonly keptMeetings = new Set<string>();
  private readonly meetingCounts = new Map<number, number>();
  private state: "before" | "inside" | "after" = "before";
  private hasEvents = false;
  private hasOutput = false;
  private isMeasurementOff = false;
  private rank = -1;
  private from = 0;
  private to = 0;
  /** The time of the latest event passed on, and whether the time since then is selected. */
  private lastTime = 0;
  private isSelected = true;

  constructor(
    private readonly run: Run,
    private readonly cut: Cut,
    /** The region that is written over time outside the selected call paths. */
    private readonly gapRegion: number,
    private readonly visitor: Visitor,
  ) {
    this.records = new RecordFilter(cut);
    this.keptPaths = pathsWithCallers(run, cut.scope.callPaths);
    this.counterValues = new Float64Array(run.definitions.counters.length);
  }

  begin(location: number): void {
    const { rank } = this.run.definitions.locations[location];
    if (rank !== this.rank) this.keptMeetings.clear();
    this.rank = rank;
    this.from = this.cut.scope.window?.from[rank] ?? Number.NEGATIVE_INFINITY;
    this.to = this.cut.scope.window?.to[rank] ?? Number.POSITIVE_INFINITY;
    this.state = "before";
    this.hasEvents = this.hasOutput = this.isMeasurementOff = false;
    this.stack = [];
    this.earlyPosts = [];
    this.meetingCounts.clear();
    this.counterValues.fill(Number.NaN);
    this.records.begin(location);
    this.visitor.begin(location);
  }

  consume(events: EventBatch): void {
    const { length, kind, time } = events;
    if (time[length - 1] < this.from && this.records.keepsNoneOf(length)) {
      this.passOver(events);
      return;
    }
    for (let at = 0; at < length && this.state !== "after"; at++) {
      this.records.follow(events, at);
      const communicates = kind[at] >= EventKind.Send && kind[at] <= EventKind.CollectiveShare;
      const isKept = communicates && this.records.keeps(events, at);
      if (this.state === "before" && (time[at] > this.from || (isKept && time[at] === this.from))) this.open();
      this.hasEvents = true;
      if (time[at] >= this.to) this.close();
      else if (!communicates) this.follow(events, at);
      else if (isKept && this.state === "inside") this.copy(events, at);
      else if (isKept && kind[at] === EventKind.IrecvRequest) this.earlyPosts.push(events.request[at]);
    }
  }

  end(): void | Promise<void> {
    this.flush();
    return this.visitor.end();
  }

  /** For events well before the window. Regions that they both enter and leave need no frame. */
  private passOver(events: EventBatch): void {
    const { length, kind } = events;
    const entered: number[] = [];
    const openEntered = (): void => {
      for (const at of entered.splice(0)) this.follow(events, at);
    };
    for (let at = 0; at < length; at++) {
      this.records.follow(events, at);
      if (kind[at] === EventKind.Enter) entered.push(at);
      else if (kind[at] === EventKind.Leave && entered.length > 0) entered.pop();
      else if (kind[at] === EventKind.Leave || kind[at] > EventKind.CollectiveShare) {
        if (kind[at] !== EventKind.Counter) openEntered();
        this.follow(events, at);
      }
    }
    openEntered();
    this.hasEvents = true;
  }

  private follow(events: EventBatch, at: number): void {
    const kind = events.kind[at];
    const ref = events.ref[at];
    let isKept = true;
    if (kind in CLOSERS) isKept = this.push(kind, ref, events.tag[at], events.callPath[at]);
    else if (kind === EventKind.Leave || kind === EventKind.Join || kind === EventKind.TeamEnd) isKept = this.pop(kind);
    else if (kind === EventKind.Counter) this.counterValues[ref] = events.bytes[at];
    else if (kind === EventKind.MeasurementOff || kind === EventKind.MeasurementOn) {
      this.isMeasurementOff = kind === EventKind.MeasurementOff;
    } else if (kind >= EventKind.FileTransfer) {
      const { ranks, callPaths } = this.cut.scope;
      const hasTarget = kind === EventKind.FileTransfer || ranks[events.peer[at]] !== 0;
      isKept = hasTarget && callPaths?.[events.callPath[at]] !== 0;
    }
    if (isKept && this.state === "inside") this.copy(events, at);
  }

  private push(kind: number, ref: number, tag: number, callPath: number): boolean {
    const outer = this.stack.at(-1);
    const isKept = outer?.isKept !== false && this.keptPaths?.[callPath] !== 0;
    let frame: Frame = { kind, ref, tag, isKept, isSelected: this.cut.scope.callPaths?.[callPath] !== 0 };
    if (kind === EventKind.TeamBegin) {
      const count = this.meetingCounts.get(ref) ?? 0;
      this.meetingCounts.set(ref, count + 1);
      const meeting = `${ref} ${count}`;
      const isForker = outer?.kind === EventKind.Fork;
      if (isForker && frame.isKept && this.state === "inside") this.keptMeetings.add(meeting);
      frame = { ...frame, meeting, isForker, isKept: isForker ? frame.isKept : this.keptMeetings.has(meeting) };
    }
    this.stack.push(frame);
    return frame.isKept;
  }

  private pop(closer: number): boolean {
    const index = this.stack.findLastIndex(({ kind }) => CLOSERS[kind] === closer);
    if (index < 0) return false;
    const [{ kind, ref, isForker, isKept }] = this.stack.splice(index, 1);
    if (kind === EventKind.TeamBegin && !isForker && isKept && this.state === "before") {
      // This worker was done just before the edge, and the forking thread was not.
      this.add(kind, this.from, ref);
      this.add(closer, this.from, ref);
    }
    return isKept;
  }

  private open(): void {
    const { from } = this;
    this.state = "inside";
    if (!this.hasEvents) return;
    this.add(EventKind.Other, from);
    for (const [counter, value] of this.counterValues.entries()) {
      if (!Number.isNaN(value)) this.output.bytes[this.add(EventKind.Counter, from, counter)] = value;
    }
    for (const { kind, ref, tag, meeting, isForker, isKept } of this.stack) {
      if (!isKept) continue;
      this.output.tag[this.add(kind, from, ref)] = tag;
      if (meeting && isForker) this.keptMeetings.add(meeting);
    }
    for (const request of this.earlyPosts) this.output.request[this.add(EventKind.IrecvRequest, from)] = request;
    if (this.isMeasurementOff) this.add(EventKind.MeasurementOff, from);
  }

  private close(): void {
    this.state = "after";
    if (!this.hasOutput) return;
    if (this.isMeasurementOff) this.add(EventKind.MeasurementOn, this.to);
    for (const { kind, ref, isKept } of this.stack.toReversed()) if (isKept) this.add(CLOSERS[kind], this.to, ref);
    this.add(EventKind.Other, this.to);
  }

  private copy(events: EventBatch, from: number): void {
    const { output } = this;
    const at = this.add(events.kind[from], events.time[from], events.ref[from]);
    output.peer[at] = events.peer[from];
    output.tag[at] = events.tag[from];
    output.bytes[at] = events.bytes[from];
    output.received[at] = events.received[from];
    output.request[at] = events.request[from];
    output.mark[at] = events.mark[from];
  }

  /** Returns the event's place in the output. */
  private add(kind: number, time: number, ref = 0): number {
    if (this.hasOutput && !this.isSelected && time > this.lastTime) {
      this.append(EventKind.Enter, this.lastTime, this.gapRegion);
      this.append(EventKind.Leave, time, this.gapRegion);
    }
    this.lastTime = time;
    this.isSelected = this.stack.at(-1)?.isSelected ?? !this.keptPaths;
    return this.append(kind, time, ref);
  }

  private append(kind: number, time: number, ref: number): number {
    const { output } = this;
    if (output.length === output.kind.length) this.flush();
    const at = output.length++;
    output.kind[at] = kind;
    output.time[at] = time;
    output.ref[at] = ref;
    output.mark[at] = 0;
    this.hasOutput = true;
    return at;
  }

  private flush(): void {
    if (this.output.length > 0) this.visitor.consume(this.output);
    this.output.length = 0;
  }
}
