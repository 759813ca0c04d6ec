// A written archive is well nested, for other tools' sake. Which regions a killed run had left open is kept beside
// the events: as a property of each rank, with a list of region ids for each of its locations.
import { EXTENTS, firstLocations, type Run, SCOPE } from "@rankscope/core";
import type { IdTables } from "./resolve.js";
import type { System } from "./system.js";

export const LEFT_OPEN = "unfinished regions";

/** The property's value for each rank, as in "0 12 7;;3". */
export async function leftOpenProperty(run: Run): Promise<(string | undefined)[]> {
  const [{ locations }, { window, callPaths }] = await Promise.all([run.get(EXTENTS), run.get(SCOPE)]);
  if (window || callPaths) return [];
  const first = firstLocations(run.definitions);
  return Array.from({ length: run.definitions.ranks }, (_, rank) => {
    const lists = locations
      .slice(first[rank], first[rank + 1])
      .map(({ damage, unfinished }) => (damage ? "" : unfinished.join(" ")));
    return lists.some(Boolean) ? lists.join(";") : undefined;
  });
}

/** By location: the regions that were closed only when the archive was written. */
export function leftOpenRegions(system: System, { regions }: IdTables): (number[] | undefined)[] {
  const values = system.rankProperties?.[LEFT_OPEN];
  if (!values) return [];
  const first = firstLocations(system);
  const lists = values.map((value) => value?.split(";"));
  return system.locations.map(({ rank }, location) =>
    lists[rank]?.[location - first[rank]]?.match(/\d+/g)?.flatMap((id) => regions.get(Number(id)) ?? []),
  );
}
