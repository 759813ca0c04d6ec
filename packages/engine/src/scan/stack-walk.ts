import { CallKind, type CallTree, type EventBatch, EventKind, ROOT } from "@rankscope/core";
import type { Repairs } from "@rankscope/core/internal";
import { checkLimit, createBatch, LIMITS, Mark, sliceBatch } from "@rankscope/core/internal";
import { BatchKernel, type SharedBatch } from "../kernels/batch-kernel.js";
import { PROFILE_TAIL, STACK_TAIL } from "../kernels/memory-map.js";

/** As in assembly/walk.ts. */
interface Kernel {
  depthReached(): number;
  mpiDepthReached(): number;
  push(depth: number, caller: number, region: number): void;
  learn(parent: number, region: number, child: number, callKind: number): void;
  walk(
    start: number,
    end: number,
    callPath: number,
    depth: number,
    mpiDepth: number,
    most: number,
    last: number,
  ): number;
}

const opens = (kind: number): number => Mark.Open | (kind << Mark.KindShift);
const instant = (kind: number): number => opens(kind) | Mark.Instant;

/**
 * Follows the call stack of a rank's locations, main thread first. It fills in each event's call path, marks where
 * calls open and close, mends bad nesting, and hangs a worker thread's regions under the call path of their fork.
 */
export class StackWalk {
  private callPath = ROOT;
  private depth = 0;
  /** The depth of the outermost open MPI call, or 0. */
  private mpiDepth = 0;
  /** How many OpenMP barriers are open, and whether one of them is the innermost region. */
  private barriers = 0;
  private inBarrier = false;
  private isIdle = false;
  private hasForked = false;
  private lastTime = Number.NEGATIVE_INFINITY;
  private measurementOffSince = Number.NaN;
  private repairs = noRepairs();
  /** By region that was closed with one around it: when, or NaN once its own leave has come. */
  private readonly closedEarly = new Map<number, number>();
  /** By team: the call path of each of its forks in this rank, and how many this location has joined. */
  private readonly forks = new Map<number, number[]>();
  private readonly joined = new Map<number, number>();
  private isMainThread = true;
  private rankStart = 0;
  private rankEnd = 0;
  private readonly single = createBatch(1);
  private readonly kernel: BatchKernel<Kernel>;

  constructor(
    private readonly events: SharedBatch,
    private readonly tree: CallTree,
    private readonly callKinds: Uint8Array,
    private readonly path: string,
    private readonly deliver: (events: EventBatch) => void,
  ) {
    this.kernel = new BatchKernel(events, {}, STACK_TAIL, PROFILE_TAIL);
  }

  begin(isMainThread: boolean): void {
    if (isMainThread) this.forks.clear();
    this.joined.clear();
    this.isMainThread = isMainThread;
    this.callPath = ROOT;
    this.isIdle = this.hasForked = false;
    this.lastTime = Number.NEGATIVE_INFINITY;
    this.measurementOffSince = Number.NaN;
    this.repairs = noRepairs();
  }

  /** Takes the events that are in its batch. */
  consume(): void {
    const { events } = this;
    if (events.length === 0) return;
    if (this.lastTime === Number.NEGATIVE_INFINITY && this.isMainThread) this.rankStart = events.time[0];
    let start = 0;
    for (let stop = this.walk(events, 0); stop < events.length; stop = this.walk(events, stop)) {
      // Event `stop` needs others put in before it.
      if (stop > start) this.deliver(sliceBatch(events, start, stop));
      start = stop;
      if (events.kind[stop] === EventKind.Leave) this.closeInside(events.ref[stop], events.time[stop]);
      else this.startIdle(Math.min(this.rankStart, events.time[stop]));
    }
    this.deliver(start === 0 ? events : sliceBatch(events, start, events.length));
    checkLimit("callPaths", this.tree.length, this.path);
  }

  /** Closes what is still open and adds the location's End call. */
  end(): Repairs {
    const { repairs } = this;
    if (this.closedEarly.size > 0) {
      repairs.overlappedRegions = [...this.closedEarly.keys()];
      this.closedEarly.clear();
    }
    let time = this.lastTime;
    if (this.isMainThread) this.rankEnd = time;
    if (time === Number.NEGATIVE_INFINITY) return repairs;
    while (this.depth > 0) {
      repairs.unfinished.push(this.tree.region[this.callPath]);
      this.insertLeave(time);
    }
    repairs.unfinished.reverse();
    if (this.isIdle) time = Math.max(time, this.rankEnd);
    this.insert(time, (this.isIdle ? Mark.Close : 0) | instant(CallKind.End));
    return repairs;
  }

  /** Walks from `start`, and returns the end of the batch or the first event that cannot be taken yet. */
  private walk(events: EventBatch, start: number): number {
    const { length, kind, time, ref, callPath, mark } = events;
    const { tree, callKinds } = this;
    for (let at = start; ; at++) {
      if (!this.isIdle && this.barriers === 0) at = this.walkPlain(events, at);
      if (at === length) return at;
      if (time[at] < this.lastTime) {
        time[at] = this.lastTime;
        this.repairs.backwardTimes++;
      }
      let flags = 0;
      if (kind[at] === EventKind.Enter) {
        const caller = this.callPath;
        this.kernel.exports.push(this.depth, caller, ref[at]);
        this.callPath = tree.child(caller, ref[at]);
        if (++this.depth > LIMITS.callDepth) checkLimit("callDepth", this.depth, this.path);
        if (callKinds[ref[at]] === CallKind.OmpBarrier) this.barriers++;
        else this.kernel.exports.learn(caller, ref[at], this.callPath, callKinds[ref[at]]);
        if (this.mpiDepth === 0) flags = this.markEntry(callKinds[ref[at]]);
      } else if (kind[at] === EventKind.Leave) {
        if (this.depth > 0 && tree.region[this.callPath] === ref[at]) flags = this.leave();
        else if (this.isOpen(ref[at])) return at;
        else {
          kind[at] = EventKind.Other;
          this.skipLeave(ref[at], time[at]);
        }
      } else if (this.mpiDepth === 0 || kind[at] >= EventKind.MeasurementOff) {
        if (kind[at] === EventKind.TeamBegin && this.isWorker(ref[at]) && !this.isIdle) return at;
        flags = this.markRecord(events, at);
      }
      this.lastTime = time[at];
      callPath[at] = this.callPath;
      mark[at] = flags;
    }
  }

  /** As `walk`, for as long as events need no repair and do not concern threads. */
  private walkPlain({ length, time, callPath }: EventBatch, start: number): number {
    const { exports } = this.kernel;
    const end = exports.walk(start, length, this.callPath, this.depth, this.mpiDepth, LIMITS.callDepth, this.lastTime);
    if (end === start) return end;
    this.callPath = callPath[end - 1];
    this.lastTime = time[end - 1];
    this.depth = exports.depthReached();
    this.mpiDepth = exports.mpiDepthReached();
    return end;
  }

  /** Tasks that run inside an OpenMP barrier are work, so each one cuts the barrier's call in two. */
  private markEntry(callKind: number): number {
    const flags = this.inBarrier || this.isIdle ? Mark.Close : 0;
    this.isIdle = false;
    this.inBarrier = callKind === CallKind.OmpBarrier;
    if (callKind === CallKind.None) return flags;
    if (!this.inBarrier) this.mpiDepth = this.depth;
    return flags | opens(callKind);
  }

  private leave(): number {
    const depth = this.depth--;
    if (this.callKinds[this.tree.region[this.callPath]] === CallKind.OmpBarrier) this.barriers--;
    this.callPath = this.tree.parent[this.callPath];
    if (this.mpiDepth !== 0 && depth > this.mpiDepth) return 0;
    const flags = this.mpiDepth !== 0 || this.inBarrier ? Mark.Close : 0;
    this.mpiDepth = 0;
    this.inBarrier = depth > 1 && this.callKinds[this.tree.region[this.callPath]] === CallKind.OmpBarrier;
    return this.inBarrier ? flags | opens(CallKind.OmpBarrier) : flags;
  }

  private markRecord({ kind, time, ref, bytes }: EventBatch, at: number): number {
    const isInCall = this.inBarrier || this.isIdle;
    switch (kind[at]) {
      case EventKind.Fork:
        this.hasForked = true;
        return isInCall ? 0 : instant(CallKind.Fork);
      case EventKind.TeamBegin:
        return this.beginTeam(ref[at]);
      case EventKind.TeamEnd:
        if (this.depth > 0 || !this.joined.has(ref[at]) || isInCall) return 0;
        this.callPath = ROOT;
        this.isIdle = true;
        return opens(CallKind.Idle);
      case EventKind.MeasurementOff:
        this.measurementOffSince = time[at];
        return 0;
      case EventKind.MeasurementOn:
        this.repairs.measurementOffTicks += time[at] - this.measurementOffSince || 0;
        this.measurementOffSince = Number.NaN;
        return 0;
      case EventKind.BufferFlush:
        this.repairs.flushTicks += bytes[at];
        return 0;
      default: {
        // Communication whose MPI region was filtered out still needs a call to belong to.
        const communicates = kind[at] >= EventKind.Send && kind[at] <= EventKind.CollectiveShare;
        return communicates && !isInCall ? instant(CallKind.Local) : 0;
      }
    }
  }

  private isWorker(team: number): boolean {
    return !this.hasForked && this.depth === 0 && this.forks.has(team);
  }

  private beginTeam(team: number): number {
    const forks = this.forks.get(team) ?? [];
    if (this.isWorker(team)) {
      const count = this.joined.get(team) ?? 0;
      this.joined.set(team, count + 1);
      this.callPath = forks[Math.min(count, forks.length - 1)];
      this.isIdle = false;
      return Mark.Close;
    }
    if (this.hasForked) {
      forks.push(this.callPath);
      this.forks.set(team, forks);
    }
    this.hasForked = false;
    return 0;
  }

  private isOpen(region: number): boolean {
    let node = this.callPath;
    for (let depth = this.depth; depth > 0; depth--, node = this.tree.parent[node]) {
      if (this.tree.region[node] === region) return true;
    }
    return false;
  }

  private closeInside(region: number, time: number): void {
    while (this.tree.region[this.callPath] !== region) {
      this.repairs.overlapped++;
      this.closedEarly.set(this.tree.region[this.callPath], time);
      this.insertLeave(time);
    }
  }

  private skipLeave(region: number, time: number): void {
    const closed = this.closedEarly.get(region) ?? Number.NaN;
    if (Number.isNaN(closed)) this.repairs.strayLeaves++;
    else {
      this.repairs.overlappedTicks += time - closed;
      this.closedEarly.set(region, Number.NaN);
    }
  }

  /** A worker is idle from its rank's start, or from its own last event if it has had any. */
  private startIdle(time: number): void {
    this.isIdle = true;
    this.insert(Math.max(time, this.lastTime), opens(CallKind.Idle));
  }

  private insertLeave(time: number): void {
    const region = this.tree.region[this.callPath];
    this.insert(time, this.leave(), EventKind.Leave, region);
  }

  private insert(time: number, mark: number, kind: number = EventKind.Other, ref = 0): void {
    const { single } = this;
    single.length = 1;
    single.kind[0] = kind;
    single.time[0] = time;
    single.ref[0] = ref;
    single.callPath[0] = this.callPath;
    single.mark[0] = mark;
    this.deliver(single);
  }
}

function noRepairs(): Repairs {
  return {
    strayLeaves: 0,
    overlapped: 0,
    overlappedRegions: [],
    overlappedTicks: 0,
    unfinished: [],
    backwardTimes: 0,
    measurementOffTicks: 0,
    flushTicks: 0,
  };
}
