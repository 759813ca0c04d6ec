import { CallKind, CollectiveOp, type Communication } from "@rankscope/core";
import { FLOWS } from "../clocks/roles.js";
import { NO_PATTERN, Pattern } from "../dependence/rows.js";
import { kernel } from "../kernel.generated.js";
import { runKernel } from "../kernels/table-kernel.js";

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
const { "wait-at-barrier": BARRIER, "wait-at-nxn": NXN, "early-scan": SCAN } = Pattern;

/** Of some of each instance's members: how many they are, the last begin with its call, and the last entry into a call. */
export interface Arrivals {
  readonly count: Int32Array;
  readonly time: Float64Array;
  readonly call: Int32Array;
  readonly enter: Float64Array;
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
export interface InstanceTimes extends InstanceEnds {
  /** By instance: its operation's pattern, or NO_PATTERN if it is there to move bytes and moves none. */
  readonly pattern: Uint8Array;
  /** By instance: a `CollectiveOp`. */
  readonly operation: Uint8Array;
  readonly last: Arrivals;
  /** Among the members that send; for a broadcast that is the root. */
  readonly lastSender: Arrivals;
  /** False if no collective can have ended too early. */
  readonly mayViolate: boolean;
}

function timeInstances({ collectives, instances, rankOf }: Communication): InstanceTimes {
  const inputs = {
    collectives,
    rankOf,
    locations: rankOf.length,
    instanceCount: instances.length,
    patterns: PATTERN_OF_OPERATION,
    flows: FLOWS,
  };
  return runKernel(kernel, { inputs }, (exports: { timeInstances(): number }, outputs) => {
    const mayViolate = exports.timeInstances() === 1;
    const [last, lastSender] = ["last", "lastSender"].map((name) => ({
      count: outputs.integers(`${name}.count`),
      time: outputs.floats(`${name}.time`),
      call: outputs.integers(`${name}.call`),
      enter: outputs.floats(`${name}.enter`),
    }));
    const firstFinish = outputs.floats("firstFinish");
    const { pattern, operation } = outputs.bytes;
    return { pattern, operation, firstFinish, lastArrival: last.time, last, lastSender, mayViolate };
  });
}

const known = new WeakMap<Communication, InstanceTimes>();

/** The check of the clocks needs them, and later the dependences do. */
export function instanceTimesOf(communication: Communication): InstanceTimes {
  const times = known.get(communication) ?? timeInstances(communication);
  known.set(communication, times);
  return times;
}

/** Whether no member can leave an instance before all have entered it. */
export function synchronises({ calls }: Communication, times: InstanceTimes, instance: number): boolean {
  const pattern = times.pattern[instance];
  if (pattern === NXN) return true;
  if (pattern !== BARRIER && (pattern <= SCAN || pattern === NO_PATTERN)) return false;
  if (times.firstFinish[instance] >= times.last.time[instance]) return true;
  // A file call or a fence is recorded as a barrier, but the library may let a member go early.
  const kind = calls.kind.get(times.last.call[instance]);
  return pattern === BARRIER && kind !== CallKind.File && kind !== CallKind.OneSided;
}
