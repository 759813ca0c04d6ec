import { type Profile, ProfileBuilder, type Run, SCOPE } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { eachStay } from "./activity.js";
import { DEVICE_ACTIVITY } from "./keys.js";

/** The times of a part of a trace with streams, which need no further pass over its events. It counts no calls. */
export async function partProfile(part: Run): Promise<Profile> {
  const [activity, scope, extents] = await Promise.all([part.get(DEVICE_ACTIVITY), part.get(SCOPE), part.get(EXTENTS)]);
  const builder = new ProfileBuilder(part.callTree, 0);
  const ticks = new Float64Array(part.callTree.length);
  const visited: number[] = [];
  const add = (callPath: number, start: number, end: number): void => {
    if (end <= start || scope.callPaths?.[callPath] === 0) return;
    if (ticks[callPath] === 0) visited.push(callPath);
    ticks[callPath] += end - start;
  };
  const { work } = activity;
  for (const [location, { rank, kind }] of part.definitions.locations.entries()) {
    const { start, end } = extents.locations[location];
    const from = Math.max(start, scope.window?.from[rank] ?? start);
    const to = Math.min(end, scope.window?.to[rank] ?? end);
    if (scope.ranks[rank] === 1) {
      if (kind === "thread") eachStay(activity, location, from, to, add);
      for (let row = work.first[location]; row < work.end[location]; row++)
        add(work.callPath.get(row), Math.max(from, work.enter.get(row)), Math.min(to, work.leave.get(row)));
    }
    for (const callPath of visited.splice(0).sort((a, b) => a - b)) {
      builder.add(callPath, 0, [ticks[callPath] / part.ticksPerSecond]);
      ticks[callPath] = 0;
    }
    builder.endLocation();
  }
  return builder.finish();
}
