import { type Candidate, isPlausible, priorOf, ROUNDING, searchHypotheses, weighCandidates } from "./candidates.js";
import { formatSum } from "./formula.js";
import { Sample, type Sum, sumAt } from "./sample.js";
import {
  CONSTANT,
  type Hypothesis,
  type Place,
  type Point,
  SEARCHES,
  type Search,
  sizeTerms,
  type Term,
} from "./terms.js";

/** A model of one quantity against ranks and size. */
export interface Curve {
  /** Never negative. */
  at(place: Place): number;
  /** How far the other credible models lie from this one: the root mean square of their log ratios. */
  spread(place: Place): number;
  /** The typical relative error of the credible models on measured points that they had not seen. */
  readonly error: number;
  /** It has a term that grows faster than the ranks do. */
  readonly isSteep?: boolean;
  format(quantity: (value: number) => string): string;
}

type TermFilter = (term: Term) => boolean;

/** A point's weight falls by this for each halving of the ranks: the next regime is most like the last one. */
const RECENCY = 0.4;
/** Speed-up fades: a falling trend's exponent is nearer to zero by this much over the next doubling. */
const FADING = 0.15;
const MOST_TREND = 0.7;
const FOLDS = 3;
const HOPELESS = 4;
const IDLE_SHARE = 0.04;
/** Where the vote is taken, as multiples of the largest rank count. */
const HORIZONS = [2, 4, 8];

const weightAt = (ranks: number, largest: number): number =>
  RECENCY ** Math.min(6, Math.abs(Math.log2(largest / ranks)));

function curveOf(sum: Sum, voters: readonly Candidate[], lowest = 0): Curve {
  const at = (place: Place): number => {
    const value = sumAt(sum, place);
    // A negative constant can take a model below zero at smaller runs than were measured.
    return value > 0 ? value : lowest;
  };
  return {
    at,
    spread(place) {
      const own = at(place);
      let squares = 0;
      for (const voter of own > 0 ? voters : []) {
        squares += voter.weight * Math.log(Math.max(sumAt(voter, place) / own, 0.1)) ** 2;
      }
      return Math.sqrt(squares);
    },
    error: voters.reduce((total, { weight, error }) => total + weight * error, 0),
    isSteep: sum.terms.some(({ isSteep }) => isSteep),
    format: (quantity) => formatSum(sum, quantity),
  };
}

function constant(value: number): Curve {
  return curveOf({ terms: [CONSTANT], coefficients: [value] }, []);
}

function scaled({ terms, coefficients }: Sum, factor: number): Sum {
  return { terms, coefficients: coefficients.map((value) => value * factor) };
}

/** The candidate, scaled to pass through a point. */
function through(candidate: Candidate, point: Point): Candidate {
  const { terms, coefficients } = scaled(candidate, point.value / sumAt(candidate, point));
  return { terms, coefficients, error: candidate.error, weight: candidate.weight };
}

/** A count carries the small faults of the cost that it multiplies. Terms that only describe those are dropped. */
function tidied(sum: Sum, points: readonly Point[], search: Search): Sum {
  if (search !== "count") return sum;
  const last = points[points.length - 1];
  const places = [...points, { ...last, ranks: 64 * last.ranks }, { ...last, size: 64 * last.size }];
  const matters = sum.terms.map((term, index) =>
    places.some((place) => Math.abs(sum.coefficients[index] * term.at(place)) > IDLE_SHARE * sumAt(sum, place)),
  );
  const kept = {
    terms: sum.terms.filter((_, index) => matters[index]),
    coefficients: sum.coefficients.filter((_, index) => matters[index]),
  };
  return scaled(kept, sumAt(sum, last) / sumAt(kept, last) || 1);
}

/** The power law through a point and the earlier one nearest to half its ranks. */
function trendAt(points: readonly Point[], last: number, ranks: number): number {
  const to = points[last];
  const gap = (point: Point): number => Math.abs(Math.log2(to.ranks / point.ranks) - 1);
  const from = points.slice(0, last).reduce((best, point) => (gap(point) < gap(best) ? point : best));
  const slope = Math.log(to.value / from.value) / Math.log(Math.max(to.ranks / from.ranks, 1.25));
  // More than linear speed-up comes from data that has begun to fit a cache, and does not come twice.
  return to.value * (ranks / to.ranks) ** (slope < 0 ? Math.min(0, Math.max(slope, -1) + FADING) : slope);
}

/**
 * The trend shares the vote on the next doubling, as two unlike forecasts do better together than either alone.
 * Its share fades quickly where the formulas have done better than it has.
 */
function trendShare(points: readonly Point[], starts: readonly number[], formulaError: number): number {
  if (points.some(({ value }) => value === 0) || points.length < 3) return 0;
  const errors = starts.map((start) => Math.log(trendAt(points, start - 1, points[start].ranks) / points[start].value));
  const trendError = Math.hypot(...errors) / Math.sqrt(errors.length);
  return Math.min(MOST_TREND, ((2 * formulaError) / (trendError + ROUNDING)) ** 4);
}

function fitRanks(points: readonly Point[], search: Search, admits: TermFilter): Curve {
  const last = points[points.length - 1];
  if (last.value === 0) return constant(0);
  // Times that have halved need a falling term, and the short search does not wait to find that out.
  const mustFall = search === "quick" && last.value < points[0].value / 2;
  const hypotheses = (SEARCHES[search].hypotheses as readonly Hypothesis[]).filter(
    (terms) => terms.every(admits) && (!mustFall || terms.some(({ falls }) => falls)),
  );
  const weights = points.map(({ ranks }) => weightAt(ranks, last.ranks));
  const starts = [...points.keys()].slice(2).slice(search === "quick" ? -1 : -FOLDS);
  const voters = weighCandidates(
    hypotheses,
    new Sample(points, weights),
    starts,
    search === "quick" ? HOPELESS : Infinity,
  )
    .filter((voter) => sumAt(voter, last) > 0)
    .map((voter) => through(voter, last));
  if (voters.length === 0) return constant(last.value);
  const [best] = voters;
  const lowest = Math.min(...points.map(({ value }) => value));
  if (search === "quick" || (best.error < 100 * ROUNDING && points.length > 2))
    return curveOf(tidied(best, points, search), voters, lowest);

  const voteAt = (ranks: number): number => {
    const place = { ranks, size: last.size };
    const logOf = (voter: Sum): number => Math.log(Math.max(sumAt(voter, place), last.value * ROUNDING));
    return Math.exp(voters.reduce((total, voter) => total + voter.weight * logOf(voter), 0));
  };
  const share = trendShare(points, starts, curveOf(best, voters).error);
  const next = 2 * last.ranks;
  const shift = share && (trendAt(points, points.length - 1, next) / voteAt(next)) ** share;
  const votes = HORIZONS.map((times) => last.ranks * times).map((ranks) => ({
    ranks,
    size: last.size,
    value: voteAt(ranks) * (shift || 1),
  }));

  // The vote is a blend that nobody could read. The model is the one formula that follows it and the measurements best.
  const joined = new Sample(
    [...points, ...votes],
    [...weights.map(Math.sqrt), ...votes.map(({ ranks }) => 6 * weightAt(ranks, next) ** 2)],
  );
  const finalists = hypotheses.flatMap((terms) => {
    const sum = terms.length <= points.length && joined.fit(terms);
    if (!sum || !isPlausible(sum, joined)) return [];
    return [
      { sum, cost: (joined.misfit(sum) + best.error / 20 + ROUNDING) * (1.2 ** terms.length / priorOf(terms) ** 0.25) },
    ];
  });
  const { sum } = finalists.reduce((a, b) => (b.cost < a.cost ? b : a));
  return curveOf(tidied(sum, points, search), voters, lowest);
}

function fitSizes(points: readonly Point[], search: Search, admits: TermFilter): Curve {
  const terms = sizeTerms(search, new Set(points.map(({ ranks }) => ranks)).size > 1).filter(admits);
  const largest = { ranks: Math.max(...points.map((p) => p.ranks)), size: Math.max(...points.map((p) => p.size)) };
  // Ordered by their distance from the far corner, so that each fold predicts outwards.
  const nearness = ({ ranks, size }: Place): number => Math.log2((ranks / largest.ranks) * (size / largest.size));
  const sorted = points.toSorted((a, b) => nearness(a) - nearness(b));
  const sample = new Sample(
    sorted,
    sorted.map((point) => 0.75 ** Math.min(10, -nearness(point))),
  );
  const step = Math.ceil(sorted.length / 8);
  const starts = [3, 2, 1].map((back) => sorted.length - back * step).filter((start) => start >= 2);
  const hypotheses = search === "quick" ? terms.map((term) => [term]) : searchHypotheses(terms, sample, 4);
  const voters = weighCandidates(hypotheses, sample, search === "quick" ? starts.slice(-1) : starts);
  if (voters.length === 0) return constant(sorted[sorted.length - 1].value);
  return curveOf(tidied(voters[0], sorted, search), voters, Math.min(...points.map(({ value }) => value)));
}

/** A straight line against another quantity, through the last point. Null if the points fall as that rises. */
export function fitLine(points: readonly Point[], term: Term): Curve | null {
  const last = points[points.length - 1];
  const sample = new Sample(
    points,
    points.map(({ ranks }) => weightAt(ranks, last.ranks)),
  );
  const [line] = weighCandidates([[CONSTANT, term]], sample, [...points.keys()].slice(2).slice(-FOLDS));
  if (!line || !(sumAt(line, last) > 0)) return null;
  const anchored = through(line, last);
  return curveOf(tidied(anchored, points, "count"), [anchored], Math.min(...points.map(({ value }) => value)));
}

/** `points` are distinct places, in the order of their ranks. */
export function fitCurve(points: readonly Point[], search: Search = "full", admits: TermFilter = () => true): Curve {
  const [{ value, size }] = points;
  if (points.every((point) => Math.abs(point.value - value) <= value * ROUNDING)) return constant(value);
  if (points.some((point) => point.size !== size)) return fitSizes(points, search, admits);
  // What appears only above some rank count, as messages do above one rank, is modelled from there on.
  const first = points.findIndex((point) => point.value > 0);
  return first > 0 ? fitCurve(points.slice(first), search, admits) : fitRanks(points, search, admits);
}

/** Fewer points than this cannot show that a steep curve predicts. With two, any curve fits. */
const [STEEP_POINTS, TREND_POINTS] = [4, 3];

/**
 * A curve for one of many parts. Among many, some rise by chance, and the steepest would take over their sum. So a part
 * outgrows the ranks only if that has predicted its points within `tolerance`, and with too few points it does not rise.
 */
export function fitCautiously(points: readonly Point[], search: Search, tolerance: number): Curve {
  const evidence = points.filter(({ value }) => value > 0).length;
  if (evidence < TREND_POINTS && points.every(({ size }) => size === points[0].size)) {
    const [last, before] = points.toReversed();
    if (!(last.value < before?.value)) return constant(last.value);
    return fitCurve(points, search, (term) => term === CONSTANT || term.falls === true);
  }
  const curve = fitCurve(points, search);
  const isShown = evidence >= STEEP_POINTS && curve.error < tolerance;
  return curve.isSteep && !isShown ? fitCurve(points, search, ({ isSteep }) => !isSteep) : curve;
}
