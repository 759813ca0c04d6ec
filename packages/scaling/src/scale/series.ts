import type { Warning } from "@rankscope/core";
import type { Place, Point } from "../fit/terms.js";

/** Why a call path holds up more than its own ranks. */
export type Structure = "chain" | "pipeline" | "imbalance";

/** A call path's contribution to the run time. */
export interface PartModel {
  readonly callPath: readonly string[];
  readonly kind: "computation" | "communication";
  readonly formula: string;
  readonly structure: Structure | null;
  at(place: Place): number;
  /** Undefined where no run was made. */
  measuredAt?(place: Place): number | undefined;
  /** How much of that an average rank spends waiting for others to do it. */
  waitingAt(place: Place): number;
}

/** Run time against ranks and size. */
export interface Model {
  readonly formula: string;
  /** As for a `Curve`. */
  readonly error: number;
  readonly parts?: readonly PartModel[];
  at(place: Place): number;
  spread(place: Place): number;
}

/** A run's time. */
export interface Measured extends Point {
  /** What the job takes besides, to start and end MPI. */
  readonly startUp?: number;
}

/** The run times of one program, and the way to model them. */
export interface Series<P extends Point = Point> {
  readonly name: string;
  /** Distinct places, by ranks and then size. */
  readonly points: readonly P[];
  readonly hasSizes: boolean;
  /** The place whose repeats differ most, with their range over their median. */
  readonly scatter?: Point;
  /** The slowdown in a doubling, in e-folds, that no measured point can give warning of. */
  readonly surprise: number;
  /** Models some of the points. */
  fit(points: readonly P[]): Model;
}

/** What the runs or tables hold. */
export interface Inputs<P extends Point = Point> {
  readonly series: readonly Series<P>[];
  readonly warnings: readonly Warning[];
  /** Names the runs that were not used, and why. */
  readonly leftOut?: Warning;
  /** Goes after the verdict. */
  readonly remark?: string;
}

/** Keeps the repeat with the median time at each place, since a disturbed run is only ever slower. */
export function mergeRepeats<P extends Point>(repeats: readonly P[]): { points: P[]; scatter?: Point } {
  const places = new Map<string, P[]>();
  for (const point of repeats.toSorted((a, b) => a.ranks - b.ranks || a.size - b.size || a.value - b.value)) {
    const key = `${point.ranks} ${point.size}`;
    if (!places.get(key)?.push(point)) places.set(key, [point]);
  }
  let scatter: Point | undefined;
  const points = [...places.values()].map((group) => {
    const middle = group[(group.length - 1) >> 1];
    const value = (middle.value + group[group.length >> 1].value) / 2;
    // The quartiles, so that one outlier among many repeats does not count.
    const edge = group.length >> 2;
    const range = (group[group.length - 1 - edge].value - group[edge].value) / (value || 1);
    if (range > (scatter?.value ?? 0)) scatter = { ranks: middle.ranks, size: middle.size, value: range };
    return { ...middle, value };
  });
  return { points, scatter };
}
