import type { Network } from "@rankscope/ideal";
import { type Curve, fitCurve, type Search } from "../fit/curve.js";
import { formatNumber, formatProduct, formatTime } from "../fit/formula.js";
import type { Place } from "../fit/terms.js";
import type { PartModel, Structure } from "../scale/series.js";
import { costOf, type Observed } from "./cost.js";
import type { Part } from "./measure.js";

/** A model of a time. */
interface Estimate extends Omit<Curve, "format"> {
  readonly formula: string;
}

export type FittedPart = PartModel & Estimate;

/** The critical path is deep in a call path if it passes it this much more often than any one rank does. */
const DEEP = 1.05;
/** Waiting below this share of a part is not named. */
const NOTABLE = 0.1;

function curveOf(observed: readonly Observed[], pick: (point: Observed) => number, search?: Search): Curve {
  return fitCurve(
    observed.map((point) => ({ ranks: point.ranks, size: point.size, value: pick(point) })),
    search,
  );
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
  const each = curveOf(observed, ({ seconds, visits }) => seconds / visits);
  const count = curveOf(observed, ({ visits }) => visits, "depth");
  return better(product(count, { ...each, formula: each.format(formatTime) }), observed);
}

/**
 * The cost of one operation, times how many such costs the run pays in a row. That count is the number of calls if all
 * ranks communicate at once, and grows with the ranks along a chain. It also takes up what the network model misses.
 */
function communication(all: readonly Observed[], part: Part, isChain: boolean, network: Network): Estimate {
  const active = all.filter(({ operations, ranks }) => operations > 0 && ranks > 1);
  // Runs inside one node say little about a network, if there are enough others.
  const spread = active.filter(({ ranks }) => ranks > network.ranksPerNode);
  const observed = spread.length >= 3 ? spread : active;
  if (observed.at(-1) !== all.at(-1)) return direct(all, "depth");
  const cost = costOf(observed, { collective: part.collective, isChain, network });
  if (!observed.every((point) => cost.at(point) > 0)) return direct(all, "depth");
  const count = curveOf(observed, (point) => point.seconds / cost.at(point), "depth");
  return better(product(count, { ...cost, error: 0, spread: () => 0 }), observed);
}

export interface PartSetup {
  readonly network: Network;
  readonly byStructure: boolean;
  /** Whether the critical path runs through computation on one rank after the other. */
  readonly hasPipeline: boolean;
}

export const isDeep = ({ visits, mostVisits }: Part | Observed): boolean => visits > DEEP * mostVisits + 1;

/** `observed` holds the call path's amounts in each run. A minor one gets a plain curve from the short list. */
export function fitPart(part: Part, observed: readonly Observed[], isMinor: boolean, setup: PartSetup): FittedPart {
  const last = observed[observed.length - 1];
  const deep = isDeep(last);
  const estimate = isMinor
    ? direct(observed, "quick")
    : part.isMpi
      ? communication(observed, part, deep && !setup.hasPipeline, setup.network)
      : computation(observed, deep);
  // A rank's own time in an MPI call includes its waiting, so there the calls tell what it would take alone.
  const ownShare = (point: Observed): number =>
    Math.min(1, part.isMpi && setup.byStructure ? point.mostVisits / point.visits : point.ownSeconds / point.seconds) ||
    0;
  const waits = last.seconds > 0 && ownShare(last) < 1 - NOTABLE;
  const own = waits && !isMinor && curveOf(observed, (point) => point.seconds * ownShare(point), "quick");
  const depth: Structure = part.isMpi && !setup.hasPipeline ? "chain" : "pipeline";
  return {
    ...estimate,
    callPath: part.callPath,
    kind: part.isMpi ? "communication" : "computation",
    structure: !waits || (part.isMpi && !deep) ? null : deep ? depth : "imbalance",
    waitingAt: (place: Place) =>
      own ? Math.max(0, estimate.at(place) - own.at(place)) : estimate.at(place) * (1 - ownShare(last)),
  };
}
