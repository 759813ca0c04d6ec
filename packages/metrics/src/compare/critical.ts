import { COMMUNICATION, CRITICAL_PATH, type Run, SCOPE } from "@rankscope/core";
import { SEGMENTS } from "@rankscope/core/internal";
import { firstEndingAfter, Gaps } from "../gaps.js";

/** The selected seconds of the critical path, by call path. Null where it would not add up to what is selected. */
export async function criticalProfile(run: Run): Promise<Float64Array | null> {
  const { ranks, within } = run.selection;
  if (!run.trace || !run.has(CRITICAL_PATH) || ranks || within !== undefined) return null;
  const [path, { calls, rankOf }, segments, scope] = await Promise.all([
    run.get(CRITICAL_PATH),
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
    run.get(SCOPE),
  ]);
  const ticks = new Float64Array(run.callTree.length);
  const gaps = new Gaps(run.callTree, calls, segments);
  let share = 0;
  const addShare = (callPath: number, spent: number): void => {
    ticks[callPath] += spent * share;
  };
  for (let stretch = 0; stretch < path.length; stretch++) {
    const [location, start, end] = [path.location[stretch], path.start[stretch], path.end[stretch]];
    const selected = (from: number, to: number): number =>
      Math.max(0, scope.clip(rankOf[location], 0, Math.max(from, start), Math.min(to, end)));
    for (let call = firstEndingAfter(calls, location, start); call < calls.end[location]; call++) {
      const [enter, leave] = [calls.enter.get(call), calls.leave.get(call)];
      const gapStart = call > calls.first[location] ? calls.leave.get(call - 1) : start;
      share = selected(gapStart, enter) / (enter - gapStart);
      if (share > 0) gaps.before(location, call, addShare);
      ticks[calls.callPath.get(call)] += selected(enter, leave);
      if (leave >= end) break;
    }
  }
  return path.length > 0 ? ticks.map((total) => total / run.ticksPerSecond) : null;
}
