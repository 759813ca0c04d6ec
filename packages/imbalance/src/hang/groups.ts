import type { Communication } from "@rankscope/core";
import type { Ending, Partners, State } from "./endings.js";

const STATES: readonly State[] = ["blocked", "running", "lost", "finished"];

/** Ranks that ended in the same way. */
export interface Group extends Pick<Ending, "state" | "callPath"> {
  readonly ranks: number[];
  readonly partners?: Partners;
  /** When the last of them entered the call that blocks. */
  since: number;
}

export function groupEndings(
  endings: readonly Ending[],
  partners: readonly (Partners | undefined)[],
  { calls }: Communication,
): Group[] {
  const groups = new Map<string, Group>();
  // A collective's absent members may be thousands, so a long list goes by its identity.
  const longLists = new Map<readonly number[], number>();
  for (const { rank, state, callPath, call } of endings) {
    const { ranks = [], isInferred } = partners[rank] ?? {};
    if (ranks.length > 64 && !longLists.has(ranks)) longLists.set(ranks, longLists.size);
    const name = JSON.stringify([state, callPath, isInferred, longLists.get(ranks) ?? ranks]);
    const group = groups.get(name) ?? {
      state,
      callPath,
      ranks: [],
      partners: partners[rank],
      since: Number.NEGATIVE_INFINITY,
    };
    groups.set(name, group);
    group.ranks.push(rank);
    if (call >= 0) group.since = Math.max(group.since, calls.enter.get(call));
  }
  return [...groups.values()].sort((a, b) => STATES.indexOf(a.state) - STATES.indexOf(b.state));
}
