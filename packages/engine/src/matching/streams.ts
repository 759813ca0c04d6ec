import { CallKind, type Communication } from "@rankscope/core";

/** A stream has waited for its first work since its rank began, so a replay may start that work sooner. */
export function openStreams({ calls, rankOf, locationStart }: Communication, firstLocation: Int32Array): void {
  for (const [location, first] of calls.first.entries()) {
    if (first === calls.end[location] || calls.kind.get(first) !== CallKind.StreamPause) continue;
    const rankStart = locationStart[firstLocation[rankOf[location]]];
    if (rankStart < locationStart[location]) locationStart[location] = rankStart;
    calls.enter.set(first, locationStart[location]);
  }
}
