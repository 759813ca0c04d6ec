import { formatCount, formatPercent, plural, type Warning } from "@rankscope/core";
import { formatSize } from "../fit/formula.js";
import type { Place, Point } from "../fit/terms.js";
import { alongRanks, type Design, farthest } from "./design.js";
import type { Model, Series } from "./series.js";

export interface Prediction extends Place {
  readonly seconds: number;
  readonly lowSeconds: number;
  readonly highSeconds: number;
  /** Against the smallest run. Null where that took no time. */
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
/** How much of the error on measured points carries over to the next doubling. */
const CARRY_OVER = 0.7;
/** A run is far more often slower than forecast than faster, so the interval reaches further up. */
const UPWARD = 2;
/** No interval spans more than this, in e-folds down: past it, it says only that nothing is known. */
const MAX_WIDTH = 2.3;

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

export function forecastOf<P extends Point>(series: Series<P>, design: Design<P>): Forecast {
  const { points, isWeak } = design;
  const model = series.fit(points);
  const [rankCounts, sizes] = [points.map(({ ranks }) => ranks), points.map(({ size }) => size)];
  const isOfRanksAlone = points.length > 1 && sizes.every((size) => size === sizes[0]);
  const secondsAt = (place: Place): number => {
    const measured = points.find(({ ranks, size }) => ranks === place.ranks && size === place.size);
    if (measured) return measured.value;
    if (!isOfRanksAlone || doublings(place.ranks, rankCounts) > 0) return model.at(place);
    // The model favours the largest runs. Between measurements it is bent to pass through them.
    const bend = alongRanks(points, place.ranks, (point) => point.value / model.at(point));
    return model.at(place) * (Number.isFinite(bend) ? bend : 1);
  };
  const surprise = Math.max(series.surprise, [0.4, 0.4, 0.4, 0.35][points.length] ?? 0);
  const heldOutError = heldOutErrorOf(series, points);
  // A curve's own error includes that on the largest run. The errors of parts leave out how they were put together.
  const error = model.parts ? Math.max(model.error, Math.log1p(heldOutError ?? 0)) : model.error;
  const perDoubling = Math.hypot(surprise, CARRY_OVER * error);
  return {
    series,
    design,
    model,
    heldOutError,
    predict(place) {
      const seconds = secondsAt(place);
      const reach = doublings(place.ranks, rankCounts) + doublings(place.size, sizes);
      const doubt = reach > 0 ? model.spread(place) : 0;
      const noise = (series.scatter?.value ?? 0) / 4;
      const width = Math.min(MAX_WIDTH, Math.hypot(perDoubling * Math.sqrt(Math.max(reach, 0.1)), doubt, noise));
      const base = { ranks: rankCounts[0], size: place.size };
      const efficiency = (secondsAt(base) / seconds) * (isWeak ? 1 : base.ranks / place.ranks);
      return {
        ...place,
        seconds,
        lowSeconds: seconds * Math.exp(-width),
        highSeconds: seconds * Math.exp(Math.min(UPWARD * width, width + 1)),
        efficiency: efficiency > 0 && Number.isFinite(efficiency) ? efficiency : null,
      };
    },
  };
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
