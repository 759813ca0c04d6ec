import { formatBytes, formatBytesPerSecond } from "@rankscope/core";
import {
  ALGORITHMS,
  type Algorithm,
  type Collective,
  collectiveSeconds,
  messageSeconds,
  type Network,
  nodeMessageSeconds,
} from "@rankscope/ideal";
import { type Curve, fitCurve } from "../fit/curve.js";
import { formatNumber, formatProduct, formatTime } from "../fit/formula.js";
import { Sample, sumAt } from "../fit/sample.js";
import { type Place, type Term, valueAt } from "../fit/terms.js";
import type { Amounts } from "./parts.js";

export type Observed = Place & Amounts;

/** The time of one message or collective, once every rank is ready for it. */
export interface Cost {
  readonly formula: string;
  at(place: Place): number;
  /** As for a `Curve`. */
  spread(place: Place): number;
}

/** Whether messages follow each other from rank to rank. Null if all ranks send at once. */
export type Depth = "chain" | "pipeline" | null;

export interface Operation {
  readonly collective?: Collective;
  readonly depth: Depth;
  readonly network: Network;
}

/** Runs overrule the network's latency and bandwidth only if other values explain them this well, and far better. */
const CLOSE = 0.02;

function exactWhereMeasured(observed: readonly Observed[], pick: (point: Observed) => number): Curve {
  const points = observed.map((point) => ({ ranks: point.ranks, size: point.size, value: pick(point) }));
  const curve = fitCurve(points, "piece");
  return {
    ...curve,
    at: (place) => valueAt(points, place) ?? curve.at(place),
  };
}

/**
 * Takes the sizes from `all` runs. Of the `observed` ones it takes the algorithm that explains them best, and their
 * latency and bandwidth if they show them.
 */
export function costOf(
  all: readonly Observed[],
  observed: readonly Observed[],
  { collective, depth, network }: Operation,
): Cost {
  const [bytes, members, sharers] = [
    (point: Observed) => point.bytes / point.operations,
    (point: Observed) => point.members / point.operations,
    (point: Observed) => point.linkBytes / point.bytes || 1,
  ].map((pick) => exactWhereMeasured(all, pick));
  const secondsOn = (on: Network, place: Place, algorithm?: Algorithm): number => {
    const size = bytes.at(place);
    if (collective) {
      const ranks = Math.max(2, Math.min(place.ranks, Math.round(members.at(place))));
      return collectiveSeconds(collective, ranks, size, on, algorithm);
    }
    const nodes = Math.ceil(place.ranks / on.ranksPerNode);
    if (nodes <= 1) return nodeMessageSeconds(on, size);
    const leaving = Math.min(on.ranksPerNode, sharers.at(place));
    // When all ranks send at once, the slowest message counts. One after the other, only some hops leave a node.
    if (!depth) return messageSeconds(on, size, leaving);
    const crossing = depth === "chain" ? (nodes - 1) / (place.ranks - 1) : leaving / on.ranksPerNode;
    return crossing * messageSeconds(on, size) + (1 - crossing) * nodeMessageSeconds(on, size);
  };

  const byLatency = { ...network, bandwidth: Infinity, nodeBandwidth: Infinity };
  const byBandwidth = { ...network, latency: 0, nodeLatency: 0, overhead: 0 };
  const sample = new Sample(
    observed.map((point) => ({ ranks: point.ranks, size: point.size, value: point.seconds / (point.visits || 1) })),
    observed.map(({ ranks }) => Math.sqrt(ranks)),
  );
  const algorithms: readonly (Algorithm | undefined)[] = collective
    ? [network.algorithms[collective] ?? ALGORITHMS[collective][0], ...ALGORITHMS[collective]]
    : [undefined];
  const candidates = algorithms.flatMap((algorithm, index) => {
    const term = (on: Network): Term => ({ text: "", prior: 1, at: (place) => secondsOn(on, place, algorithm) });
    const terms = [term(byLatency), term(byBandwidth)];
    const [scaled, free] = [sample.fit([term(network)]), observed.length > 2 ? sample.fit(terms) : null];
    // Another algorithm than the expected one has to be clearly better.
    const handicap = index === 0 ? 1 : 2;
    const misfit = scaled ? sample.misfit(scaled) : Infinity;
    const given = { algorithm, terms, coefficients: [1, 1], misfit: handicap * (misfit + 1e-4) };
    const closer = free?.coefficients.every((value) => value > 0) ? sample.misfit(free) : Infinity;
    return free && closer < CLOSE ? [given, { algorithm, ...free, misfit: 4 * handicap * (closer + 1e-4) }] : [given];
  });
  const best = candidates.reduce((a, b) => (b.misfit < a.misfit ? b : a));

  const isOneNode = network.ranksPerNode === Infinity;
  const latency = formatTime(
    best.coefficients[0] * ((isOneNode ? network.nodeLatency : network.latency) + 2 * network.overhead),
  );
  const rate = (isOneNode ? network.nodeBandwidth : network.bandwidth) / best.coefficients[1];
  const size = bytes.format((value) => (value >= 1 ? formatBytes(Math.round(value)) : `${formatNumber(value)} B`));
  const shared = collective || depth || network.ranksPerNode === 1 || isOneNode ? "1" : sharers.format(formatNumber);
  const load = formatProduct(shared, size);
  const link = rate === Infinity || size === "0" ? latency : `${latency} + ${load} ÷ ${formatBytesPerSecond(rate)}`;
  const at = (place: Place): number => sumAt(best, place);
  return {
    formula: collective ? `${best.algorithm} ${collective}[${link}]` : link,
    at,
    spread: (place) => (bytes.spread(place) * best.coefficients[1] * best.terms[1].at(place)) / at(place) || 0,
  };
}
