import {
  CallKind,
  type Communication,
  firstLocations,
  type Profile,
  ROOT,
  ROW_MASK,
  type Run,
  type Segments,
  type Steps,
} from "@rankscope/core";
import { Gaps } from "../gaps.js";
import { collectInstances } from "../instances.js";
import type { RegionLoop } from "./region-loop.js";

/** Below this share of a step, the computation after its last MPI call is not worth telling from the next step's. */
const NEGLIGIBLE_TAIL = 0.005;

export interface LoopData {
  readonly run: Run;
  readonly profile: Profile;
  readonly calls: Communication["calls"];
  readonly segments: Segments;
}

// These two loops see every step of every rank. On their own they are compiled sooner and better.

/** Notes every `stride`-th row from `first` to `last` that has the call path of `first`, and returns how many have it. */
function markRows(
  { callPath }: LoopData["calls"],
  first: number,
  last: number,
  stride: number,
  markers: Int32Array,
): number {
  const marker = callPath.get(first);
  let marked = 0;
  let skip = 0;
  for (let base = first & ~ROW_MASK; base <= last; base += ROW_MASK + 1) {
    const page = callPath.page(base);
    for (let at = Math.max(0, first - base), end = Math.min(last - base, ROW_MASK); at <= end; at++) {
      if (page[at] !== marker || skip-- > 0) continue;
      markers[marked++] = base + at;
      skip = stride - 1;
    }
  }
  return marked * stride - skip;
}

/** Sets each inner boundary to the end of the call before its marker. */
function copyLeaves({ leave }: LoopData["calls"], markers: Int32Array, times: Float64Array): void {
  for (let step = 1; step < markers.length; ) {
    const page = leave.page(markers[step] - 1);
    const end = (markers[step] - 1) | ROW_MASK;
    for (; step < markers.length && markers[step] - 1 <= end; step++)
      times[step] = page[(markers[step] - 1) & ROW_MASK];
  }
}

/**
 * Places a loop of regions in time without reading the events again. The step's first MPI call marks it, and the
 * boundary lies in the gap before that call. The gaps before the first step and after the last one show which call
 * paths belong to a step's head and which to its tail.
 */
class MarkedLoop {
  private readonly isInside: Uint8Array;
  private readonly markers: Int32Array;
  private readonly gaps: Gaps;

  constructor(
    private readonly data: LoopData,
    private readonly loop: RegionLoop,
  ) {
    const { parent, length } = data.run.callTree;
    this.isInside = new Uint8Array(length);
    for (const node of loop.body) this.isInside[node] = 1;
    for (let node = ROOT + 1; node < length; node++) this.isInside[node] ||= this.isInside[parent[node]];
    this.gaps = new Gaps(data.run.callTree, data.calls, data.segments);
    this.markers = new Int32Array(loop.count);
  }

  /** Null if the location has no such loop, and undefined if its calls do not mark the steps. */
  boundaries(location: number): Float64Array | null | undefined {
    const { calls } = this.data;
    const { count, head } = this.loop;
    if (this.entries(location, head) !== count) return null;
    let first = calls.first[location];
    let last = calls.end[location] - 1;
    while (first <= last && !this.isInside[calls.callPath.get(first)]) first++;
    while (first <= last && !this.isInside[calls.callPath.get(last)]) last--;
    if (first > last || !this.findMarkers(location, first, last)) return undefined;

    const [heads, tails] = [first, last + 1].map((call) => {
      const ticks = new Map<number, number>();
      this.gaps.before(location, call, (callPath, spent) => this.isInside[callPath] && ticks.set(callPath, spent));
      return ticks;
    });
    const total = (ticks: Map<number, number>): number => [...ticks.values()].reduce((a, b) => a + b, 0);
    const times = new Float64Array(count + 1);
    times[0] = calls.enter.get(first) - total(heads);
    times[count] = calls.leave.get(last) + total(tails);
    copyLeaves(calls, this.markers, times);
    if (total(tails) * count < NEGLIGIBLE_TAIL * (times[count] - times[0])) return times;

    for (let step = 1; step < count; step++) {
      this.gaps.before(location, this.markers[step], (callPath, spent) => {
        const tail = tails.get(callPath);
        if (tail) times[step] += (spent * tail) / (tail + (heads.get(callPath) ?? 0));
      });
    }
    return times;
  }

  private entries(location: number, callPath: number): number {
    const { first, id, calls } = this.data.profile.callPaths;
    for (let row = first[location]; row < first[location + 1]; row++) if (id[row] === callPath) return calls[row];
    return 0;
  }

  /** Fills in each step's first call, if the calls at its call path and at the loop's last one come at a steady rate. */
  private findMarkers(location: number, first: number, last: number): boolean {
    const { callPath, kind } = this.data.calls;
    const { markers } = this;
    const marker = callPath.get(first);
    const closer = callPath.get(last);
    const perStep = this.entries(location, marker) / markers.length;
    if (!Number.isInteger(perStep) || perStep === 0) return false;
    // An inner loop of varying length may add up to a multiple by chance; a call made once a step shows that up.
    const isChecked =
      perStep > 1 && this.entries(location, closer) === markers.length && kind.get(last) !== CallKind.Fork;
    if (markRows(this.data.calls, first, last, perStep, markers) !== perStep * markers.length) return false;
    for (let step = 1; isChecked && step < markers.length; step++) {
      let row = markers[step] - 1;
      while (callPath.get(row) !== closer) if (callPath.get(row--) === marker) return false;
    }
    return true;
  }
}

/** Undefined if the MPI calls of some rank do not mark the loop's steps. */
export function markedBoundaries(data: LoopData, loop: RegionLoop): Steps["boundaries"] | undefined {
  const marked = new MarkedLoop(data, loop);
  const boundaries: (Float64Array | null)[] = [];
  for (const location of firstLocations(data.run.definitions).subarray(0, -1)) {
    const times = marked.boundaries(location);
    if (times === undefined) return undefined;
    boundaries.push(times);
  }
  return boundaries;
}

/** The last resort, because it reads the events again: the times at which the loop's regions are entered. */
export async function enteredBoundaries(run: Run, { body, count }: RegionLoop): Promise<Steps["boundaries"]> {
  const instances = await collectInstances(
    await run.corrected(),
    body.map((node) => run.callTree.region[node]),
  );
  const inBody = new Set(body);
  const boundaries = Array.from(firstLocations(run.definitions).subarray(0, -1), (location) => {
    const entries: number[] = [];
    let opener = -1;
    let end = 0;
    for (let row = instances.first[location]; row < instances.end[location]; row++) {
      const callPath = instances.callPath.get(row);
      if (!inBody.has(callPath)) continue;
      if (opener < 0) opener = callPath;
      if (callPath === opener) entries.push(instances.enter.get(row));
      end = instances.leave.get(row);
    }
    if (entries.length === 0 || entries.length % count !== 0) return null;
    return Float64Array.from({ length: count + 1 }, (_, step) => entries[(step * entries.length) / count] ?? end);
  });
  instances.release();
  return boundaries;
}
