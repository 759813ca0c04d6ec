import { CollectiveOp } from "@rankscope/core";
import type { GlobalDefinitions } from "./global-definitions.js";

/** EZTrace does not name itself as the creator, but defines this region on every rank. */
export function isEztrace(raw: GlobalDefinitions): boolean {
  return [...raw.regions.values()].some(({ name }) => raw.text(name) === "EZTrace finalize");
}

/**
 * EZTrace gives a collective's sizes as the call's arguments do, on every member. This returns the factors that turn
 * what is sent and what is received into the bytes to and from all members.
 */
export function eztraceFactors(operation: number, members: number, isRoot: boolean): [sent: number, received: number] {
  const atRoot = Number(isRoot);
  switch (operation) {
    case CollectiveOp.Bcast:
    case CollectiveOp.Scatter:
      return [atRoot * members, 1];
    case CollectiveOp.Reduce:
    case CollectiveOp.Gather:
      return [1, atRoot * members];
    case CollectiveOp.Scatterv:
      return [atRoot, 1];
    case CollectiveOp.Gatherv:
      return [1, atRoot];
    case CollectiveOp.Allgatherv:
      return [members, 1];
    case CollectiveOp.Allreduce:
    case CollectiveOp.Allgather:
    case CollectiveOp.Alltoall:
      return [members, members];
    default:
      return [1, 1];
  }
}
