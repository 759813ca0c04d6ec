import { CallKind } from "@rankscope/core";
import { collectiveOf, collectiveSeconds, ROOTED } from "../network/collectives.js";
import { ALGORITHMS, type Algorithm, type AlgorithmChoice, type Collective, type Network } from "../network/model.js";
import { HEADER_BYTES, Protocol } from "../simulation/actions.js";
import { algorithmFor } from "../simulation/collectives.js";
import type { Sources } from "../simulation/compile.js";
import type { LinkCosts } from "./benchmarks.js";

/** Something that took `seconds` for `hops` latencies and `bytes` bytes. */
interface Sample {
  readonly hops: number;
  readonly bytes: number;
  readonly seconds: number;
}

interface Transfer {
  readonly start: number;
  readonly end: number;
  readonly bytes: number;
  /** Its receiver was waiting for it, so `end` is when it arrived. */
  readonly isTight: boolean;
}

const SAMPLED_MESSAGES = 50_000;
const SAMPLED_COLLECTIVES = 2000;
/** How many later transfers are looked at for ones that shared a link with a message. */
const NEIGHBOURS = 128;
/** Up to this size, a message's time is nearly all latency. */
const SHORT_BYTES = 512;

/** Transfers from the middle of each location: by the rank that received them inside a node, or else by its node. */
function sampleTransfers(sources: Sources, nodeOfRank: Int32Array, isInside: boolean): Transfer[][] {
  const { calls, sends, receives, rankOf } = sources.communication;
  const groups = new Map<number, Transfer[]>();
  const perLocation = Math.max(8, Math.ceil(SAMPLED_MESSAGES / rankOf.length));
  for (const [location, rank] of rankOf.entries()) {
    const skipped = Math.max(0, (receives.end[location] - receives.first[location] - perLocation) >> 1);
    for (let row = receives.first[location] + skipped; row < receives.end[location] - skipped; row++) {
      const [send, peer] = [receives.send.get(row), receives.peer.get(row)];
      if (send < 0 || peer === rank || (nodeOfRank[peer] === nodeOfRank[rank]) !== isInside) continue;
      const protocol = sources.protocols.of(send);
      const isEager = protocol === Protocol.Eager || protocol === Protocol.SeenEager;
      const sent = calls.enter.get(sends.call.get(send));
      const start = isEager ? sent : Math.max(sent, calls.enter.get(receives.call.get(row)));
      const completeCall = receives.completeCall.get(row);
      const end = calls.leave.get(completeCall);
      const transfer = {
        start,
        end,
        bytes: sends.bytes.get(send),
        isTight: calls.enter.get(completeCall) <= (start + end) / 2,
      };
      const group = isInside ? rank : nodeOfRank[rank];
      if (end >= start) groups.get(group)?.push(transfer) ?? groups.set(group, [transfer]);
    }
  }
  return [...groups.values()];
}

/** A message's sample counts all the bytes that came in while it did. */
function messageSamples(sources: Sources, nodeOfRank: Int32Array, isInside: boolean): Sample[] {
  return sampleTransfers(sources, nodeOfRank, isInside).flatMap((transfers) => {
    transfers.sort((a, b) => a.start - b.start);
    return transfers.flatMap(({ start, end, isTight }, index) => {
      if (!isTight) return [];
      const near = transfers.slice(Math.max(0, index - NEIGHBOURS), index + NEIGHBOURS);
      const bytes = near.reduce((sum, other) => sum + (other.start >= start && other.end <= end ? other.bytes : 0), 0);
      return [{ hops: 1, bytes, seconds: (end - start) / sources.run.ticksPerSecond }];
    });
  });
}

interface Observed {
  readonly operation: number;
  readonly size: number;
  readonly ranksPerNode: number;
  readonly bytes: number;
  /** From the last member's arrival to the last one's leaving. */
  readonly seconds: number;
}

/** Blocking collectives that cannot begin before their last member does. */
function observeCollectives({ run, communication, collectives: facts }: Sources, nodeOfRank: Int32Array): Observed[] {
  const { calls, collectives, instances } = communication;
  const ranksPerNode = facts.ranksOf.map((ranks) =>
    Math.ceil(ranks.length / new Set(ranks.map((rank) => nodeOfRank[rank])).size),
  );
  const observed: Observed[] = [];
  const stride = Math.max(1, instances.length / SAMPLED_COLLECTIVES);
  for (let place = 0; place < instances.length; place += stride) {
    const instance = Math.floor(place);
    const communicator = facts.communicator[instance];
    if (communicator < 0) continue;
    const kind = calls.kind.get(collectives.call.get(instances.members[instances.first[instance]]));
    if (kind !== CallKind.Collective || facts.firstLeave[instance] < facts.lastEnter[instance]) continue;
    observed.push({
      operation: facts.operation[instance],
      size: facts.ranksOf[communicator].length,
      ranksPerNode: ranksPerNode[communicator],
      bytes: facts.bytes[instance],
      seconds: (facts.lastLeave[instance] - facts.lastEnter[instance]) / run.ticksPerSecond,
    });
  }
  return observed;
}

function costOf({ operation, size, ranksPerNode, bytes }: Observed, network: Network): number {
  const algorithm = algorithmFor(operation, size, bytes, network.algorithms);
  return collectiveSeconds(collectiveOf(operation), size, bytes, { ...network, ranksPerNode }, algorithm);
}

/** A collective's cost is linear in latency and in time per byte, so it is a sample of the two. */
function collectiveSamples(observed: readonly Observed[], network: Network, isInside: boolean): Sample[] {
  const INFINITE = Number.POSITIVE_INFINITY;
  const withCosts = (latency: number, bandwidth: number): Network =>
    isInside ? { ...network, nodeLatency: latency, nodeBandwidth: bandwidth } : { ...network, latency, bandwidth };
  return observed.flatMap((collective) => {
    const isRooted = ROOTED.includes(collectiveOf(collective.operation));
    if (isRooted || collective.ranksPerNode >= collective.size !== isInside) return [];
    const rest = costOf(collective, withCosts(0, INFINITE));
    const hops = costOf(collective, withCosts(1, INFINITE)) - rest;
    const bytes = costOf(collective, withCosts(0, 1)) - rest;
    return [{ hops, bytes, seconds: Math.max(0, collective.seconds - rest) }];
  });
}

/** The value below which a share of the weight lies. */
function quantile(
  samples: readonly Sample[],
  share: number,
  keyOf: (sample: Sample) => number,
  weightOf: (sample: Sample) => number,
): number {
  const sorted = samples.toSorted((a, b) => keyOf(a) - keyOf(b));
  let left = share * sorted.reduce((sum, sample) => sum + weightOf(sample), 0);
  for (const sample of sorted) {
    left -= weightOf(sample);
    if (left <= 0) return keyOf(sample);
  }
  return Number.NaN;
}

function fit(messages: readonly Sample[], collectives: readonly Sample[], fallback: LinkCosts): LinkCosts {
  const all = [...messages, ...collectives];
  const perHop = ({ seconds, hops }: Sample): number => seconds / hops;
  const short = all.filter(({ bytes, hops }) => bytes / hops <= SHORT_BYTES);
  // Noise only ever adds to a short message's time. Long messages alone cannot tell latency from bandwidth.
  const latency =
    short.length > 0
      ? quantile(short, 0.25, perHop, () => 1)
      : Math.min(fallback.latency, quantile(all, 0.25, perHop, () => 1) / 4);
  const isLong = ({ bytes, hops }: Sample): boolean => bytes / hops > SHORT_BYTES;
  // Which algorithm a collective had is a guess, so messages come first.
  const long = (messages.some(isLong) ? messages : collectives).filter(isLong);
  if (long.length === 0) return { latency, bandwidth: Math.max(fallback.bandwidth, (4 * SHORT_BYTES) / latency) };
  const perByte = ({ seconds, hops, bytes }: Sample): number =>
    Math.max(seconds - hops * latency, seconds / 10) / bytes;
  return { latency, bandwidth: 1 / quantile(long, 0.5, perByte, ({ bytes }) => bytes) };
}

/** The costs inside nodes, or between them, from the trace's own traffic. Undefined if it has none there. */
export function estimateCosts(
  sources: Sources,
  nodeOfRank: Int32Array,
  network: Network,
  isInside: boolean,
): LinkCosts | undefined {
  const messages = messageSamples(sources, nodeOfRank, isInside).map((sample) => ({
    ...sample,
    seconds: Math.max(0, sample.seconds - 2 * network.overhead),
  }));
  const collectives = collectiveSamples(observeCollectives(sources, nodeOfRank), network, isInside);
  if (messages.length + collectives.length === 0) return undefined;
  return fit(
    messages,
    collectives,
    isInside ? { latency: network.nodeLatency, bandwidth: network.nodeBandwidth } : network,
  );
}

/** A buffer holds a few packets. Messages that gain more than this had a faster link than was stated. */
const MAX_BURST_BYTES = 16384;
/** Over a longer stretch of traffic, a small error of the bandwidth would pass for a burst. */
const BURST_STRETCH_BYTES = 65536;
/** So large a share of the messages must be early, each by more latencies than clocks that are off could explain. */
const [EARLY_SHARE, EARLY_LATENCIES] = [0.05, 2];

/** Bursts are modelled if they spared this share of the time on the wire. Below it, acknowledgements make up for them. */
const SPARED_SHARE = 0.15;

/** How many bytes the links let through at once, judged by the messages that came sooner than the bandwidth allows. */
export function estimateBurst(sources: Sources, nodeOfRank: Int32Array, { latency, bandwidth }: Network): number {
  const { ticksPerSecond } = sources.run;
  const leads: number[] = [];
  let wire = 0;
  for (const transfers of sampleTransfers(sources, nodeOfRank, false)) {
    let [due, arrived, stretch] = [-Infinity, -Infinity, 0];
    for (const { start, end, bytes } of transfers.sort((a, b) => a.start - b.start)) {
      wire += bytes / bandwidth;
      stretch = (start < due ? stretch : 0) + bytes;
      due = Math.max(due, start) + (bytes / bandwidth) * ticksPerSecond;
      arrived = Math.max(arrived, end);
      if (stretch <= BURST_STRETCH_BYTES) leads.push((due - arrived) / ticksPerSecond + latency);
    }
  }
  const early = leads.filter((lead) => lead > EARLY_LATENCIES * latency).sort((a, b) => a - b);
  if (early.length <= EARLY_SHARE * leads.length || bandwidth === Infinity) return 0;
  // Each message shows only as much of the burst as it needed.
  const bytes = Math.round(early[Math.floor(0.95 * early.length)] * bandwidth) + HEADER_BYTES;
  const spared = early.reduce((sum, lead) => sum + lead, 0);
  return bytes <= MAX_BURST_BYTES && spared > SPARED_SHARE * wire ? bytes : 0;
}

/** An algorithm is taken to be the recorded one if it misses by less than this share, and far less than the default. */
const CLOSE_FIT = 0.1;

/** For each collective, the algorithm whose cost on the recorded network matches the trace, if the default's does not. */
export function recogniseAlgorithms(sources: Sources, nodeOfRank: Int32Array, network: Network): AlgorithmChoice {
  const observed = observeCollectives(sources, nodeOfRank);
  const choice: Partial<Record<Collective, Algorithm>> = {};
  for (const collective of ["barrier", "allreduce", "allgather", "alltoall", "reduce-scatter"] as const) {
    const own = observed.filter(({ operation }) => collectiveOf(operation) === collective);
    const errorOf = (algorithms: AlgorithmChoice): number =>
      own.reduce((sum, one) => sum + Math.abs(one.seconds - costOf(one, { ...network, algorithms })), 0);
    let limit = Math.min(errorOf({}) / 4, CLOSE_FIT * own.reduce((sum, { seconds }) => sum + seconds, 0));
    for (const algorithm of ALGORITHMS[collective]) {
      const error = errorOf({ [collective]: algorithm });
      if (error < limit) [choice[collective], limit] = [algorithm, error];
    }
  }
  return choice;
}
