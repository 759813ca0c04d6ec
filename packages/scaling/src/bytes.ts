import { CollectiveOp, type Communication, type Definitions } from "@rankscope/core";
import { communicatorSize } from "@rankscope/core/internal";

/**
 * One rank's share of a collective, or one pair's in an all-to-all: the size that cost formulas take.
 * The trace has the bytes to and from all members.
 */
export function collectiveBytes({ collectives }: Communication, row: number, members: number): number {
  const [sent, received] = [collectives.sent.get(row), collectives.received.get(row)];
  switch (collectives.operation.get(row)) {
    case CollectiveOp.Bcast:
    case CollectiveOp.Scatter:
    case CollectiveOp.Scatterv:
      return received || sent / Math.max(1, members - 1);
    case CollectiveOp.Reduce:
    case CollectiveOp.Gather:
    case CollectiveOp.Gatherv:
      return sent || received / Math.max(1, members - 1);
    case CollectiveOp.Scan:
      return (sent + received) / (members + 1);
    case CollectiveOp.Exscan:
      return (sent + received) / Math.max(1, members - 1);
    default:
      return sent / members;
  }
}

export function membersOf({ collectives }: Communication, row: number, { communicators }: Definitions): number {
  const communicator = communicators[collectives.communicator.get(row)];
  return communicator ? communicatorSize(communicator) : 1;
}
