import { COMMUNICATION, ROOT, type Run, SCOPE, type Steps } from "@rankscope/core";
import { firstLocations, firstWhere, isMpiCall, sum } from "@rankscope/core/internal";
import { collectInstances } from "../instances.js";
import { classifyCallPaths, TIME_CLASSES, TimeClass } from "../time-classes.js";
import type { Phase } from "./phase.js";
import { splitInstance } from "./profiled.js";

/** One location's instances of a phase, in ticks. */
interface Intervals {
  readonly location: number;
  readonly count: number;
  start(instance: number): number;
  end(instance: number): number;
  callPath(instance: number): number;
}

/** Adds up the selected part of each instance, and the MPI calls inside it. */
async function measurePhase(run: Run, name: string, all: readonly Intervals[]): Promise<Phase> {
  const [{ calls, rankOf, start: origin }, scope] = await Promise.all([run.get(COMMUNICATION), run.get(SCOPE)]);
  const { timeClass } = classifyCallPaths(run);
  const length = all.reduce((most, { count }) => Math.max(most, count), 0);
  const [ranks, ticks, longest, inMpi] = Array.from({ length: 4 }, () => new Float64Array(length));
  const starts = new Float64Array(length).fill(Number.POSITIVE_INFINITY);
  const classes = new Float64Array(TIME_CLASSES.length);
  for (const intervals of all) {
    const { location, count } = intervals;
    const rank = rankOf[location];
    const stop = calls.end[location];
    let call =
      count > 0 ? firstWhere(calls.first[location], stop, (row) => calls.leave.get(row) > intervals.start(0)) : stop;
    for (let instance = 0; instance < count; instance++) {
      const [start, end, node] = [intervals.start(instance), intervals.end(instance), intervals.callPath(instance)];
      const selected = scope.clip(rank, node, start, end);
      if (selected === 0 && !scope.holds(rank, node, start)) continue;
      ranks[instance]++;
      ticks[instance] += selected;
      longest[instance] = Math.max(longest[instance], selected);
      starts[instance] = Math.min(starts[instance], start - origin);
      for (; call < stop && calls.enter.get(call) < end; call++) {
        const leave = calls.leave.get(call);
        if (isMpiCall(calls.kind.get(call)) && leave > start) {
          const callPath = calls.callPath.get(call);
          const spent = scope.clip(rank, callPath, Math.max(start, calls.enter.get(call)), Math.min(end, leave));
          inMpi[instance] += spent;
          classes[timeClass[callPath]] += spent;
        }
        if (leave > end) break;
      }
    }
  }
  classes[TimeClass.computation] = sum(ticks) - sum(inMpi);
  const kept = Float64Array.from(ranks.keys()).filter((instance) => ranks[instance] > 0);
  const inSeconds = (values: Float64Array): Float64Array =>
    kept.map((instance) => values[instance] / run.ticksPerSecond);
  return {
    name,
    instances: kept.map((instance) => instance + 1),
    count: kept.length,
    ranks: kept.map((instance) => ranks[instance]),
    seconds: inSeconds(ticks),
    maxSeconds: inSeconds(longest),
    mpiSeconds: inSeconds(inMpi),
    startSeconds: inSeconds(starts),
    classes: classes.map((total) => total / run.ticksPerSecond),
  };
}

export async function phaseOfSteps(run: Run, { name, count, boundaries }: Steps): Promise<Phase> {
  const first = firstLocations(run.definitions);
  const all = boundaries.flatMap((times, rank): Intervals[] =>
    times
      ? [
          {
            location: first[rank],
            count,
            start: (step) => times[step],
            end: (step) => times[step + 1],
            callPath: () => ROOT,
          },
        ]
      : [],
  );
  const phase = await measurePhase(run, name, all);
  return { ...phase, view: (from, to) => run.narrow({ steps: [phase.instances[from], phase.instances[to]] }) };
}

/** The k-th call of the regions on each rank is one instance. A rank's first thread that calls them stands for it. */
export async function phaseOfRegions(run: Run, regions: readonly number[]): Promise<Phase> {
  const { locations } = run.definitions;
  const names = regions.map((region) => run.definitions.regions[region].name);
  const { phase: stem } = splitInstance(names[0]);
  const isNumbered = names.length > 1 && names.every((other) => splitInstance(other).phase === stem);
  const name = isNumbered ? stem : names[0];
  const instances = await collectInstances(await run.corrected(), regions);
  const all: Intervals[] = [];
  for (const [location, { rank }] of locations.entries()) {
    const first = instances.first[location];
    const count = instances.end[location] - first;
    if (count === 0 || locations[all.at(-1)?.location ?? -1]?.rank === rank) continue;
    all.push({
      location,
      count,
      start: (instance) => instances.enter.get(first + instance),
      end: (instance) => instances.leave.get(first + instance),
      callPath: (instance) => instances.callPath.get(first + instance),
    });
  }
  const phase = await measurePhase(run, name, all);
  instances.release();
  const starts = phase.startSeconds ?? [];
  return {
    ...phase,
    view: (from, to) =>
      run.narrow({ ...(!isNumbered && { within: name }), from: starts[from], to: starts[to + 1] ?? run.selection.to }),
  };
}
