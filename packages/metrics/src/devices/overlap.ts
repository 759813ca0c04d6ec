import { firstLocations, type Run, SCOPE } from "@rankscope/core";
import { firstEndingAfter } from "../gaps.js";
import { collectInstances, type RegionInstances } from "../instances.js";
import { classifyCallPaths, TimeClass } from "../time-classes.js";
import { deviceWaitOf, isCopyOnStream } from "./calls.js";

/** What the devices did while the host waited at one call path. Times are in seconds. */
export interface Meanwhile {
  /** By region. Kernels on different streams may overlap. */
  readonly kernels: Map<number, number>;
  /** While at least one kernel ran. A copy is no kernel. */
  busy: number;
}

/** What tools draw on a stream although it is no work: annotations around kernels, and the stream's own waiting. */
const NO_WORK = /^(COMPUTE IDLE|(Stream|Context|Event) Sync|Stream Wait Event)$/;

/** The regions that are work where a stream runs them: kernels and copies. */
export function workRegions({ definitions: { regions } }: Run): number[] {
  return [...regions.keys()].filter(
    (id) =>
      regions[id].paradigm !== "measurement" && !NO_WORK.test(regions[id].name) && !deviceWaitOf(regions[id].name),
  );
}

export interface Overlaps {
  /** By the call path of the wait. */
  readonly byCallPath: Map<number, Meanwhile>;
  /** By a stream's region: the seconds for which at least one thread waited while it ran. */
  readonly awaited: Map<number, number>;
}

interface Interval {
  readonly start: number;
  readonly end: number;
}

/** The parts of intervals that no earlier one covers. */
function withoutOverlaps<T extends Interval>(intervals: T[]): T[] {
  let reached = Number.NEGATIVE_INFINITY;
  return intervals
    .sort((a, b) => a.start - b.start)
    .flatMap((interval) => {
      const start = Math.max(reached, interval.start);
      reached = Math.max(reached, interval.end);
      return start < interval.end ? { ...interval, start } : [];
    });
}

/** What some streams run during an interval, cut to it. */
function workDuring(
  run: Run,
  work: RegionInstances,
  streams: readonly number[],
  { start, end }: Interval,
): (Interval & { region: number })[] {
  const pieces = [];
  for (const stream of streams) {
    for (let at = firstEndingAfter(work, stream, start); at < work.end[stream] && work.enter.get(at) < end; at++) {
      pieces.push({
        start: Math.max(start, work.enter.get(at)),
        end: Math.min(end, work.leave.get(at)),
        region: run.callTree.region[work.callPath.get(at)],
      });
    }
  }
  return pieces;
}

/** A wait is laid against every stream of its rank, as traces do not say which it is for. */
export async function overlapWaits(run: Run): Promise<Overlaps> {
  const { regions, ranks } = run.definitions;
  const [waits, work, scope] = await Promise.all([
    collectInstances(
      run,
      [...regions.keys()].filter((id) => deviceWaitOf(regions[id].name)),
    ),
    collectInstances(run, workRegions(run), "device"),
    run.get(SCOPE),
  ]);
  const { timeClass } = classifyCallPaths(run);
  const isCopy = regions.map(({ name }) => isCopyOnStream(name));
  const first = firstLocations(run.definitions);
  const overlaps: Overlaps = { byCallPath: new Map(), awaited: new Map() };
  for (let rank = 0; rank < ranks; rank++) {
    const locations = Array.from({ length: first[rank + 1] - first[rank] }, (_, k) => first[rank] + k);
    const streams = locations.filter((stream) => work.end[stream] > work.first[stream]);
    const ofRank = locations
      .flatMap((location) =>
        Array.from({ length: waits.end[location] - waits.first[location] }, (_, k) => waits.first[location] + k),
      )
      .map((row) => ({ node: waits.callPath.get(row), start: waits.enter.get(row), end: waits.leave.get(row) }))
      .filter(({ node }) => timeClass[node] === TimeClass.deviceWait);
    const seconds = (node: number, { start, end }: Interval): number =>
      Math.max(0, scope.clip(rank, node, start, end)) / run.ticksPerSecond;
    const addUp = (totals: Map<number, number>, node: number, pieces: (Interval & { region: number })[]): void => {
      for (const piece of pieces) totals.set(piece.region, (totals.get(piece.region) ?? 0) + seconds(node, piece));
    };

    for (const wait of ofRank) {
      const meanwhile = overlaps.byCallPath.get(wait.node) ?? { kernels: new Map<number, number>(), busy: 0 };
      overlaps.byCallPath.set(wait.node, meanwhile);
      const kernels = workDuring(run, work, streams, wait).filter(({ region }) => !isCopy[region]);
      addUp(meanwhile.kernels, wait.node, kernels);
      for (const piece of withoutOverlaps(kernels)) meanwhile.busy += seconds(wait.node, piece);
    }
    for (const wait of withoutOverlaps(ofRank))
      addUp(overlaps.awaited, wait.node, workDuring(run, work, streams, wait));
  }
  waits.release();
  work.release();
  return overlaps;
}
