import { CallKind } from "@rankscope/core";
import type { TimeBase } from "./time-base.js";
import { lowerBound } from "./walk.js";

/**
 * The seconds to add to a time in `first` to be at the same point of the program in `second`. In a replay that is the
 * same MPI call. In another run it is the same step, or else the call that lies as far through the rank's calls.
 */
export async function alignment(first: TimeBase, second: TimeBase, rank: number, time: number): Promise<number> {
  const [start, otherStart] = [first, second].map((timeline) => timeline.workingRange().from);
  if (time <= start) return time > 0 ? otherStart - start : 0;
  const shared = Math.min(rank, first.run.definitions.ranks - 1, second.run.definitions.ranks - 1);
  const ticks = first.toTicks(time);
  const [one, other] = [first, second].map((timeline) => {
    const { calls } = timeline.communication;
    const location = timeline.location(shared, 0);
    return { calls, row: calls.first[location], count: calls.end[location] - calls.first[location] };
  });

  if (one.count !== other.count) {
    const [steps, otherSteps] = await Promise.all([first.stepsOf(shared), second.stepsOf(shared)]);
    const step = steps?.findLastIndex((boundary) => boundary <= ticks) ?? -1;
    if (steps && otherSteps && step < otherSteps.length) {
      return step < 0 ? otherStart - start : second.toSeconds(otherSteps[step]) - first.toSeconds(steps[step]);
    }
  }
  const call = lowerBound(one.calls.enter, one.row, one.row + one.count, ticks) - 1;
  if (call < one.row || one.count < 2 || other.count < 2) return otherStart - start;
  const same = other.row + Math.round(((call - one.row) * (other.count - 1)) / (one.count - 1));
  // A call's length is what differs most, so the two agree where it begins.
  const edge = ticks < one.calls.leave.get(call) && one.calls.kind.get(call) !== CallKind.Init ? "enter" : "leave";
  return second.toSeconds(other.calls[edge].get(same)) - first.toSeconds(one.calls[edge].get(call));
}
