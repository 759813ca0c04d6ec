import type { Run, Steps } from "@rankscope/core";
import { firstLocations } from "@rankscope/core/internal";
import { collectInstances } from "../instances.js";

/** "ProfilerStep#551" or "time step 7". A function's name, such as step_2, is a stage and has no such separator. */
const NUMBERED_STEP = /^(.{0,80}(?:step|iter|iteration|epoch|cycle))(?: ?[#=:[] ?| )\d+\]?$/i;

/** The steps of a program that gives each one a region of its own, as PyTorch's profiler does. */
export async function findNumberedLoop(run: Run): Promise<Steps | null> {
  const byName = new Map<string, number[]>();
  for (const [region, { name }] of run.definitions.regions.entries()) {
    const stem = NUMBERED_STEP.exec(name)?.[1];
    if (stem) byName.get(stem)?.push(region) ?? byName.set(stem, [region]);
  }
  const [name, regions] = [...byName].reduce((most, next) => (next[1].length > most[1].length ? next : most), ["", []]);
  const count = regions.length;
  if (count < 2) return null;

  const instances = await collectInstances(await run.corrected(), regions);
  const boundaries = Array.from(firstLocations(run.definitions).subarray(0, -1), (location) => {
    const first = instances.first[location];
    if (instances.end[location] - first !== count) return null;
    return Float64Array.from({ length: count + 1 }, (_, step) =>
      step < count ? instances.enter.get(first + step) : instances.leave.get(first + step - 1),
    );
  });
  instances.release();
  return boundaries.some((times) => times !== null) ? { name, count, boundaries } : null;
}
