import { InputError, type Run } from "@rankscope/core";
import type { Extent, Extents } from "@rankscope/core/internal";
import { damageWarnings } from "./damage.js";

/** Joins what a pass learnt about each location, and warns of the damage that it met. */
export function joinExtents(run: Run, locations: readonly Extent[]): Extents {
  const present = locations.filter(({ start }) => !Number.isNaN(start));
  if (present.length === 0) {
    const cause = locations.find(({ damage }) => damage)?.damage ?? `${run.path}: the trace has no events`;
    throw new InputError(`${cause}. Copy the whole result folder, or record the run again.`);
  }
  for (const warning of damageWarnings(locations, run.definitions, run.ticksPerSecond)) run.warn(warning);
  return {
    start: present.reduce((time, { start }) => Math.min(time, start), Number.POSITIVE_INFINITY),
    end: present.reduce((time, { end }) => Math.max(time, end), Number.NEGATIVE_INFINITY),
    events: locations.reduce((count, { records }) => count + records, 0),
    locations,
  };
}
