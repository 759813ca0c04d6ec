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
import { fitCurve } from "../fit/curve.js";
import { formatNumber, formatTime } from "../fit/formula.js";
import { Sample, sumAt } from "../fit/sample.js";
import type { Place, Term } from "../fit/terms.js";
import type { Amounts } from "./measure.js";

export type Observed = Place & Amounts;

/** The time of one message or collective, once every rank is ready for it. */
export interface Cost {
  readonly formula: string;
  at(place: Place): number;
}

export interface Operation {
  readonly collective?: Collective;
  /** Each hop goes to the next rank, and so leaves a node only now and then. */
  readonly isChain: boolean;
  readonly network: Network;
}

/** Runs overrule the network's latency and bandwidth only if other values explain them this well, and far better. */
const CLOSE = 0.02;

/** Takes the algorithm that explains the runs best, and their latency and bandwidth if they show them. */
export function costOf(observed: readonly Observed[], { collective, isChain, network }: Operation): Cost {
  const meanOf = (pick: (point: Observed) => number) =>
    fitCurve(
      observed.map((point) => ({ ranks: point.ranks, size: point.size, value: pick(point) / point.operations })),
    );
  const [bytes, members] = [meanOf((point) => point.bytes), meanOf((point) => point.members)];
  const secondsOn = (on: Network, place: Place, algorithm?: Algorithm): number => {
    const known = observed.find(({ ranks, size }) => ranks === place.ranks && size === place.size);
    const size = known ? known.bytes / known.operations : bytes.at(place);
    if (collective) {
      const ranks = Math.round(known ? known.members / known.operations : members.at(place));
      return collectiveSeconds(collective, Math.max(2, Math.min(place.ranks, ranks)), size, on, algorithm);
    }
    const nodes = Math.ceil(place.ranks / on.ranksPerNode);
    const crossing = nodes <= 1 ? 0 : isChain ? (nodes - 1) / (place.ranks - 1) : 1;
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
  const link =
    rate === Infinity || size === "0"
      ? latency
      : `${latency} + (${size})/${formatBytesPerSecond(rate)}`.replace(/\(([\d.]+ \w+)\)/, "$1");
  return { formula: collective ? `${best.algorithm} ${collective}[${link}]` : link, at: (place) => sumAt(best, place) };
}
