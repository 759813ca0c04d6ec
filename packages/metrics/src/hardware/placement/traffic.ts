import {
  COMMUNICATION,
  CollectiveOp,
  communicatorSize,
  InputError,
  MESSAGE_PAIRS,
  type Run,
  SCOPE,
} from "@rankscope/core";
import { type Graph, GraphBuilder, membersOf } from "./graph.js";

export interface Traffic {
  /** Bytes from rank to rank, counted at the send. */
  readonly graph: Graph;
  /** The least that collectives send without the trace saying to whom. Null if the run does not tell. */
  readonly collectiveBytes: number | null;
}

/** Their sizes count a rank's data once for every member, but it is combined on the way and need leave only once. */
const COMBINING = new Set<number>([CollectiveOp.Allreduce, CollectiveOp.Scan, CollectiveOp.Exscan]);

async function trafficOfTrace(run: Run): Promise<Traffic> {
  const [{ calls, sends, shares, collectives, rankOf }, scope] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SCOPE),
  ]);
  const builder = new GraphBuilder(run.definitions.ranks);
  let collectiveBytes = 0;
  for (const [location, rank] of rankOf.entries()) {
    const holds = (call: number, time?: number): boolean =>
      scope.isWhole || scope.holds(rank, calls.callPath.get(call), time ?? calls.enter.get(call));
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      const peer = sends.peer.get(row);
      if (peer >= 0 && holds(sends.call.get(row), sends.time.get(row))) builder.add(peer, sends.bytes.get(row));
    }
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
      const copies = communicator && COMBINING.has(collectives.operation.get(row)) ? communicatorSize(communicator) : 1;
      collectiveBytes += collectives.sent.get(row) / copies || 0;
    }
    if (rankOf[location + 1] !== rank) builder.endVertex();
  }
  return { graph: builder.finish(), collectiveBytes };
}

async function trafficOfProfile(run: Run): Promise<Traffic> {
  const [{ sender, receiver, bytes }, scope] = await Promise.all([run.get(MESSAGE_PAIRS), run.get(SCOPE)]);
  if (scope.callPaths) throw new InputError(`${run.path}: its messages have no call paths, so --within needs a trace.`);
  const { ranks } = run.definitions;
  const { first, items } = membersOf(Int32Array.from(sender), ranks);
  const builder = new GraphBuilder(ranks);
  for (let rank = 0; rank < ranks; rank++) {
    for (const row of items.subarray(first[rank], first[rank + 1])) {
      if (scope.ranks[rank] === 1 && receiver[row] < ranks) builder.add(receiver[row], bytes[row]);
    }
    builder.endVertex();
  }
  return { graph: builder.finish(), collectiveBytes: null };
}

export function trafficOf(run: Run): Promise<Traffic> {
  if (run.trace) return trafficOfTrace(run);
  if (run.has(MESSAGE_PAIRS)) return trafficOfProfile(run);
  throw new InputError(
    `${run.path}: placement needs to know who sends to whom, and this ${run.format} file does not say. Record a ` +
      'trace with "rankscope record -- mpirun …", or a TAU profile with TAU_COMM_MATRIX=1.',
  );
}
