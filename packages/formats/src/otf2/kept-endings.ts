// A written archive is whole and well nested, for other tools' sake. How the original's events ended is kept beside
// them, as a property of each rank: for each of its locations, the regions left open or the mark of a damaged file.
import { type Run, SCOPE } from "@rankscope/core";
import { EXTENTS, firstLocations } from "@rankscope/core/internal";
import type { IdTables } from "./resolve.js";
import type { System } from "./system.js";

export const ENDINGS = "unfinished regions";
const INCOMPLETE = "incomplete";

export interface KeptEnding {
  /** The regions that were closed only when the archive was written. */
  readonly leftOpen?: readonly number[];
  readonly wasIncomplete?: boolean;
}

/** The property's value for each rank, as in "0 12 7;;incomplete". */
export async function endingsProperty(run: Run): Promise<(string | undefined)[]> {
  const [{ locations }, { window, callPaths }] = await Promise.all([run.get(EXTENTS), run.get(SCOPE)]);
  const first = firstLocations(run.definitions);
  return Array.from({ length: run.definitions.ranks }, (_, rank) => {
    const endings = locations.slice(first[rank], first[rank + 1]).map(({ damage, unfinished, end }) => {
      const isPastWindow = window && end + 1 >= window.to[rank];
      return isPastWindow ? "" : damage ? INCOMPLETE : callPaths ? "" : unfinished.join(" ");
    });
    return endings.some(Boolean) ? endings.join(";") : undefined;
  });
}

/** By location. Empty if the archive has no such property. */
export function keptEndings(system: System, { regions }: IdTables): KeptEnding[] {
  const values = system.rankProperties?.[ENDINGS];
  if (!values) return [];
  const first = firstLocations(system);
  const lists = values.map((value) => value?.split(";"));
  return system.locations.map(({ rank }, location) => {
    const ending = lists[rank]?.[location - first[rank]];
    if (ending === INCOMPLETE) return { wasIncomplete: true };
    return { leftOpen: ending?.match(/\d+/g)?.flatMap((id) => regions.get(Number(id)) ?? []) };
  });
}
