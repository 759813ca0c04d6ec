import { formatCount, InputError, plural } from "@rankscope/core";
import { formatSize } from "../fit/formula.js";
import type { Place, Point } from "../fit/terms.js";
import type { ScaleOptions } from "./options.js";
import type { Series } from "./series.js";

/** Which question a series' points can answer, and where it is asked. */
export interface Design<P extends Point = Point> {
  /** What to fit. Where the size follows from the ranks it is 1, so that the model is one of ranks alone. */
  readonly points: readonly P[];
  readonly targets: readonly Place[];
  readonly isWeak: boolean;
  /** The place that the model takes for a rank count, on the way to the last target. */
  placeAt(ranks: number): Place;
  /** The size that a place stands for, or null if the series has none. */
  sizeOf(place: Place): number | null;
  /** Set if the points cannot tell: which run to add. */
  readonly gap?: string;
}

/** Sizes that differ by less are the same, as when a cube's side is rounded. */
const SAME_SIZE = Math.log(1.1);
const ENOUGH_FOR_ONE_SIZE = 4;

const differ = (a: number, b: number): boolean => Math.abs(Math.log(a / b)) > SAME_SIZE;

/** The power law between the two points around `ranks`, or through the two nearest. */
export function alongRanks<P extends Place>(points: readonly P[], ranks: number, pick: (point: P) => number): number {
  const above = points.findIndex((point) => point.ranks >= ranks);
  const index = above < 0 ? points.length - 1 : Math.max(1, above);
  const [from, to] = [points[index - 1], points[index]];
  const share = Math.log(ranks / from.ranks) / Math.log(to.ranks / from.ranks);
  return pick(from) * (pick(to) / pick(from)) ** share;
}

function targetsOf(points: readonly Point[], { at, atSize }: ScaleOptions): { ranks: number; size?: number }[] {
  const largest = points[points.length - 1].ranks;
  const ranks = at ?? (atSize ? [largest] : [2, 4, 8].map((times) => times * largest));
  const count = Math.max(ranks.length, atSize?.length ?? 1);
  if (![ranks.length, atSize?.length ?? 1].every((length) => length === 1 || length === count)) {
    throw new InputError(`--at-size: give one size, or one for each of the ${ranks.length} rank counts of --at.`);
  }
  return Array.from({ length: count }, (_, index) => ({
    ranks: ranks[index] ?? ranks[0],
    size: atSize?.[index] ?? atSize?.[0],
  }));
}

export function designOf<P extends Point>({ points, hasSizes }: Series<P>, options: ScaleOptions): Design<P> {
  const asked = targetsOf(points, options);
  const last = points[points.length - 1];
  const [rankCounts, sizes] = [new Set(points.map((p) => p.ranks)), new Set(points.map((p) => p.size))];
  const isWeak = options.weak ?? false;
  if (options.atSize && !hasSizes) {
    throw new InputError("--at-size needs the size of each run: give --sizes, or a column named size in a table.");
  }
  const moreRanks =
    rankCounts.size === 1 && asked.some(({ ranks }) => ranks !== last.ranks)
      ? `there are times at ${plural(last.ranks, "rank")} only. Add runs at ${formatCount(2 * last.ranks)} and ${formatCount(4 * last.ranks)} ranks.`
      : undefined;

  const inRanksAlone = (used: readonly P[], sizeAt: (ranks: number) => number, grows: boolean): Design<P> => {
    const isOff = asked.some(({ ranks, size }) => size && differ(size, sizeAt(ranks)));
    const otherSize =
      `the runs cannot tell what the size does${grows ? ", because it grows in step with the ranks" : ""}. ` +
      `Add runs at ${plural(last.ranks, "rank")} with sizes ${formatSize(last.size / 2)} and ${formatSize(last.size * 2)}.`;
    return {
      points: used.map((point) => ({ ...point, size: 1 })),
      targets: asked.map(({ ranks }) => ({ ranks, size: 1 })),
      isWeak: isWeak || grows,
      placeAt: (ranks) => ({ ranks, size: 1 }),
      sizeOf: ({ ranks }) =>
        hasSizes ? (asked.find((one) => one.ranks === ranks)?.size ?? Number(sizeAt(ranks).toPrecision(12))) : null,
      gap: moreRanks ?? (isOff ? otherSize : undefined),
    };
  };
  if (sizes.size === 1) return inRanksAlone(points, () => last.size, false);

  const grows = points.every((p, at) => at === 0 || (p.ranks > points[at - 1].ranks && p.size > points[at - 1].size));
  if (grows) {
    const isPowerLaw = points.every(
      (p) =>
        !differ(
          p.size,
          alongRanks([points[0], last], p.ranks, ({ size }) => size),
        ),
    );
    const sizeAt = (ranks: number): number => alongRanks(points, ranks, ({ size }) => size);
    if (isPowerLaw || !options.atSize) return inRanksAlone(points, sizeAt, true);
  }

  const targets = asked.map(({ ranks, size }) => ({ ranks, size: size ?? last.size }));
  const { size } = farthest(targets);
  const ofThatSize = points.filter((point) => point.size === size);
  // Runs at the very size that is asked for say more than a formula that has to suit all sizes.
  const reachesLargest = ofThatSize.at(-1)?.ranks === last.ranks;
  if (targets.every((one) => one.size === size) && ofThatSize.length >= ENOUGH_FOR_ONE_SIZE && reachesLargest) {
    return inRanksAlone(ofThatSize, () => size, false);
  }
  return {
    points,
    targets,
    isWeak,
    placeAt: (ranks) => ({ ranks, size }),
    sizeOf: (place) => place.size,
    gap: moreRanks,
  };
}

/** The target with the most ranks, and of those the largest size. */
export function farthest(targets: readonly Place[]): Place {
  return targets.reduce((a, b) => ((b.ranks - a.ranks || b.size - a.size) > 0 ? b : a));
}
