import { COMMUNICATION, PROFILE, type Run, SCOPE, STEPS } from "@rankscope/core";
import { EXTENTS, firstLocations, steadyPart } from "@rankscope/core/internal";
import { Accounts, outsideMpiPaths, secondsOn } from "../replay/accounts.js";
import { replayedTicks, type Span } from "../replay/span.js";
import type { Timeline } from "../replay/timeline.js";

/** The ticks of the part of a run that is asked about, in a timeline or, without one, as recorded. */
export type Measure = (timeline?: Timeline) => number;

/** The real job has more of the steps. A step begins when its last rank begins it. */
async function productionMeasure(run: Run, span: Span): Promise<Measure> {
  const weight = (await steadyPart(run))?.weight ?? 1;
  const loop = await run.get(STEPS);
  const [first, last] = run.selection.steps ?? [1, loop?.count ?? 0];
  const firstLocation = firstLocations(run.definitions);
  return (timeline) => {
    const latest = (step: number): number =>
      (loop?.boundaries ?? []).reduce((time, times, rank) => {
        const own = times && (timeline ? timeline.at(firstLocation[rank], times[step]) : times[step]);
        return Math.max(time, own ?? time);
      }, Number.NEGATIVE_INFINITY);
    const whole = timeline ? replayedTicks(span, timeline) : span.ticks;
    return whole - (latest(loop?.count ?? 0) - latest(0)) + weight * (latest(last) - latest(first - 1));
  };
}

/** A selection lasts as long as its slowest rank is in it. `changed` marks the call paths of a what-if. */
async function selectionMeasure(run: Run, span: Span, changed: Uint8Array): Promise<Measure> {
  const [communication, extents, scope] = await Promise.all([run.get(COMMUNICATION), run.get(EXTENTS), run.get(SCOPE)]);
  const { callPaths } = scope;
  const profile = callPaths && (await run.get(PROFILE));
  const outsideMpi = outsideMpiPaths(run);
  const holdsChange = !callPaths || changed.some((flag, path) => flag === 1 && callPaths[path] === 1);
  const firstLocation = firstLocations(run.definitions);
  return (timeline) => {
    const accounts = new Accounts(communication, timeline, scope, run.callTree.length);
    let longest = 0;
    for (const location of firstLocation.subarray(0, -1)) {
      accounts.read(location, extents.locations[location].start, span.isWholeRun || callPaths !== null);
      const outside = profile
        ? secondsOn(profile.callPaths, location, outsideMpi) * run.ticksPerSecond
        : accounts.recordedOutside;
      const change = holdsChange ? accounts.replayedOutside - accounts.recordedOutside : 0;
      longest = Math.max(longest, Math.max(0, outside + change) + accounts.total(accounts.replayed));
    }
    return longest;
  };
}

/** Undefined when the span itself is asked about, which needs no timeline. */
export async function measureOf(run: Run, span: Span, changed: Uint8Array): Promise<Measure | undefined> {
  if (run.settings.productionSteps !== undefined) return productionMeasure(run, span);
  return (await run.get(SCOPE)).isWhole ? undefined : selectionMeasure(run, span, changed);
}
