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

export async function buildGraph(run: Run): Promise<Graph> {
  const [communication, dependences] = await Promise.all([run.get(COMMUNICATION), run.get(DEPENDENCES)]);
  const keeps = byCallPath(run, Keeps.OwnTime, (region) => keepsOf(region, communication));
  const { unmatched } = communication;
  const hasUnmatched = unmatched.sends + unmatched.receives + unmatched.collectives > 0;
  return {
    ...dependences,
    keeps,
    mayBeBlind: keeps.map((own) => Number(hasUnmatched || own === Keeps.AllIfNoRows)),
    polls: findPolls(run, communication, dependences),
  };
}
