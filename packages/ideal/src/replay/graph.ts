import { CallKind, COMMUNICATION, type Communication, type Region, type Run } from "@rankscope/core";
import { callKindOf, isMpiCall, ROW_MASK } from "@rankscope/core/internal";
import { byCallPath, DEPENDENCES, Dependence, type Dependences, INFERRED } from "@rankscope/engine";
import { type Graph, Keeps } from "./dependence.js";
import { CHUNK_SHIFT } from "./sizes.js";
import { findPolls } from "./spins.js";

function keepsOf(region: Region, { unmatched }: Communication): number {
  const kind = callKindOf(region);
  switch (kind) {
    case CallKind.Init:
    case CallKind.Finalize:
    case CallKind.File:
      return Keeps.OwnTime;
    case CallKind.Collective:
    case CallKind.NeighborCollective:
    case CallKind.CommunicatorCreation:
    case CallKind.Probe:
      return Keeps.AllIfNoRows;
    case CallKind.OneSided:
      return /win_(lock|wait|start|complete|fence|create|allocate|free)/i.test(region.name)
        ? Keeps.AllIfNoRows
        : Keeps.Nothing;
    case CallKind.Wait:
    case CallKind.Recv:
      return unmatched.sends + unmatched.receives > 0 ? Keeps.AllIfNoRows : Keeps.Nothing;
    default:
      return isMpiCall(kind) ? Keeps.Nothing : Keeps.OwnTime;
  }
}

function countReaders({ calls }: Communication, { rows }: Dependences): Int32Array {
  const readers = new Int32Array(calls.nextRow >>> CHUNK_SHIFT);
  for (let block = 0; block < rows.nextRow; block += ROW_MASK + 1) {
    const kind = rows.kind.page(block);
    const on = rows.on.page(block);
    for (let at = 0; at < kind.length; at++)
      if ((kind[at] & ~INFERRED) >= Dependence.Call) readers[on[at] >>> CHUNK_SHIFT]++;
  }
  return readers;
}

export async function buildGraph(run: Run): Promise<Graph> {
  const [communication, dependences] = await Promise.all([run.get(COMMUNICATION), run.get(DEPENDENCES)]);
  const keeps = byCallPath(run, Keeps.OwnTime, (region) => keepsOf(region, communication));
  const kinds = byCallPath(run, CallKind.None, callKindOf);
  const { unmatched } = communication;
  const isDoubtful = (path: number): boolean =>
    keeps[path] === Keeps.AllIfNoRows &&
    (kinds[path] !== CallKind.Collective || communication.collectives.length === 0);
  const hasBlindCalls =
    unmatched.sends + unmatched.receives + unmatched.collectives > 0 || keeps.some((_, path) => isDoubtful(path));
  return {
    ...dependences,
    readers: countReaders(communication, dependences),
    keeps,
    hasBlindCalls,
    polls: findPolls(run, communication, dependences),
  };
}
