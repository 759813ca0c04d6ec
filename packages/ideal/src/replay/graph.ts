import { CallKind, COMMUNICATION, type Communication, type Region, type Run } from "@rankscope/core";
import { callKindOf, isMpiCall } from "@rankscope/core/internal";
import { byCallPath, DEPENDENCES } from "@rankscope/engine";
import { type Graph, Keeps } from "./dependence.js";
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

/** Adds a block's calls to the counts of their call paths. */
function addCalls(callPaths: Int32Array, counts: Int32Array): void {
  for (let at = 0; at < callPaths.length; at++) counts[callPaths[at]]++;
}

/** By call path: its calls that have no record of a collective. Counting is far quicker than looking each one up. */
function countUnrecorded({ calls, collectives }: Communication, paths: number): Int32Array {
  const counts = new Int32Array(paths);
  for (const [location, first] of collectives.first.entries()) {
    for (const block of calls.blocksOf(location)) addCalls(calls.callPath.page(block), counts);
    for (let row = first; row < collectives.end[location]; row++)
      counts[calls.callPath.get(collectives.call.get(row))]--;
  }
  return counts;
}

export async function buildGraph(run: Run): Promise<Graph> {
  const [communication, dependences] = await Promise.all([run.get(COMMUNICATION), run.get(DEPENDENCES)]);
  const keeps = byCallPath(run, Keeps.OwnTime, (region) => keepsOf(region, communication));
  const { unmatched } = communication;
  const unrecorded = countUnrecorded(communication, keeps.length);
  const hasUnmatched = unmatched.sends + unmatched.receives + unmatched.collectives > 0;
  return {
    ...dependences,
    keeps,
    mayBeBlind: keeps.map((own, path) => Number(hasUnmatched || (own === Keeps.AllIfNoRows && unrecorded[path] !== 0))),
    polls: findPolls(run, communication, dependences),
  };
}
