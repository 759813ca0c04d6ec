import { sumOf } from "../collections.js";
import { fitCurve } from "../fit/curve.js";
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

/**
 * Time moves between call paths from run to run. The parts that happened to rise then dominate a sum of forecasts,
 * while those that fell cannot make up for it. In the totals such moves cancel. So the erratic parts are bent down
 * towards a curve through the totals, as far as that has predicted better than the parts have.
 */
export function reconciled(parts: readonly FittedPart[], totals: readonly Point[]): readonly FittedPart[] {
  const last = totals[totals.length - 1];
  const isErratic = ({ error }: FittedPart): boolean => error > ERRATIC;
  if (!parts.some(isErratic) || totals.some(({ size }) => size !== last.size)) return parts;
  const far = { ranks: HORIZON * last.ranks, size: last.size };
  const curve = fitCurve(totals);
  const [composed, erratic] = [parts, parts.filter(isErratic)].map((some) => sumOf(some.map((part) => part.at(far))));
  const error = sumOf(parts.map((part) => part.error * part.at(far))) / composed;
  const wanted = composed * (curve.at(far) / composed) ** (error ** 2 / (error ** 2 + curve.error ** 2));
  const kept = Math.max(LEAST_KEPT, 1 - (composed - wanted) / erratic);
  const power = Number((-Math.log(kept) / Math.log(HORIZON)).toFixed(2));
  if (!(power >= LEAST_POWER)) return parts;

  const bend = ({ ranks }: Place): number => Math.min(1, last.ranks / ranks) ** power;
  return parts.map((part) =>
    isErratic(part)
      ? {
          ...part,
          formula: `${part.formula.includes(" × ") ? part.formula : formatProduct(part.formula)} × (${last.ranks}/p)^${power}`,
          at: (place) => bend(place) * part.at(place),
          waitingAt: (place) => bend(place) * part.waitingAt(place),
        }
      : part,
  );
}
