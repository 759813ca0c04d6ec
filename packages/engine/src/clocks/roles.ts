import type { Communication, Communicator } from "@rankscope/core";
import { CallKind, CollectiveOp } from "@rankscope/core";

/** Who cannot leave a collective before whom has entered it. */
export const Flow = { Unknown: 0, Barrier: 1, AllToAll: 2, FromRoot: 3, ToRoot: 4, Prefix: 5 } as const;

const FLOWS = new Uint8Array(256);
for (const [flow, operations] of [
  [Flow.Barrier, ["Barrier"]],
  [Flow.AllToAll, ["Allreduce", "Allgather", "Allgatherv", "Alltoall", "ReduceScatter", "ReduceScatterBlock"]],
  [Flow.FromRoot, ["Bcast", "Scatter", "Scatterv"]],
  [Flow.ToRoot, ["Reduce", "Gather", "Gatherv"]],
  [Flow.Prefix, ["Scan", "Exscan"]],
] as const) {
  for (const operation of operations) FLOWS[CollectiveOp[operation]] = flow;
}

/**
 * The order that MPI guarantees for a row's instance. Fences, file calls and neighbourhood collectives are recorded
 * as the same operations and guarantee none; nor does an inter-communicator within one of its groups.
 */
export function flowOf(
  { calls, collectives }: Communication,
  communicators: readonly Communicator[],
  row: number,
): number {
  const kind = calls.kind.get(collectives.call.get(row));
  if (kind !== CallKind.Collective && kind !== CallKind.Icollective) return Flow.Unknown;
  if (communicators[collectives.communicator.get(row)].remoteRanks) return Flow.Unknown;
  return FLOWS[collectives.operation.get(row)];
}

/** Whether others need this member to have begun. */
export function gives(flow: number, isRoot: boolean, sent: number): boolean {
  return flow === Flow.Barrier || (flow === Flow.FromRoot ? isRoot : sent > 0);
}

/** Whether this member cannot finish before those that give have begun. */
export function takes(flow: number, isRoot: boolean, received: number): boolean {
  return flow === Flow.Barrier || (received > 0 && (flow !== Flow.ToRoot || isRoot));
}

/** False if no collective can end too early. It looks at each row once and keeps two times for each instance. */
export function collectivesMayViolate({ collectives, instances, rankOf }: Communication): boolean {
  const lastBegin = new Float64Array(instances.length).fill(Number.NEGATIVE_INFINITY);
  const firstFinish = new Float64Array(instances.length).fill(Number.POSITIVE_INFINITY);
  const isScanViolated = (block: number, rank: number): boolean => {
    const [instances, operation] = [collectives.instance.page(block), collectives.operation.page(block)];
    const [sent, received] = [collectives.sent.page(block), collectives.received.page(block)];
    const [begin, finish] = [collectives.begin.page(block), collectives.finish.page(block)];
    const root = collectives.root.page(block);
    for (let at = 0; at < instances.length; at++) {
      const instance = instances[at];
      const flow = FLOWS[operation[at]];
      if (instance < 0 || flow === Flow.Unknown) continue;
      const isRoot = root[at] === rank;
      if (gives(flow, isRoot, sent[at])) lastBegin[instance] = Math.max(lastBegin[instance], begin[at]);
      if (!takes(flow, isRoot, received[at])) continue;
      // In a scan on a communicator in world order, only the members seen so far count.
      if (flow !== Flow.Prefix) firstFinish[instance] = Math.min(firstFinish[instance], finish[at]);
      else if (finish[at] < lastBegin[instance]) return true;
    }
    return false;
  };
  for (const [location, rank] of rankOf.entries())
    if (collectives.blocksOf(location).some((block) => isScanViolated(block, rank))) return true;
  return lastBegin.some((begin, instance) => firstFinish[instance] < begin);
}
