import { COMMUNICATION, CollectiveOp, InputError, type Run, SCOPE } from "@rankscope/core";
import { communicatorSize, firstLocations, MESSAGE_PAIRS } from "@rankscope/core/internal";
import { trafficOf as messageTraffic } from "../../messages/traffic.js";
import { type Graph, GraphBuilder, membersOf } from "./graph.js";

export interface Traffic {
  /** Bytes from rank to rank, counted at the send. */
  readonly graph: Graph;
  /** The least that collectives send without the trace saying to whom. Null if the run does not tell. */
  readonly collectiveBytes: number | null;
}

/** Their sizes count a rank's data once for every member, but it is combined on the way and need leave only once. */
const COMBINING = new Set<number>([CollectiveOp.Allreduce, CollectiveOp.Scan, CollectiveOp.Exscan]);

/** A function that adds what a rank's collectives send to known peers, and returns the least that the others send. */
async function collectiveTraffic(run: Run): Promise<(rank: number, builder: GraphBuilder) => number> {
  const [{ calls, shares, collectives }, scope] = await Promise.all([run.get(COMMUNICATION), run.get(SCOPE)]);
  const first = firstLocations(run.definitions);
  return (rank, builder) => {
    const holds = (call: number): boolean =>
      scope.isWhole || scope.holds(rank, calls.callPath.get(call), calls.enter.get(call));
    let bytes = 0;
    for (let location = first[rank]; location < first[rank + 1]; location++) {
      const callsWithPeers = new Set<number>();
      for (let row = shares.first[location]; row < shares.end[location]; row++) {
        const [call, peer] = [shares.call.get(row), shares.peer.get(row)];
        callsWithPeers.add(call);
        if (peer >= 0 && holds(call)) builder.add(peer, shares.bytes.get(row));
      }
      for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
        const call = collectives.call.get(row);
        if (!holds(call) || callsWithPeers.has(call)) continue;
        const communicator = run.definitions.communicators[collectives.communicator.get(row)];
        const isCombined = communicator && COMBINING.has(collectives.operation.get(row));
        bytes += collectives.sent.get(row) / (isCombined ? communicatorSize(communicator) : 1) || 0;
      }
    }
    return bytes;
  };
}

async function graphOf(run: Run): Promise<Traffic> {
  const pairs = (await messageTraffic(run))?.pairs;
  if (!pairs) throw new InputError(`${run.path}: its messages have no call paths, so --within needs a trace.`);
  const addCollectives = run.trace && (await collectiveTraffic(run));
  const { ranks } = run.definitions;
  const { first, items } = membersOf(Int32Array.from(pairs.sender), ranks);
  const builder = new GraphBuilder(ranks);
  let collectiveBytes = 0;
  for (let rank = 0; rank < ranks; rank++) {
    for (const pair of items.subarray(first[rank], first[rank + 1])) {
      if (pairs.receiver[pair] >= 0 && pairs.receiver[pair] < ranks)
        builder.add(pairs.receiver[pair], pairs.bytes[pair]);
    }
    collectiveBytes += addCollectives?.(rank, builder) ?? 0;
    builder.endVertex();
  }
  return { graph: builder.finish(), collectiveBytes: run.trace ? collectiveBytes : null };
}

export function trafficOf(run: Run): Promise<Traffic> {
  if (run.trace || run.has(MESSAGE_PAIRS)) return graphOf(run);
  throw new InputError(
    `${run.path}: placement needs to know who sends to whom, and this ${run.format} file does not say. Record a ` +
      'trace with "rankscope record -- mpirun …", or a TAU profile with TAU_COMM_MATRIX=1.',
  );
}
