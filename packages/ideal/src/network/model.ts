/** The ways in which a collective can be made of messages. */
export const ALGORITHMS = {
  barrier: ["dissemination", "recursive-doubling", "binomial"],
  bcast: ["binomial", "scatter-allgather", "linear"],
  reduce: ["binomial", "rabenseifner", "linear"],
  allreduce: ["recursive-doubling", "rabenseifner", "ring", "binomial"],
  gather: ["binomial", "linear"],
  scatter: ["binomial", "linear"],
  allgather: ["recursive-doubling", "ring", "bruck"],
  alltoall: ["pairwise", "bruck"],
  "reduce-scatter": ["recursive-halving", "ring"],
  scan: ["recursive-doubling", "linear"],
} as const;

export type Collective = keyof typeof ALGORITHMS;
export type Algorithm = (typeof ALGORITHMS)[Collective][number];
/** A collective that is not named gets the default for its size. */
export type AlgorithmChoice = Readonly<Partial<Record<Collective, Algorithm>>>;

/** Nodes with one full-duplex link each to a switch without limits. Times are in seconds, rates in payload bytes a second. */
export interface Network {
  readonly latency: number;
  readonly bandwidth: number;
  /** CPU time for a message, at each end. */
  readonly overhead: number;
  /** From this many bytes on, a message starts only when its receive is posted. */
  readonly eagerLimit: number;
  readonly nodeLatency: number;
  readonly nodeBandwidth: number;
  /** Ranks fill nodes in order, and share their node's link. */
  readonly ranksPerNode: number;
  /** By how much an all-to-all's bytes take longer than the links alone explain. */
  readonly alltoallContention: number;
  readonly algorithms: AlgorithmChoice;
}

export const DEFAULT_NETWORK: Network = {
  latency: 1.5e-6,
  bandwidth: 12.5e9,
  overhead: 0,
  eagerLimit: 65536,
  nodeLatency: 0.5e-6,
  nodeBandwidth: 10e9,
  ranksPerNode: 1,
  alltoallContention: 1,
  algorithms: {},
};

/** One message between two nodes, while `sharers` messages, itself included, cross the same link. */
export function messageSeconds({ latency, bandwidth, overhead }: Network, bytes: number, sharers = 1): number {
  return 2 * overhead + latency + (sharers * bytes) / bandwidth;
}

/** One message inside a node. */
export function nodeMessageSeconds({ nodeLatency, nodeBandwidth, overhead }: Network, bytes: number): number {
  return 2 * overhead + nodeLatency + bytes / nodeBandwidth;
}
