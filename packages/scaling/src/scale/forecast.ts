import { formatCount, formatPercent, plural, type Warning } from "@rankscope/core";
import { fitCautiously } from "../fit/curve.js";
import { formatSize } from "../fit/formula.js";
import { type Place, type Point, valueAt } from "../fit/terms.js";
import { alongRanks, type Design, farthest } from "./design.js";
import { intervalOf, SURPRISE } from "./interval.js";
import type { Measured, Model, Series } from "./series.js";

export interface Prediction extends Place {
  readonly seconds: number;
  readonly lowSeconds: number;
  readonly highSeconds: number;
  /** With start-up and shutdown: the time that the user waits. */
  readonly wallSeconds: number;
  readonly wallInterval: readonly [number, number];
  /** Of that time, against the smallest run. Null where that took no time. */
  readonly efficiency: number | null;
}

/** A series with its model. */
export interface Forecast {
  readonly series: Series;
  readonly design: Design;
  readonly model: Model;
  /** The relative error on the largest run, of a model made without it. Null if that leaves too few. */
  readonly heldOutError: number | null;
  predict(place: Place): Prediction;
}

const ENOUGH_POINTS = 5;
const NOISY = 0.2;
/** Parts that miss the largest run by this much lack something of the program, and miss by far more further out. */
const MISSED = 0.1;
/** A target past this multiple of the largest run gets no time if its interval spans this factor. */
const [FAR, VAGUE] = [8, 10];
/** Start-up may outgrow the ranks if that has predicted the runs within this. */
const FAIR_START_UP = 0.05;

/** How many doublings lie between a value and the range that was measured. */
function doublings(value: number, measured: readonly number[]): number {
  return Math.log2(Math.max(1, value / Math.max(...measured), Math.min(...measured) / value));
}

function heldOutErrorOf<P extends Point>(series: Series<P>, points: readonly P[]): number | null {
  const last = points[points.length - 1];
  if (points.length < 3) return null;
  const smaller = points.filter(({ ranks }) => ranks < last.ranks);
  const rest = new Set(smaller.map(({ ranks }) => ranks)).size > 1 ? smaller : points.slice(0, -1);
  const error = Math.abs(series.fit(rest).at(last) / last.value - 1);
  return Number.isFinite(error) ? error : null;
}

export function forecastOf<P extends Measured>(series: Series<P>, design: Design<P>): Forecast {
  const { points, isWeak } = design;
  const model = series.fit(points);
  const [rankCounts, sizes] = [points.map(({ ranks }) => ranks), points.map(({ size }) => size)];
  const isOfRanksAlone = points.length > 1 && sizes.every((size) => size === sizes[0]);
  const secondsAt = (place: Place): number => {
    const measured = valueAt(points, place);
    if (measured !== undefined) return measured;
    if (!isOfRanksAlone || doublings(place.ranks, rankCounts) > 0) return model.at(place);
    // The model favours the largest runs. Between measurements it is bent to pass through them.
    const bend = alongRanks(points, place.ranks, (point) => point.value / model.at(point));
    return model.at(place) * (Number.isFinite(bend) ? bend : 1);
  };
  const surprise = Math.max(series.surprise, [0.8, 0.8, 0.8, 0.35][points.length] ?? 0);
  const startUps = points.map(({ ranks, size, startUp = 0 }) => ({ ranks, size, value: startUp }));
  const startUp = fitCautiously(startUps, "full", FAIR_START_UP);
  const startUpAt = (place: Place): number => valueAt(startUps, place) ?? startUp.at(place);
  const heldOutError = heldOutErrorOf(series, points);
  // A curve's own error includes that on the largest run. The errors of parts leave out how they were put together.
  const error = model.parts ? Math.max(model.error, Math.log1p(heldOutError ?? 0)) : model.error;
  return {
    series,
    design,
    model,
    heldOutError,
    predict(place) {
      const seconds = secondsAt(place);
      const reach = doublings(place.ranks, rankCounts) + doublings(place.size, sizes);
      const noise = (series.scatter?.value ?? 0) / 4;
      const [low, high] = intervalOf(seconds, { reach, surprise, noise, error, spread: model.spread(place) });
      const extra = startUpAt(place);
      const doubt = { reach, surprise: SURPRISE, noise, error: startUp.error, spread: startUp.spread(place) };
      const [extraLow, extraHigh] = intervalOf(extra, doubt);
      const wallSeconds = seconds + extra;
      const base = { ranks: rankCounts[0], size: place.size };
      const efficiency = ((secondsAt(base) + startUpAt(base)) / wallSeconds) * (isWeak ? 1 : base.ranks / place.ranks);
      return {
        ...place,
        seconds,
        lowSeconds: low,
        highSeconds: high,
        wallSeconds,
        wallInterval: [low + extraLow, high + extraHigh],
        efficiency: efficiency > 0 && Number.isFinite(efficiency) ? efficiency : null,
      };
    },
  };
}

/** The targets that the points cannot carry, and the runs that would. */
export function beyondReach({ design, predict }: Forecast): { targets: Place[]; gap: string } | undefined {
  const largest = design.points[design.points.length - 1].ranks;
  const targets = design.targets.filter((place) => {
    const { lowSeconds, highSeconds } = predict(place);
    return place.ranks > FAR * largest && highSeconds > VAGUE * lowSeconds;
  });
  if (targets.length === 0) return undefined;
  const { ranks } = farthest(targets);
  // Three runs, evenly spaced up to a quarter of the target.
  const wanted = [1, 2, 3].map((step) => largest * 2 ** Math.ceil((step / 3) * Math.log2(ranks / 4 / largest)));
  const counts = new Intl.ListFormat("en-GB").format([...new Set(wanted)].map(formatCount));
  const gap =
    `${plural(design.points.length, "point")} up to ${plural(largest, "rank")} cannot give the time at ` +
    `${formatCount(ranks)}, not even within a factor of ${VAGUE}. Add runs at ${counts} ranks.`;
  return { targets, gap };
}

/** What makes a forecast doubtful, and which run would help. */
export function doubtsOf({ series, design, model, heldOutError }: Forecast): Warning[] {
  const { points } = design;
  const last = points[points.length - 1];
  const target = farthest(design.targets);
  const largestSize = Math.max(...points.map(({ size }) => size));
  const next =
    target.size / largestSize > Math.max(1, target.ranks / last.ranks)
      ? `${plural(last.ranks, "rank")} with size ${formatSize(2 * largestSize)}`
      : plural(2 * last.ranks, "rank");
  const warnings: Warning[] = [];
  const error = Math.max(heldOutError ?? 0, model.error);
  if (points.length < ENOUGH_POINTS) {
    const few = `only ${plural(points.length, "point")}, and ${ENOUGH_POINTS} are needed to choose a model well`;
    const [{ ranks }] = points;
    const cheaper = ranks > 1 ? `, or failing that at ${formatCount(ranks >> 1)}` : "";
    warnings.push({ code: "few-points", message: `${few}. Add a run at ${next}${cheaper}.` });
  }
  if (series.scatter && series.scatter.value > NOISY) {
    const { ranks, value } = series.scatter;
    const message = `the repeats at ${plural(ranks, "rank")} differ by ${formatPercent(value)}. Add more runs there.`;
    warnings.push({ code: "noisy-points", message });
  } else if ((error > NOISY || (model.parts && (heldOutError ?? 0) > MISSED)) && points.length > 2) {
    const message =
      `the points are noisy or change their trend: models made without the last ones miss them by ${formatPercent(error)}. ` +
      `Repeat the run at ${plural(last.ranks, "rank")}, and add one at ${next}.`;
    warnings.push({ code: "noisy-points", message });
  }
  if (target.ranks > 16 * last.ranks) {
    const middle = last.ranks * 2 ** Math.round(Math.log2(target.ranks / last.ranks) / 2);
    const message = `${plural(target.ranks, "rank")} is far beyond the largest run. Add a run at ${plural(middle, "rank")}.`;
    warnings.push({ code: "far-extrapolation", message });
  }
  return warnings;
}
