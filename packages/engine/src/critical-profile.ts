import { COMMUNICATION, CRITICAL_PATH, type Run, SCOPE } from "@rankscope/core";
import { SEGMENTS } from "@rankscope/core/internal";
import { Gaps } from "./gaps.js";
import { PairTable } from "./pair-table.js";

/** The selected ticks of the critical path, by call path and rank. */
export async function criticalPathProfile(run: Run): Promise<PairTable> {
  const [communication, segments, path, scope] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
    run.get(CRITICAL_PATH),
    run.get(SCOPE),
  ]);
  const { calls, rankOf } = communication;
  const gaps = new Gaps(run.callTree, communication, segments);
  const profile = new PairTable(1);
  let rank = 0;
  const add = (callPath: number, ticks: number): void => {
    if (scope.callPaths?.[callPath] === 0) return;
    const at = profile.at(callPath, rank);
    profile.sums[at] += ticks;
  };
  const addCall = (call: number, ticks: number): void => add(calls.callPath.get(call), ticks);
  for (let stretch = 0; stretch < path.length; stretch++) {
    const location = path.location[stretch];
    rank = rankOf[location];
    const from = Math.max(path.start[stretch], scope.window?.from[rank] ?? Number.NEGATIVE_INFINITY);
    const to = Math.min(path.end[stretch], scope.window?.to[rank] ?? Number.POSITIVE_INFINITY);
    if (scope.ranks[rank] === 1 && to > from) gaps.between(location, from, to, add, addCall);
  }
  return profile;
}
