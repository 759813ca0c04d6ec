import { EventKind, portable } from "@rankscope/core";
import type { Decoder } from "@rankscope/core/internal";
import { CallStack } from "./call-stack.js";
import type { LocalCommunicators } from "./communicators.js";
import { type Clock, runTime } from "./extent.js";
import { MAX_COUNTERS, RecordKind, SLEEP_ACCESS } from "./format.js";
import { Gaps } from "./gaps.js";
import { Operations } from "./operations.js";
import { EventOutput } from "./output.js";
import { Malformed, type RecordHandler, RecordReader } from "./records.js";
import { Sieve } from "./sieve.js";
import { type Frames, IDLE_THREAD, type SiteTable } from "./sites.js";
import type { Unpaired } from "./skipped.js";
import { type Paired, Stitcher, type Stitching } from "./stitch.js";

export interface RawTrace {
  /** By the recording's number of an MPI function: its region, or -1 if no rank called it. */
  readonly callRegions: Int32Array;
  readonly costRegion: number;
  /** Samples begin with MPI_Init. `frame` stands for what runs before the `calls` that start MPI. */
  readonly prelude?: { readonly frame: number; readonly calls: readonly number[] };
  readonly groups: readonly (readonly Int32Array[])[];
  readonly frames: Frames;
  readonly isSampled: boolean;
  readonly end: number;
  readonly isKilled: boolean;
  /** Set for a run that was traced in windows. Then `end` is a time of the stitched trace. */
  readonly stitching?: Stitching;
}

export interface RawThread {
  /** Undefined if the thread left no events. */
  readonly path?: string;
  /** Set if the file holds less than was written to it. */
  readonly damage?: string;
  readonly rank: number;
  readonly isMain: boolean;
  readonly clock: Clock;
  readonly communicators: LocalCommunicators;
  readonly sites: SiteTable;
  /** The run's id of each counter that the rank read. */
  readonly counters: readonly number[];
  readonly unpaired?: Unpaired;
  readonly paired?: Paired;
}

const NO_FRAMES: readonly number[] = [];
const NO_CALL = -1;

/** Turns one thread's records into well-nested events. */
class ThreadDecoder implements RecordHandler {
  private readonly stack: CallStack;
  private readonly gaps: Gaps;
  private readonly operations: Operations;
  private readonly counters = new Float64Array(MAX_COUNTERS);
  private hasNewCounters = false;
  private ownTime = 0;
  private time = Number.NaN;
  private isOff = false;
  private team = 0;
  /** The stack of the next call or fork. */
  private frame = 0;
  private path = NO_FRAMES;
  private call = NO_CALL;
  private enter = 0;
  private stall = 0;

  constructor(
    private readonly trace: RawTrace,
    private readonly thread: RawThread,
    paths: Map<number, number[]>,
    private readonly out: EventOutput,
  ) {
    this.stack = new CallStack(trace.frames, paths, out);
    this.gaps = new Gaps(trace.frames, this.stack, trace.isSampled, trace.costRegion, thread.counters, out);
    this.operations = new Operations(thread.rank, trace.groups, thread.communicators, thread.unpaired, out);
  }

  take(kind: number, fields: Float64Array): boolean {
    if (kind > RecordKind.TEAM_END) return this.takeAt(kind, fields, this.time);
    this.ownTime += fields[0];
    return this.takeAt(kind, fields, runTime(this.thread.clock, this.ownTime));
  }

  takeAt(kind: number, fields: Float64Array, time: number): boolean {
    if (kind <= RecordKind.TEAM_END) {
      if (time > this.trace.end) return false;
      if (Number.isNaN(this.time)) this.start(time);
      this.time = time;
      if (kind === RecordKind.CALL) this.enterCall(fields[1]);
      else if (kind !== RecordKind.RETURN) this.takeTimed(kind, fields);
    } else if (kind === RecordKind.LEAVE) this.leaveCall();
    else if (kind <= RecordKind.COUNTERS) this.takeNote(kind, fields);
    else if (kind === RecordKind.COST && this.trace.costRegion >= 0) this.gaps.addCost(fields[0]);
    else if (kind === RecordKind.FILE_ACCESS) this.takeAccess(fields);
    else if (this.call === NO_CALL) throw new Malformed("it has communication outside a call");
    else this.operations.take(kind, fields, this.time, this.enter);
    return true;
  }

  /** With `reachesEnd` the thread went on to the end of the trace, as far as anyone knows. */
  finish(reachesEnd: boolean): void {
    if (Number.isNaN(this.time)) return;
    const { end, isKilled } = this.trace;
    const isBusy = this.thread.isMain || this.call !== NO_CALL || this.team > 0;
    if (reachesEnd && isBusy && Number.isFinite(end)) this.time = end;
    this.hasNewCounters = false;
    const { time, out } = this;
    if (this.isOff) out.add(EventKind.MeasurementOn, time);
    // The call in which a job died stays open, so that the warning about unfinished regions names it.
    if (this.call !== NO_CALL && isKilled) {
      out.add(EventKind.Other, time);
      return;
    }
    this.leaveCall();
    this.boundary(NO_FRAMES, 0);
    this.stack.leaveAll(time);
    if (this.team > 0) out.add(EventKind.TeamEnd, time, this.team);
    if (this.thread.isMain) out.add(EventKind.Other, time);
  }

  private start(time: number): void {
    if (this.thread.isMain) this.out.add(EventKind.Other, time);
    this.gaps.begin(time, NO_FRAMES, 0);
  }

  private enterCall(call: number): void {
    const region = this.trace.callRegions[call];
    if (!(region >= 0) || this.call !== NO_CALL) throw new Malformed("it has a call that cannot be");
    this.path = this.takeStack();
    const { prelude } = this.trace;
    if (prelude?.calls.includes(call) && this.stack.isEmpty) this.gaps.addRest(prelude.frame);
    this.boundary(this.path, region);
    this.out.add(EventKind.Enter, this.time, region);
    this.call = region;
    this.enter = this.time;
  }

  private leaveCall(): void {
    if (this.call === NO_CALL) return;
    this.writeCounters();
    this.out.add(EventKind.Leave, this.time, this.call);
    this.gaps.begin(this.time, this.path, this.call);
    this.call = NO_CALL;
  }

  private takeNote(kind: number, fields: Float64Array): void {
    if (kind === RecordKind.STACK) this.frame = this.thread.sites.caller[this.site(fields[0])];
    else if (kind === RecordKind.SLEPT) this.gaps.hasSlept = true;
    else if (kind === RecordKind.STALL) this.stall += fields[0];
    else {
      for (let counter = 0; counter < fields[0]; counter++) this.counters[counter] += fields[1 + counter];
      this.hasNewCounters = true;
    }
  }

  private takeTimed(kind: number, fields: Float64Array): void {
    const { time, out, stack, gaps } = this;
    const { sites } = this.thread;
    if (this.call !== NO_CALL) throw new Malformed("a call has no end");
    if (kind === RecordKind.SAMPLE) {
      this.takeSample(sites.sample[this.site(fields[1])], fields[2]);
      return;
    }
    const namesRegion = kind === RecordKind.REGION_ENTER || kind === RecordKind.REGION_LEAVE;
    const region = namesRegion || kind === RecordKind.TEAM_END ? sites.region[this.site(fields[1])] : 0;
    if (region < 0) throw new Malformed("it enters a site that is no region");
    // Calls go by their region, so these are negative.
    const event = -(region * 16 + kind);
    let path = kind === RecordKind.FORK ? this.takeStack() : NO_FRAMES;
    this.boundary(path, event);
    switch (kind) {
      case RecordKind.REGION_ENTER:
        stack.enter(region, sites.isFunction[fields[1]] === 1, time);
        break;
      case RecordKind.REGION_LEAVE:
        stack.leave(region, time);
        break;
      case RecordKind.FORK:
        out.batch.tag[out.add(EventKind.Fork, time)] = fields[1];
        stack.fork();
        path = NO_FRAMES;
        break;
      case RecordKind.JOIN:
        path = stack.join(time);
        out.add(EventKind.Join, time);
        break;
      case RecordKind.TEAM_BEGIN:
        // Teams of one size have the same threads.
        this.team = fields[1];
        out.add(EventKind.TeamBegin, time, this.team);
        break;
      case RecordKind.TEAM_END:
        stack.leaveWithInner(region, time);
        if (this.team > 0) out.add(EventKind.TeamEnd, time, this.team);
        this.team = 0;
        break;
      case RecordKind.OFF:
      case RecordKind.ON:
        if (this.isOff === (kind === RecordKind.OFF)) break;
        this.isOff = !this.isOff;
        out.add(this.isOff ? EventKind.MeasurementOff : EventKind.MeasurementOn, time);
    }
    gaps.begin(time, path, event);
  }

  private takeAccess([stack, path, operation, length, bytes]: Float64Array): void {
    const region = operation === SLEEP_ACCESS ? -1 : this.thread.sites.accesses.get(path)?.[operation];
    if (region === undefined) throw new Malformed("it has access to a file that was not defined");
    this.gaps.addAccess({ frame: this.thread.sites.caller[this.site(stack)], region, operation, length, bytes });
  }

  private takeSample(frame: number, cpu: number): void {
    const counters = this.hasNewCounters ? this.counters.slice() : undefined;
    this.hasNewCounters = false;
    if (frame !== IDLE_THREAD) this.gaps.addSample(this.time, { frame, weight: Math.max(1, cpu), counters });
  }

  /** Ends the gap before an event, and opens the event's stack. */
  private boundary(path: readonly number[], event: number): void {
    const { time, out } = this;
    this.gaps.end(time, path, event);
    this.writeCounters();
    if (this.stall > 0) out.batch.bytes[out.add(EventKind.BufferFlush, time)] = this.stall;
    this.stall = 0;
    this.stack.show(path, time);
  }

  private writeCounters(): void {
    if (this.hasNewCounters) this.out.addCounters(this.time, this.thread.counters, this.counters);
    this.hasNewCounters = false;
  }

  private takeStack(): readonly number[] {
    const path = this.stack.pathOf(this.frame);
    this.frame = 0;
    return path;
  }

  private site(id: number): number {
    if (id >= this.thread.sites.region.length) throw new Malformed("it uses a site that was not defined");
    return id;
  }
}

const decode: Decoder<RawTrace, RawThread> = (trace, files) => {
  const reader = new RecordReader(files);
  const paths = new Map<number, number[]>();
  return async (thread, batch, emit) => {
    const out = new EventOutput(batch, emit);
    const decoder = new ThreadDecoder(trace, thread, paths, out);
    let { damage } = thread;
    const { stitching } = trace;
    const stitcher = stitching && new Stitcher(stitching, thread.paired ?? new Map(), decoder.takeAt.bind(decoder));
    const sieve =
      stitching &&
      stitcher &&
      new Sieve(stitching.stretches, { clock: thread.clock, isBarrier: thread.sites.isBarrier }, stitcher);
    try {
      if (thread.path !== undefined) await reader.read(thread.path, sieve ?? decoder);
      sieve?.pass();
    } catch (error) {
      if (!(error instanceof Malformed)) throw error;
      damage = `${thread.path} is damaged: ${error.message}`;
    }
    decoder.finish(damage === undefined);
    emit();
    return { records: out.count, damage };
  };
};

export const rawDecoder = portable(import.meta.url, "record/raw", decode);
