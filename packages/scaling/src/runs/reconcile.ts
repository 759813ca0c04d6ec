import { sum } from "@rankscope/core/internal";
import { type Curve, fitCurve } from "../fit/curve.js";
import { formatProduct } from "../fit/formula.js";
import type { Place, Point } from "../fit/terms.js";
import type { FittedPart } from "./part-model.js";

/** A part is erratic if its models have missed the runs that they had not seen by this much. */
const ERRATIC = 0.15;
/** The two forecasts are compared at this multiple of the largest rank count. */
const HORIZON = 3;
const LEAST_POWER = 0.02;
/** However low the total's curve lies, the erratic parts keep this share of their forecast at the horizon. */
const LEAST_KEPT = 0.1;
/** A part is small below this share of the run. So many small parts with this share together are a crowd. */
const [SMALL, CROWD, CROWD_SHARE] = [0.05, 10, 0.1];

const sumAt = (parts: readonly FittedPart[], place: Place): number => sum(parts.map((part) => part.at(place)));
const horizonOf = ({ ranks, size }: Place): Place => ({ ranks: HORIZON * ranks, size });

/** Between the parts' sum and a curve through their totals, nearer to the one that has predicted better. */
function compromise(parts: readonly FittedPart[], curve: Curve, place: Place): number {
  const composed = sumAt(parts, place);
  const error = sum(parts.map((part) => part.error * part.at(place))) / composed;
  return composed * (curve.at(place) / composed) ** (error ** 2 / (error ** 2 + curve.error ** 2));
}

/** The part times a power of the ranks beyond the last run, which comes to `factor` at the horizon. */
function bent(part: FittedPart, last: Place, factor: number): FittedPart {
  const power = Number((Math.log(factor) / Math.log(HORIZON)).toFixed(2));
  if (!(Math.abs(power) >= LEAST_POWER && Number.isFinite(power))) return part;
  const bend = ({ ranks }: Place): number => Math.max(1, ranks / last.ranks) ** power;
  const text = power < 0 ? `(${last.ranks}/p)^${-power}` : `(p/${last.ranks})^${power}`;
  return {
    ...part,
    formula: `${part.formula.includes(" × ") ? part.formula : formatProduct(part.formula)} × ${text}`,
    at: (place) => bend(place) * part.at(place),
    waitingAt: (place) => bend(place) * part.waitingAt(place),
  };
}

/**
 * In one small part, noise hides the start of an overhead that shows clearly in the sum of many. So a crowd of them is
 * bent towards a curve through their sum. `seconds` holds each part's time in each of the runs `totals`.
 */
export function pooled(
  parts: readonly FittedPart[],
  seconds: readonly (readonly number[])[],
  totals: readonly Point[],
): readonly FittedPart[] {
  const last = totals[totals.length - 1];
  const far = horizonOf(last);
  const most = SMALL * sumAt(parts, far);
  const isSmall = parts.map((part) => part.at(far) < most && part.at(last) < SMALL * last.value);
  const crowd = parts.filter((_, index) => isSmall[index]);
  const isCrowd = crowd.length >= CROWD && sumAt(crowd, last) > CROWD_SHARE * last.value;
  if (!isCrowd || totals.some(({ size }) => size !== last.size)) return parts;
  const sums = totals.map(({ ranks, size }, run) => ({
    ranks,
    size,
    value: sum(seconds.map((own, index) => (isSmall[index] ? own[run] : 0))),
  }));
  const factor = compromise(crowd, fitCurve(sums), far) / sumAt(crowd, far);
  return parts.map((part, index) => (isSmall[index] ? bent(part, last, factor) : part));
}

/**
 * Time moves between call paths from run to run. The parts that happened to rise then dominate a sum of forecasts,
 * while those that fell cannot make up for it. In the totals such moves cancel. So the erratic parts are bent down
 * towards a curve through the totals, as far as that has predicted better than the parts have.
 */
export function reconciled(parts: readonly FittedPart[], totals: readonly Point[]): readonly FittedPart[] {
  const last = totals[totals.length - 1];
  const isErratic = ({ error }: FittedPart): boolean => error > ERRATIC;
  if (!parts.some(isErratic) || totals.some(({ size }) => size !== last.size)) return parts;
  const far = horizonOf(last);
  const excess = sumAt(parts, far) - compromise(parts, fitCurve(totals), far);
  const kept = Math.max(LEAST_KEPT, 1 - excess / sumAt(parts.filter(isErratic), far));
  return kept < 1 ? parts.map((part) => (isErratic(part) ? bent(part, last, kept) : part)) : parts;
}
