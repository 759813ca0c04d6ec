import { sum } from "@rankscope/core/internal";
import { type Sample, type Sum, sumAt } from "./sample.js";
import { CONSTANT, type Hypothesis, type Term } from "./terms.js";

/** Errors below this are rounding, and tell nothing about which model is better. */
export const ROUNDING = 1e-6;
/** A fit this close is an identity, such as 2 - 2/p neighbours, and may have any signs. */
const EXACT = 1e-5;

/** So few points fit some hypothesis closely by chance. */
const SPARSE = 4;

export interface Candidate extends Sum {
  /** Its error when it predicts each of the last points from those before them. */
  readonly error: number;
  /** Its share of the vote. The shares add up to 1. */
  readonly weight: number;
}

export function priorOf(terms: Hypothesis): number {
  return terms.reduce((prior, term) => prior * term.prior, 1);
}

/** Costs are not negative. Only the constant beside rising terms may be, as in a·(p - 1). */
export function isPlausible(sum: Sum, sample: Sample): boolean {
  const { terms, coefficients } = sum;
  const mayBeOffset = !terms.some((term) => term.falls);
  if (coefficients.every((value, index) => value >= 0 || (mayBeOffset && terms[index] === CONSTANT))) return true;
  const last = sample.points[sample.points.length - 1];
  const far = sumAt(sum, { ranks: last.ranks * 1024, size: last.size });
  return sample.points.length > terms.length + 1 && sample.misfit(sum) < EXACT && far > 0;
}

/** Fold k fits the points before `starts[k]`, and predicts those up to the next start. Later folds count more. */
function forwardError(terms: Hypothesis, sample: Sample, starts: readonly number[]): number | null {
  let [squares, total] = [0, 0];
  for (const [fold, start] of starts.entries()) {
    const sum = sample.fit(terms, start);
    const end = starts[fold + 1] ?? sample.points.length;
    for (let row = start; sum && row < end; row++) {
      squares += 2 ** fold * sample.error(sum, row) ** 2;
      total += 2 ** fold;
    }
  }
  return total > 0 ? Math.sqrt(squares / total) : null;
}

/**
 * Fits each hypothesis, and weighs it by the inverse square of its errors. To save time, one that fits `hopeless` times
 * worse than the closest is not tried out.
 */
export function weighCandidates(
  hypotheses: readonly Hypothesis[],
  sample: Sample,
  starts: readonly number[],
  hopeless = Infinity,
): Candidate[] {
  const fitted: { sum: Sum; misfit: number }[] = [];
  for (const terms of hypotheses) {
    const sum = sample.fit(terms);
    if (sum && isPlausible(sum, sample)) fitted.push({ sum, misfit: sample.misfit(sum) });
  }
  const closest = Math.min(...fitted.map(({ misfit }) => misfit));
  const scored: (Sum & { error: number; weight: number })[] = [];
  for (const { sum, misfit } of fitted) {
    const { terms, coefficients } = sum;
    if (sample.points.length > SPARSE && misfit > hopeless * (closest + ROUNDING)) continue;
    // With two points nothing can be tried out, and only the priors speak.
    const error = sample.points.length > 2 ? forwardError(terms, sample, starts) : 0.1;
    if (error === null) continue;
    // Among exact fits, one with an idle term must lose.
    const floor = ROUNDING * 10 ** (terms.length - 1);
    scored.push({ terms, coefficients, error, weight: priorOf(terms) / (error + misfit + floor) ** 2 });
  }
  const total = sum(scored.map(({ weight }) => weight));
  for (const one of scored) one.weight /= total;
  return scored.sort((a, b) => b.weight - a.weight);
}

const BEAM = 5;
const KEPT = 25;

/** Products of size and rank terms are too many to combine in every way, so good sums are extended term by term. */
export function searchHypotheses(terms: readonly Term[], sample: Sample, maxTerms: number): Hypothesis[] {
  const seen = new Set<string>();
  const best = (hypotheses: readonly Hypothesis[]): { terms: Hypothesis; misfit: number }[] =>
    hypotheses
      .flatMap((unsorted) => {
        const sorted = terms.filter((term) => unsorted.includes(term));
        const name = sorted.map((term) => terms.indexOf(term)).join();
        const sum = sorted.length === unsorted.length && !seen.has(name) && sample.fit(sorted);
        seen.add(name);
        if (!sum || !isPlausible(sum, sample)) return [];
        return [{ terms: sorted, misfit: (sample.misfit(sum) + ROUNDING) / Math.sqrt(priorOf(sorted)) }];
      })
      .sort((a, b) => a.misfit - b.misfit)
      .slice(0, KEPT);
  const extend = (stems: readonly Hypothesis[]): Hypothesis[] =>
    stems.flatMap((stem) => terms.map((term) => [...stem, term]));
  const found: Hypothesis[] = [[CONSTANT]];
  let stems: Hypothesis[] = [[]];
  for (let length = 1; length <= Math.min(maxTerms, sample.points.length - 1); length++) {
    const grown = best(extend(stems));
    // The best first term may be a compromise between two true ones, so each term is tried anew beside the others.
    const swapped = grown
      .slice(0, 2)
      .flatMap((one) => one.terms.map((out) => one.terms.filter((term) => term !== out)));
    const level = [...grown, ...best(extend(swapped))].sort((a, b) => a.misfit - b.misfit);
    found.push(...level.map((one) => one.terms));
    if (level[0]?.misfit < EXACT) break;
    stems = [...level.slice(0, BEAM).map((one) => one.terms), ...(length === 1 ? [[CONSTANT]] : [])];
  }
  return found;
}
