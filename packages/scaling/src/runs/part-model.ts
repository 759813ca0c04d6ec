import type { Network } from "@rankscope/ideal";
import { type Curve, fitCautiously, fitLine } from "../fit/curve.js";
import { formatNumber, formatProduct, formatTime } from "../fit/formula.js";
import { type Place, type Point, type Search, valueAt } from "../fit/terms.js";
import type { PartModel } from "../scale/series.js";
import { costOf, type Depth, type Observed } from "./cost.js";
import type { Part } from "./parts.js";

/** A model of a time. */
interface Estimate extends Omit<Curve, "format" | "isSteep"> {
  readonly formula: string;
}

export type FittedPart = PartModel & Estimate;

/** The critical path is deep in a call path if it passes it this much more often than any one rank does. */
const DEEP = 1.05;
/** Waiting below this share of a part is not named. */
const NOTABLE = 0.1;
const TREND_POINTS = 3;
/** A trend is clear if it has predicted the runs within this. */
const CLEAR_TREND = 0.02;
const FAIR_LINE = 0.25;
/** A part may outgrow the ranks if that has predicted the runs within this. */
const FAIR_STEEP = 0.1;
/** The time of so few calls is mostly chance. */
const FEW_CALLS = 5;

function pointsOf(observed: readonly Observed[], pick: (point: Observed) => number): Point[] {
  return observed.map((point) => ({ ranks: point.ranks, size: point.size, value: pick(point) }));
}

function curveOf(observed: readonly Observed[], pick: (point: Observed) => number, search: Search): Curve {
  return fitCautiously(pointsOf(observed, pick), search, FAIR_STEEP);
}

function direct(observed: readonly Observed[], search: Search): Estimate {
  const curve = curveOf(observed, ({ seconds }) => seconds, search);
  return { ...curve, formula: curve.format(formatTime) };
}

function product(count: Curve, each: Estimate): Estimate {
  return {
    at: (place) => count.at(place) * each.at(place),
    spread: (place) => Math.hypot(count.spread(place), each.spread(place)),
    error: Math.hypot(count.error, each.error),
    formula: formatProduct(count.format(formatNumber), each.formula),
  };
}

/** The structure is believed, unless a plain curve has predicted the runs far better. */
function better(structured: Estimate, observed: readonly Observed[]): Estimate {
  const plain = structured.error > 0.005 && direct(observed, "full");
  return plain && plain.error < structured.error / 2 ? plain : structured;
}

function computation(observed: readonly Observed[], isDeep: boolean): Estimate {
  const visited = observed.filter(({ visits }) => visits > 0);
  const isCounted = visited.every(({ visits, mostVisits }) => Math.abs(visits / mostVisits - 1) < 0.02);
  const varies = visited.some(({ visits }) => Math.abs(visits / visited[0].visits - 1) > 0.05);
  if (visited.length < observed.length || !varies || !(isDeep || isCounted)) return direct(observed, "full");
  const each = curveOf(observed, ({ seconds, visits }) => seconds / visits, "piece");
  const count = curveOf(observed, ({ visits }) => visits, "count");
  return better(product(count, { ...each, formula: each.format(formatTime) }), observed);
}

/**
 * At worst an algorithm or a chain handles the ranks one by one. So a call's time grows no faster than the ranks times
 * the data, with some room for forms such as p - 1.
 */
function isAffordable(estimate: Estimate, active: readonly Observed[]): boolean {
  const last = active[active.length - 1];
  const far = { ranks: 16 * last.ranks, size: last.size };
  const growthOf = (curve: Pick<Curve, "at">): number => curve.at(far) / curve.at(last) || 1;
  const traffic = (["operations", "bytes"] as const).map((name) => curveOf(active, (point) => point[name], "piece"));
  return growthOf(estimate) <= 1.5 * 16 * Math.max(...traffic.map(growthOf));
}

/**
 * The cost of one operation, times how many such costs the run pays in a row. That count is the number of calls if all
 * ranks communicate at once, and grows with the ranks along a chain. It also takes up what the network model misses.
 */
function communication(
  all: readonly Observed[],
  { collective }: Part,
  depth: Depth,
  { network, pipeline }: PartSetup,
): Estimate {
  const active = all.filter(({ operations, ranks }) => operations > 0 && ranks > 1);
  if (active.at(-1) !== all.at(-1)) return direct(all, "count");
  // Runs inside one node say little about a network.
  const spread = active.filter(({ ranks }) => ranks > network.ranksPerNode);
  const timed = spread.length >= (depth ? TREND_POINTS : 1) ? spread : active;
  const cost = costOf(active, timed, { collective, depth, network });
  if (!timed.every((point) => cost.at(point) > 0)) return direct(all, "count");
  const paid = (point: Observed): number => point.seconds / cost.at(point);
  const times = (count: Curve): Estimate => product(count, { ...cost, error: 0 });
  // Time shifts between a pipeline's sends and receives, but together they grow in step with its depth.
  if (depth && pipeline && pipeline.error < CLEAR_TREND && timed.length >= TREND_POINTS) {
    const text = `·${formatProduct(pipeline.format(formatNumber))}`;
    const line = fitLine(pointsOf(timed, paid), { text, prior: 1, at: pipeline.at });
    if (line && line.error < FAIR_LINE) return times(line);
  }
  const trend = curveOf(timed, paid, "count");
  const isClear = timed.length > TREND_POINTS && trend.error < CLEAR_TREND;
  if (isClear) return better(times(trend), timed);
  const isSampled = timed.length >= TREND_POINTS && timed[timed.length - 1].operations >= FEW_CALLS;
  const followed = (depth || (collective && isSampled)) && better(times(trend), timed);
  if (followed && isAffordable(followed, active)) return followed;

  // Neighbours slow each other more as the grid gains inner ranks, but that ends. So the slowdown is kept as it was
  // last, and the interval allows for its trend going on.
  const countOf = ({ operations, visits }: Observed): number => (depth ? Math.max(visits, operations) : operations);
  const last = timed[timed.length - 1];
  const calls = curveOf(active, (point) => (countOf(point) * paid(last)) / countOf(last), "count");
  const drift = (place: Place): number => (timed.length > 1 && Math.log(trend.at(place) / calls.at(place))) || 0;
  return times({
    ...calls,
    spread: (place) => Math.hypot(calls.spread(place), Math.min(1, Math.abs(drift(place)))),
  });
}

export interface PartSetup {
  readonly network: Network;
  readonly byStructure: boolean;
  /** If the critical path runs through computation on one rank after the other: through how many stretches. */
  readonly pipeline?: Curve;
}

const isDeep = ({ visits, mostVisits }: Part | Observed): boolean => visits > DEEP * mostVisits + 1;

/** The depth of the run's main pipeline, if it has one. */
export function pipelineOf(
  parts: readonly { part: Part; observed: readonly Observed[] }[],
  seconds: number,
): Curve | undefined {
  const [main] = parts
    .filter(
      ({ part }) => !part.isMpi && isDeep(part) && part.seconds > Math.max(0.01 * seconds, DEEP * part.ownSeconds),
    )
    .sort((a, b) => b.part.seconds - a.part.seconds);
  return main && curveOf(main.observed, ({ visits }) => visits, "count");
}

/** `observed` holds the call path's amounts in each run. A minor one gets a plain curve from the short list. */
export function fitPart(part: Part, observed: readonly Observed[], isMinor: boolean, setup: PartSetup): FittedPart {
  const last = observed[observed.length - 1];
  const deep = isDeep(last);
  const depth = part.isMpi && !setup.pipeline ? "chain" : "pipeline";
  const estimate = isMinor
    ? direct(observed, "quick")
    : part.isMpi
      ? communication(observed, part, deep ? depth : null, setup)
      : computation(observed, deep);
  // A rank's own time in an MPI call includes its waiting, so there the calls tell what it would take alone.
  const ownShare = (point: Observed): number =>
    Math.min(1, part.isMpi && setup.byStructure ? point.mostVisits / point.visits : point.ownSeconds / point.seconds) ||
    0;
  const waits = last.seconds > 0 && ownShare(last) < 1 - NOTABLE;
  const own = waits && !isMinor && curveOf(observed, (point) => point.seconds * ownShare(point), "quick");
  return {
    ...estimate,
    callPath: part.callPath,
    measuredAt: (place) =>
      valueAt(
        pointsOf(observed, ({ seconds }) => seconds),
        place,
      ),
    kind: part.isMpi ? "communication" : "computation",
    structure: !waits || (part.isMpi && !deep) ? null : deep ? depth : "imbalance",
    waitingAt: (place: Place) =>
      own ? Math.max(0, estimate.at(place) - own.at(place)) : estimate.at(place) * (1 - ownShare(last)),
  };
}
