import { CollectiveOp, type Communication, type Communicator } from "@rankscope/core";
import type { Members } from "@rankscope/engine";
import { collectiveOf } from "../network/collectives.js";
import type { CollectiveTable } from "./script.js";

/** Score-P counts the bytes to every member; with MPI_IN_PLACE, to all but itself. Other recorders write plain sizes. */
function perMember(total: number, size: number): number {
  if (total % size === 0) return total / size;
  return total % (size - 1) === 0 ? total / (size - 1) : total;
}

/** One member's bytes, from the sums in its record. NaN for a root, whose record may leave out its own share. */
export function ownBytes({ collectives }: Communication, row: number, rank: number, size: number): number {
  const operation = collectives.operation.get(row);
  const [sent, received] = [collectives.sent.get(row), collectives.received.get(row)];
  const isRoot = collectives.root.get(row) === rank;
  switch (collectiveOf(operation)) {
    case "barrier":
      return 0;
    case "bcast":
    case "scatter":
      return isRoot ? Number.NaN : received;
    case "reduce":
    case "gather":
      return isRoot ? Number.NaN : sent;
    case "scan":
      return (sent + received) / (operation === CollectiveOp.Scan ? size + 1 : size - 1);
    default:
      if (operation === CollectiveOp.Allgatherv) return received / size;
      return operation === CollectiveOp.Allreduce ||
        operation === CollectiveOp.Allgather ||
        operation === CollectiveOp.Alltoall
        ? perMember(sent, size)
        : sent / size;
  }
}

export interface CollectiveFacts extends CollectiveTable {
  /** By instance, in ticks. */
  readonly lastEnter: Float64Array;
  readonly firstLeave: Float64Array;
  readonly lastLeave: Float64Array;
}

export function describeCollectives(
  communication: Communication,
  communicators: readonly Communicator[],
  members: Members,
): CollectiveFacts {
  const { calls, collectives, instances, rankOf } = communication;
  const { length } = instances;
  const facts = {
    communicator: new Int32Array(length).fill(-1),
    operation: new Uint8Array(length),
    root: new Int32Array(length),
    bytes: new Float64Array(length),
    ranksOf: communicators.map((_, communicator) => members.ranksOf(communicator)),
    lastEnter: new Float64Array(length).fill(Number.NEGATIVE_INFINITY),
    firstLeave: new Float64Array(length).fill(Number.POSITIVE_INFINITY),
    lastLeave: new Float64Array(length).fill(Number.NEGATIVE_INFINITY),
  };
  const counted = new Int32Array(length);
  const strangers = new Set<number>();
  for (const [location, rank] of rankOf.entries()) {
    for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
      const instance = collectives.instance.get(row);
      if (instance < 0) continue;
      const communicator = collectives.communicator.get(row);
      const index = members.indexOf(communicator, rank);
      if (index < 0) strangers.add(instance);
      facts.communicator[instance] = communicator;
      facts.operation[instance] = collectives.operation.get(row);
      if (collectives.root.get(row) === rank) facts.root[instance] = index;
      const bytes = ownBytes(communication, row, rank, facts.ranksOf[communicator].length);
      if (bytes >= 0) facts.bytes[instance] += (bytes - facts.bytes[instance]) / ++counted[instance];
      const call = collectives.call.get(row);
      const leave = calls.leave.get(Math.max(call, collectives.completeCall.get(row)));
      facts.lastEnter[instance] = Math.max(facts.lastEnter[instance], calls.enter.get(call));
      facts.firstLeave[instance] = Math.min(facts.firstLeave[instance], leave);
      facts.lastLeave[instance] = Math.max(facts.lastLeave[instance], leave);
    }
  }
  // In a damaged trace a rank can call a collective on a communicator that it is no member of.
  for (const instance of strangers) facts.communicator[instance] = -1;
  return facts;
}
