import { COMMUNICATION, type Run, SCOPE } from "@rankscope/core";
import { productionViews } from "@rankscope/core/internal";
import { workSpan } from "../timeline.js";
import { AMOUNTS, type Parts, secondsOf } from "./parts.js";
import { partsOfProfile } from "./profiled.js";
import { partsOfTrace } from "./traced.js";

/** Whether a run's critical path can be followed. Some ranks or call paths alone do not have one. */
export function hasStructure(run: Run): boolean {
  return !!run.trace && !run.selection.ranks && run.selection.within === undefined;
}

/** The time before MPI_Init has ended and after MPI_Finalize has begun. A part of a run has none. */
export async function startUpSeconds(run: Run, byStructure: boolean): Promise<number> {
  if (!(await run.get(SCOPE)).isWhole) return 0;
  if (!byStructure)
    return Math.max(0, secondsOf(await partsOfProfile(run, true)) - secondsOf(await partsOfProfile(run, false)));
  const communication = await run.get(COMMUNICATION);
  const [from, to] = workSpan(communication);
  return Math.max(0, communication.end - communication.start - (to - from)) / run.ticksPerSecond;
}

/** The parts of a run, with its steady steps weighted for the real job if that has more of them. */
export async function partsOf(run: Run, byStructure: boolean, isWhole: boolean, ranksPerNode: number): Promise<Parts> {
  const measure = byStructure ? partsOfTrace : partsOfProfile;
  const [, steady] = await productionViews(run);
  const parts = await measure(run, isWhole, ranksPerNode);
  for (const [key, repeated] of steady ? await measure(steady.run, isWhole, ranksPerNode) : []) {
    const part = parts.get(key);
    if (part) for (const name of AMOUNTS) part[name] = Math.max(0, part[name] + steady.weight * repeated[name]);
  }
  return parts;
}
