import {
  COMMUNICATION,
  type Communication,
  EXTENTS,
  median,
  PROFILE,
  type Run,
  regionNameAt,
  SEGMENTS,
  type Steps,
} from "@rankscope/core";
import { sample } from "../statistics.js";
import { findCallLoop } from "./call-loop.js";
import { findNumberedLoop } from "./numbered-loop.js";
import { enteredBoundaries, markedBoundaries } from "./region-boundaries.js";
import { findRegionLoop } from "./region-loop.js";

/** In seconds. */
const LEAST_UNEVEN_STEP = 100e-6;

/**
 * A short trace may be mostly start-up, so a loop of many steps needs only a small share of it. Without MPI calls to
 * back it up, any function that is called often would pass for one.
 */
function leastShare(count: number, hasCalls: boolean): number {
  return count < 5 || !hasCalls ? 0.25 : count < 10 ? 0.05 : 0.01;
}

/** The median length of the steps after the first. */
function usualTicks(times: Float64Array): number {
  return median(sample(times.length - 2, 100, (step) => times[step + 2] - times[step + 1]));
}

/** Null for a loop that is a trifle, or in which one step has most of the time, as in a command interpreter's. */
function ifMainLoop(run: Run, steps: Steps | null, { init, finalize, calls, start, end }: Communication): Steps | null {
  const rank = steps?.boundaries.findIndex((times) => times !== null) ?? -1;
  const times = steps?.boundaries[rank];
  if (!steps || !times) return null;
  const { count } = steps;
  const from = init[rank] < 0 ? start : calls.leave.get(init[rank]);
  const to = finalize[rank] < 0 ? end : calls.enter.get(finalize[rank]);
  let longest = 0;
  for (let step = 1; step < count; step++) longest = Math.max(longest, times[step + 1] - times[step]);
  // A few calls of very unlike length are no loop either.
  const isEven = longest <= (count < 8 ? 5 * usualTicks(times) : 0.9 * (times[count] - times[1]));
  const ticks = times[count] - times[0];
  // Nor are the calls of a few exchanges, each of which would pass for a step of some microseconds.
  const isExchange =
    usualTicks(times) < LEAST_UNEVEN_STEP * run.ticksPerSecond && usualTicks(times) * count < ticks / 20;
  const hasCalls = run.definitions.regions.some(({ paradigm }) => paradigm === "mpi");
  return isEven && !isExchange && ticks > 0 && ticks >= leastShare(count, hasCalls) * (to - from) ? steps : null;
}

/** Most "steps" are tiny where a region is called several times in a row within each real step. */
function isBursty({ boundaries, count }: Steps): boolean {
  const times = boundaries.find((known) => known !== null) as Float64Array;
  return usualTicks(times) * count < (times[count] - times[0]) / 4;
}

/** Ranks that enter the loop early wait in its first step for one that is still starting up. That wait is start-up. */
function startTogether(steps: Steps): Steps {
  const known = steps.boundaries.filter((times) => times !== null);
  const latest = known.reduce((time, times) => Math.max(time, times[0]), Number.NEGATIVE_INFINITY);
  const usual = usualTicks(known[0]);
  for (const times of known) if (latest - times[0] > usual && latest < times[1]) times[0] = latest;
  return steps;
}

/** Finds the main loop from numbered steps, from the regions' call counts, or else from the MPI calls that repeat. */
export async function findSteps(run: Run): Promise<Steps | null> {
  if (!run.trace) return null;
  const [profile, communication, segments] = await Promise.all([
    run.get(PROFILE),
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
  ]);
  const numbered = await findNumberedLoop(run);
  if (numbered) return numbered;
  const { calls } = communication;
  const loop = findRegionLoop(run, profile);
  const ofRegions = (boundaries: Steps["boundaries"] | undefined): Steps | null => {
    const steps = loop && boundaries && { name: regionNameAt(run, loop.head), count: loop.count, boundaries };
    const main = ifMainLoop(run, steps ?? null, communication);
    return main && startTogether(main);
  };

  const marked = loop ? markedBoundaries({ run, profile, calls, segments }, loop) : undefined;
  const byMarkers = ofRegions(marked);
  if (byMarkers && !loop?.isOutweighed && !isBursty(byMarkers)) return byMarkers;
  const byCalls = ifMainLoop(run, findCallLoop(run, calls, await run.get(EXTENTS)), communication);
  if (!loop || marked) return byCalls && byCalls.count !== byMarkers?.count ? byCalls : byMarkers;
  if (byCalls && (loop.isOutweighed || byCalls.count === loop.count)) return byCalls;
  const byEntries = ofRegions(await enteredBoundaries(run, loop));
  return byEntries && !isBursty(byEntries) ? byEntries : (byCalls ?? byEntries);
}
