import { EventKind } from "@rankscope/core";
import type { CallStack } from "./call-stack.js";
import type { EventOutput } from "./output.js";
import type { Frames } from "./sites.js";

/** In a shorter gap, in nanoseconds, a thread is taken to stay in the functions that it is in at both ends. */
const LONG_GAP = 100_000;
/** A gap without a sample is worth the events of a stack from this length on. */
const NOTICEABLE_GAP = 5_000;
/** Gaps are filled in pieces of this many samples, which keeps each sample near its true time. */
const MAX_SAMPLES = 64;
/** Where calls follow each other at once, the recorder's time lies inside them, and no later gap must pay for it. */
const MAX_OWED_COST = 100_000;
/** A shorter gap is not worth the two events. */
const SHORTEST_PAYMENT = 1_000;

interface Sample {
  readonly frame: number;
  /** The CPU time that it stands for. */
  readonly weight: number;
  readonly counters?: ArrayLike<number>;
}

/** Calls to one file from one stack, whose time was measured. */
interface Access {
  readonly frame: number;
  /** It is -1 for a sleep, which counts for its caller. */
  readonly region: number;
  /** One of the FILE_OPERATIONS. */
  readonly operation: number;
  length: number;
  bytes: number;
}

/** What the earlier gaps between the same two places left over. */
interface History {
  /** By frame: the weight of its samples for which their own gap had no room. */
  readonly credit: Map<number, number>;
  latest: number;
}

/**
 * Decides which functions ran between two recorded events of a thread. Samples each get the time that they stand for.
 * Gaps are often shorter than the sampling period, so a sample's surplus fills later gaps between the same two places.
 * File access and the recorder's own time were measured, and are taken out first.
 * Time of which no sample tells goes to the functions that the thread cannot have left.
 */
export class Gaps {
  hasSlept = false;
  private samples: Sample[] = [];
  private readonly accesses: Access[] = [];
  private cost = 0;
  private readonly histories = new Map<string, History>();
  private start = 0;
  private from: readonly number[] = [];
  private fromFrame = 0;
  private fromEvent = 0;

  constructor(
    private readonly frames: Frames,
    private readonly stack: CallStack,
    private readonly isSampled: boolean,
    private readonly costRegion: number,
    private readonly counters: readonly number[],
    private readonly out: EventOutput,
  ) {}

  /** `event` tells apart what happened there, such as the MPI function. */
  begin(time: number, path: readonly number[], event: number): void {
    this.start = time;
    this.from = path;
    this.fromFrame = path.length > 0 ? path[path.length - 1] : 0;
    this.fromEvent = event;
  }

  /** What has no room in this gap is taken out of the next ones. */
  addCost(length: number): void {
    this.cost = Math.min(this.cost, MAX_OWED_COST) + length;
  }

  addAccess(access: Access): void {
    const same = this.accesses.find(({ frame, region }) => frame === access.frame && region === access.region);
    if (!same) this.accesses.push(access);
    else {
      same.length += access.length;
      same.bytes += access.bytes;
    }
  }

  /** Gives a frame all of this gap that is no file access. */
  addRest(frame: number): void {
    this.accesses.push({ frame, region: -1, operation: 0, length: Number.POSITIVE_INFINITY, bytes: 0 });
  }

  addSample(time: number, sample: Sample): void {
    if (this.samples.push(sample) < MAX_SAMPLES) return;
    const path = this.stack.pathOf(sample.frame);
    this.end(time, path, 0);
    this.begin(time, path, 0);
  }

  /** Fills the time up to an event with the stack `path`. The frames of the gap's last part stay open. */
  end(time: number, path: readonly number[], event: number): void {
    if (this.cost > 0 || this.accesses.length > 0) this.placeMeasured(time, path);
    const length = time - this.start;
    const hasSamples = this.samples.length > 0;
    if (hasSamples || (this.isSampled && !this.hasSlept && length >= NOTICEABLE_GAP)) {
      const key = `${this.fromFrame} ${this.fromEvent} ${path.at(-1)} ${event}`;
      const history = this.histories.get(key) ?? { credit: new Map(), latest: -1 };
      if (hasSamples) this.histories.set(key, history);
      this.placeSamples(time, history);
    }
    if (this.start < time && this.from.length + path.length + Number(this.isSampled) > 0) {
      const isUnseen = length >= LONG_GAP && (!this.isSampled || this.hasSlept);
      const shared = this.stack.sharedDepth(this.from, path);
      this.stack.show(path, this.start, isUnseen && this.goesBack(path, shared) ? 1 : shared);
    }
    this.hasSlept = false;
  }

  private placeMeasured(end: number, path: readonly number[]): void {
    const { stack, out } = this;
    for (const { frame, region, operation, length, bytes } of this.accesses.splice(0)) {
      stack.show(stack.pathOf(frame), this.start);
      if (region >= 0) out.add(EventKind.Enter, this.start, region);
      this.start = Math.min(end, this.start + length);
      if (bytes > 0) {
        const at = out.add(EventKind.FileTransfer, this.start);
        out.batch.tag[at] = Number(operation !== 0);
        out.batch.bytes[at] = bytes;
      }
      if (region >= 0) out.add(EventKind.Leave, this.start, region);
    }
    const paid = Math.min(this.cost, end - this.start);
    if (paid <= 0 || (paid < this.cost && paid < SHORTEST_PAYMENT)) return;
    stack.show(path, this.start, stack.sharedDepth(this.from, path));
    out.add(EventKind.Enter, this.start, this.costRegion);
    this.start += paid;
    this.cost -= paid;
    out.add(EventKind.Leave, this.start, this.costRegion);
  }

  /** A jump back is a loop, which may lie in any of the callers, so only the outermost is sure to have stayed. */
  private goesBack(path: readonly number[], shared: number): boolean {
    if (shared === 0) return false;
    const [before, after] = [this.from[shared - 1], path[shared - 1]];
    if (before === after) return shared === path.length && shared === this.from.length;
    return this.frames.position[after] < this.frames.position[before];
  }

  /** Moves `start` on by the time that samples account for. */
  private placeSamples(end: number, history: History): void {
    const { samples, hasSlept } = this;
    const { credit } = history;
    const length = end - this.start;
    const weight = samples.reduce((sum, sample) => sum + sample.weight, 0);
    let room = hasSlept ? 0 : length - weight;
    for (const [frame, owed] of credit) {
      if (room <= 0) break;
      const paid = Math.min(owed, room);
      if (paid < owed) credit.set(frame, owed - paid);
      else credit.delete(frame);
      this.place(frame, paid, end);
      room -= paid;
    }
    // A thread that did not sleep was computing, or waiting for a core to go on with it, in all the rest.
    const scale = hasSlept ? Math.min(1, length / weight) : (end - this.start) / weight;
    for (const { frame, weight: own, counters } of samples) {
      if (scale < 1) credit.set(frame, (credit.get(frame) ?? 0) + own * (1 - scale));
      this.place(frame, own * scale, end);
      if (counters) this.out.addCounters(this.start, this.counters, counters);
      history.latest = frame;
    }
    if (!hasSlept && samples.length > 0) this.start = end;
    else if (!hasSlept && history.latest >= 0 && this.start < end) this.place(history.latest, end - this.start, end);
    if (samples.length > 0) this.samples = [];
  }

  private place(frame: number, length: number, end: number): void {
    this.stack.show(this.stack.pathOf(frame), this.start);
    this.start = Math.min(end, Math.round(this.start + length));
  }
}
