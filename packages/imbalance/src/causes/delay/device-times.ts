import { CallKind, type CallTree, type Communication } from "@rankscope/core";
import { callerOf, firstSegment, isMpiCall, type Segments } from "@rankscope/core/internal";
import type { Streams } from "../../waits/streams.js";

/** How many of a stream's earlier collectives are looked through for the one at which two devices were last in step. */
const REACH = 256;

/** Ticks by call path. */
export type PathTicks = Map<number, number>;
/** In the place of a call path: time in MPI, whose own causes are not followed from a device. */
const IN_MPI = -1;

const add = (into: PathTicks, callPath: number, ticks: number): unknown =>
  into.set(callPath, (into.get(callPath) ?? 0) + ticks);

/** Why one device came later to a collective than another. */
export interface Lateness {
  /** Only what is positive counts. */
  readonly extra: PathTicks;
  /** The extra time that no call path is to blame for. */
  readonly unexplained: number;
  /** When the two were last in step. */
  readonly since: number;
}

/** Tells how a rank's device spent a stretch of time. */
export class DeviceTimes {
  /** The last device that was late. All members of a collective are compared with the same one. */
  private late = { cause: -1, since: 0, ticks: new Map() as PathTicks };

  constructor(
    private readonly communication: Communication,
    private readonly segments: Segments,
    readonly streams: Streams,
    private readonly tree: CallTree,
  ) {}

  /** The kernels and copies of all its streams, without communication. */
  kernelsOf(rank: number, from: number, to: number): PathTicks {
    const ticks: PathTicks = new Map();
    this.addKernels(ticks, 1, rank, from, to);
    return ticks;
  }

  /**
   * For the communication kernel `call`, which waits for `cause`. Each device counts as a whole, with the kernels of all
   * its streams and, while it is idle, with what its host does.
   */
  latenessOf(call: number, cause: number): Lateness {
    const { calls, rankOf, locationStart } = this.communication;
    const [location, other] = [calls.locationOf(call), calls.locationOf(cause)];
    const inStep = this.lastInStep(location, call, other, cause);
    const since = inStep < 0 ? locationStart[other] : calls.leave.get(inStep);
    const until = calls.enter.get(cause);
    if (this.late.cause !== cause || this.late.since !== since) {
      this.late = { cause, since, ticks: new Map() };
      this.addDevice(this.late.ticks, 1, rankOf[other], since, until);
    }
    const extra = new Map(this.late.ticks);
    this.addDevice(extra, -1, rankOf[location], inStep < 0 ? locationStart[location] : since, until);
    const headStart = inStep < 0 ? Math.max(0, since - locationStart[location]) : 0;
    const unexplained = Math.max(0, extra.get(IN_MPI) ?? 0) + headStart;
    extra.delete(IN_MPI);
    return { extra, unexplained, since };
  }

  /**
   * The late stream's call in the last common collective that held the waiting device up, or -1. One that kernels
   * overlap does not: the waiting device keeps its lead through all the gradient buckets of a backward pass.
   */
  private lastInStep(location: number, call: number, other: number, cause: number): number {
    const { calls, launches, rankOf } = this.communication;
    const theirs = new Map<number, number>();
    let theirRow = firstSegment(launches, other, cause);
    let found = -1;
    let hasComputedSince = false;
    let next = calls.enter.get(call);
    for (let row = firstSegment(launches, location, call) - 1, seen = 0; row >= launches.first[location]; row--) {
      const collective = launches.collective.get(row);
      if (collective < 0) continue;
      if (seen++ === REACH) return found;
      const own = launches.call.get(row);
      const [enter, leave] = [calls.enter.get(own), calls.leave.get(own)];
      while (--theirRow >= launches.first[other]) {
        const their = launches.call.get(theirRow);
        if (launches.collective.get(theirRow) >= 0) theirs.set(launches.collective.get(theirRow), their);
        if (calls.leave.get(their) < enter) break;
      }
      theirRow++;
      hasComputedSince ||= this.streams.lastComputing(rankOf[location], leave, next) > leave;
      next = leave;
      const middle = (enter + leave) / 2;
      if (!theirs.has(collective)) continue;
      found = theirs.get(collective) as number;
      if (hasComputedSince && this.streams.lastComputing(rankOf[location], middle, leave) === middle) return found;
    }
    return -1;
  }

  private addDevice(into: PathTicks, sign: number, rank: number, from: number, to: number): void {
    const { rankOf } = this.communication;
    let [host] = this.streams.ofRank[rank];
    while (rankOf[host - 1] === rank) host--;
    this.addKernels(into, sign, rank, from, to);
    this.streams.eachIdle(rank, from, to, (start, end) => this.addStretch(into, sign, host, start, end));
  }

  private addKernels(into: PathTicks, sign: number, rank: number, from: number, to: number): void {
    for (const stream of this.streams.ofRank[rank]) this.addStretch(into, sign, stream, from, to);
  }

  /** A location's time between two moments, without a stream's pauses and communication. */
  private addStretch(into: PathTicks, sign: number, location: number, from: number, to: number): void {
    const { calls, locationStart } = this.communication;
    const { segments } = this;
    const inside = (start: number, end: number): number => Math.max(0, Math.min(end, to) - Math.max(start, from));
    const first = calls.first[location];
    let call = this.streams.callAfter(location, from);
    let row = firstSegment(segments, location, call - first);
    let last = call > first ? calls.leave.get(call - 1) : locationStart[location];
    for (; call < calls.end[location] && last < to; call++) {
      const [enter, callPath, kind] = [calls.enter.get(call), calls.callPath.get(call), calls.kind.get(call)];
      // A gap is known only as totals, so one that is cut counts in proportion.
      let rest = inside(last, enter);
      const share = rest / (enter - last) || 0;
      for (; row < segments.end[location] && segments.call.get(row) === call - first; row++) {
        const ticks = Math.min(rest, share * segments.ticks.get(row));
        if (ticks > 0) add(into, segments.callPath.get(row), sign * ticks);
        rest -= ticks;
      }
      if (rest > 0) add(into, callerOf(this.tree, callPath), sign * rest);
      last = calls.leave.get(call);
      if (isMpiCall(kind)) add(into, IN_MPI, sign * inside(enter, last));
      else if (kind < CallKind.StreamPause && last > from && enter < to)
        add(into, callPath, sign * inside(enter, last));
    }
  }
}
