import { CallKind, CollectiveOp, type Communication } from "@rankscope/core";
import { NO_PATTERN, Pattern } from "./rows.js";

export const PATTERN_OF_OPERATION = new Uint8Array(256).fill(NO_PATTERN);
for (const [pattern, operations] of [
  ["wait-at-barrier", ["Barrier"]],
  ["wait-at-nxn", ["Allreduce", "Allgather", "Allgatherv", "Alltoall", "ReduceScatter", "ReduceScatterBlock"]],
  ["late-broadcast", ["Bcast", "Scatter", "Scatterv"]],
  ["early-reduce", ["Reduce", "Gather", "Gatherv"]],
  ["early-scan", ["Scan", "Exscan"]],
  ["wait-at-alltoallv", ["Alltoallv", "Alltoallw"]],
  ["wait-at-communicator-creation", ["CreateHandle"]],
] as const) {
  for (const operation of operations) PATTERN_OF_OPERATION[CollectiveOp[operation]] = Pattern[pattern];
}
const { "wait-at-barrier": BARRIER, "wait-at-nxn": NXN, "late-broadcast": BROADCAST, "early-scan": SCAN } = Pattern;

/** The latest arrival among some of each instance's members. */
class Arrivals {
  readonly time: Float64Array;
  readonly call: Int32Array;

  constructor(instances: number) {
    this.time = new Float64Array(instances).fill(Number.NEGATIVE_INFINITY);
    this.call = new Int32Array(instances).fill(-1);
  }

  /** Ties go to the first that is noted, which is the lowest rank. */
  note(instance: number, time: number, call: number): void {
    if (time <= this.time[instance]) return;
    this.time[instance] = time;
    this.call[instance] = call;
  }
}

/** By instance. */
export interface InstanceEnds {
  readonly firstFinish: Float64Array;
  readonly lastArrival: Float64Array;
}

/** The time that a member of a barrier or an N×N collective spends in it after the first has left. */
export function completionOf({ collectives }: Communication, ends: InstanceEnds, row: number): number {
  const instance = collectives.instance.get(row);
  const finish = collectives.finish.get(row);
  return finish - Math.max(Math.min(ends.lastArrival[instance], finish), ends.firstFinish[instance]);
}

/** When the members of each collective came and went, by their own records. */
export class InstanceTimes implements InstanceEnds {
  /** By instance: its operation's pattern, or NO_PATTERN if it is there to move bytes and moves none. */
  readonly pattern: Uint8Array;
  readonly firstFinish: Float64Array;
  readonly lastArrival: Float64Array;
  readonly last: Arrivals;
  /** Among the members that send; for a broadcast that is the root. */
  readonly lastSender: Arrivals;

  constructor(private readonly communication: Communication) {
    const { collectives, instances, rankOf } = communication;
    this.pattern = new Uint8Array(instances.length).fill(NO_PATTERN);
    this.firstFinish = new Float64Array(instances.length).fill(Number.POSITIVE_INFINITY);
    this.last = new Arrivals(instances.length);
    this.lastArrival = this.last.time;
    this.lastSender = new Arrivals(instances.length);
    for (const [location, rank] of rankOf.entries())
      for (const block of collectives.blocksOf(location)) this.noteBlock(block, rank);
  }

  /** Whether no member can leave the instance before all have entered it. */
  synchronises(instance: number): boolean {
    const pattern = this.pattern[instance];
    if (pattern === NXN) return true;
    if (pattern !== BARRIER && (pattern <= SCAN || pattern === NO_PATTERN)) return false;
    if (this.firstFinish[instance] >= this.last.time[instance]) return true;
    // A file call or a fence is recorded as a barrier, but the library may let a member go early.
    const kind = this.communication.calls.kind.get(this.last.call[instance]);
    return pattern === BARRIER && kind !== CallKind.File && kind !== CallKind.OneSided;
  }

  private noteBlock(first: number, rank: number): void {
    const { collectives } = this.communication;
    const instances = collectives.instance.page(first);
    const operation = collectives.operation.page(first);
    const begin = collectives.begin.page(first);
    const finish = collectives.finish.page(first);
    const call = collectives.call.page(first);
    const root = collectives.root.page(first);
    const sent = collectives.sent.page(first);
    const received = collectives.received.page(first);
    for (let at = 0; at < instances.length; at++) {
      const instance = instances[at];
      if (instance < 0) continue;
      const pattern = PATTERN_OF_OPERATION[operation[at]];
      // An instance that moves no bytes keeps NO_PATTERN, unless moving bytes is not its job.
      if (sent[at] > 0 || received[at] > 0 || pattern === BARRIER || pattern > SCAN) this.pattern[instance] = pattern;
      if (finish[at] < this.firstFinish[instance]) this.firstFinish[instance] = finish[at];
      this.last.note(instance, begin[at], call[at]);
      if (pattern === BROADCAST ? root[at] === rank : sent[at] > 0) this.lastSender.note(instance, begin[at], call[at]);
    }
  }
}
