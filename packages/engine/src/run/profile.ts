import type { Run } from "@rankscope/core";
import { type Profile, ProfileBuilder, type ProfileTable, SCOPE } from "@rankscope/core";
import { EXTENTS, ProfileTableBuilder, selectedWindow } from "@rankscope/core/internal";
import { profileCollector } from "../collectors/profile.js";

/** A window in time is known only after a pass over the events. */
export function isUntimed({ selection: { from, to, steps } }: Run): boolean {
  return from === undefined && to === undefined && !steps;
}

export async function collectProfile(run: Run, collect: Run["collect"]): Promise<Profile> {
  const { locations, counters } = run.definitions;
  const window = await selectedWindow(run);
  const byLocation = (byRank: Float64Array): Float64Array => Float64Array.from(locations, ({ rank }) => byRank[rank]);
  const { tables } = await collect(
    profileCollector,
    window && { from: byLocation(window.from), to: byLocation(window.to) },
  );
  const { totals, counts } = tables;
  // The extents refuse a trace that has no events.
  const [scope] = await Promise.all([run.get(SCOPE), run.get(EXTENTS)]);
  const builder = new ProfileBuilder(run.callTree, counters.length);
  const exclusive = new Float64Array(1 + counters.length);
  for (const [location, { rank }] of locations.entries()) {
    for (let row = totals.first[location]; row < totals.end[location] && scope.ranks[rank] === 1; row++) {
      const callPath = totals.callPath.get(row);
      if (scope.callPaths?.[callPath] === 0) continue;
      exclusive[0] = totals.ticks.get(row) / run.ticksPerSecond;
      const firstCount = counts.first[location] + (row - totals.first[location]) * counters.length;
      for (let counter = 0; counter < counters.length; counter++) {
        exclusive[1 + counter] = counts.value.get(firstCount + counter);
      }
      builder.add(callPath, totals.calls.get(row), exclusive);
    }
    builder.endLocation();
  }
  totals.release();
  counts.release();
  return builder.finish();
}

function keepLocations(table: ProfileTable, isKept: (location: number) => boolean): ProfileTable {
  const builder = new ProfileTableBuilder(table.counters.length);
  const quantities = [table.seconds, ...table.counters];
  for (let location = 0; location + 1 < table.first.length; location++) {
    for (let row = table.first[location]; row < table.first[location + 1] && isKept(location); row++) {
      const copy = builder.addRow(table.id[row]);
      builder.addCalls(copy, table.calls[row]);
      for (const [quantity, values] of quantities.entries()) {
        if (values) builder.addValue(copy, quantity, values.inclusive[row], values.exclusive[row]);
      }
    }
    builder.endLocation();
  }
  return builder.finish(table.seconds !== null);
}

/** The selected part of a profile that was read from a file. */
export async function narrowProfile(run: Run, profile: Profile): Promise<Profile> {
  const scope = await run.get(SCOPE);
  if (scope.isWhole) return profile;
  const isKept = (location: number): boolean => scope.ranks[run.definitions.locations[location].rank] === 1;
  const callPaths = keepLocations(profile.callPaths, isKept);
  if (!scope.callPaths) return { callPaths, regions: keepLocations(profile.regions, isKept) };

  const { first, id, calls, seconds, counters } = callPaths;
  const builder = new ProfileBuilder(run.callTree, counters.length);
  for (let location = 0; location + 1 < first.length; location++) {
    for (let row = first[location]; row < first[location + 1]; row++) {
      if (scope.callPaths[id[row]] === 0) continue;
      builder.add(id[row], calls[row], [
        seconds?.exclusive[row] ?? 0,
        ...counters.map((values) => values.exclusive[row]),
      ]);
    }
    builder.endLocation();
  }
  return builder.finish(seconds !== null);
}
