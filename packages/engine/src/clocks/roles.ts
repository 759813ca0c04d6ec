import type { Communication, Communicator } from "@rankscope/core";
import { CallKind, CollectiveOp } from "@rankscope/core";
import { Flow } from "./flow.js";

export { Flow, gives, takes } from "./flow.js";

/** By operation. */
export const FLOWS = new Uint8Array(256);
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
