import { CollectiveOp } from "@rankscope/core";
import { type Algorithm, type Collective, messageSeconds, type Network, nodeMessageSeconds } from "./model.js";

const COLLECTIVE_OF: Readonly<Record<number, Collective>> = {
  [CollectiveOp.Bcast]: "bcast",
  [CollectiveOp.Gather]: "gather",
  [CollectiveOp.Gatherv]: "gather",
  [CollectiveOp.Scatter]: "scatter",
  [CollectiveOp.Scatterv]: "scatter",
  [CollectiveOp.Allgather]: "allgather",
  [CollectiveOp.Allgatherv]: "allgather",
  [CollectiveOp.Alltoall]: "alltoall",
  [CollectiveOp.Alltoallv]: "alltoall",
  [CollectiveOp.Alltoallw]: "alltoall",
  [CollectiveOp.Allreduce]: "allreduce",
  [CollectiveOp.Reduce]: "reduce",
  [CollectiveOp.ReduceScatter]: "reduce-scatter",
  [CollectiveOp.ReduceScatterBlock]: "reduce-scatter",
  [CollectiveOp.Scan]: "scan",
  [CollectiveOp.Exscan]: "scan",
};

/** The collective that a `CollectiveOp` is modelled as. Creating a communicator counts as a barrier. */
export function collectiveOf(operation: number): Collective {
  return COLLECTIVE_OF[operation] ?? "barrier";
}

/** Those whose members need not all wait for each other. */
export const ROOTED: readonly Collective[] = ["bcast", "reduce", "gather", "scatter", "scan"];

/** Latency decides for short messages, and bandwidth for long ones. The switch points are near those of MPI libraries. */
export function defaultAlgorithm(collective: Collective, ranks: number, bytes: number): Algorithm {
  switch (collective) {
    case "barrier":
      return "dissemination";
    case "bcast":
      return ranks >= 8 && bytes >= 512 << 10 ? "scatter-allgather" : "binomial";
    case "reduce":
      return ranks >= 4 && bytes >= 512 << 10 ? "rabenseifner" : "binomial";
    case "allreduce":
      return ranks >= 4 && bytes >= 64 << 10 ? "rabenseifner" : "recursive-doubling";
    case "allgather":
      return ranks * bytes >= 512 << 10 ? "ring" : "recursive-doubling";
    case "alltoall":
      return ranks >= 8 && bytes <= 256 ? "bruck" : "pairwise";
    case "reduce-scatter":
      return ranks * bytes >= 512 << 10 ? "ring" : "recursive-halving";
    case "scan":
      return "recursive-doubling";
    default:
      return "binomial";
  }
}

/**
 * A collective's time when all ranks enter together, in closed form. `bytes` is one rank's share: the buffer of a
 * bcast, reduce, allreduce or scan, one block of a gather, scatter, allgather or reduce-scatter, and one pair's part of
 * an alltoall. Ranks fill nodes in order, so partners that are near each other exchange inside a node.
 */
export function collectiveSeconds(
  collective: Collective,
  ranks: number,
  bytes: number,
  network: Network,
  algorithm: Algorithm = network.algorithms[collective] ?? defaultAlgorithm(collective, ranks, bytes),
): number {
  if (ranks < 2) return 0;
  const perNode = Math.min(ranks, network.ranksPerNode);
  const size = collective === "barrier" ? 0 : bytes * (collective === "alltoall" ? network.alltoallContention : 1);
  const inside = (length: number): number => nodeMessageSeconds(network, length);
  const across = (length: number, sharers: number): number =>
    perNode === ranks ? inside(length) : messageSeconds(network, length, sharers);
  /** Rounds at distances 1, 2, 4 and so on. In a tree one rank of a node sends, otherwise all do. */
  const doubling = (lengthAt: (distance: number) => number, sharers: number): number => {
    let seconds = 0;
    for (let distance = 1; distance < ranks; distance *= 2) {
      seconds += distance < perNode ? inside(lengthAt(distance)) : across(lengthAt(distance), sharers);
    }
    return seconds;
  };
  const blocks = (block: number) => (distance: number) => block * Math.min(distance, ranks - distance);
  const halves = (distance: number): number => size / (2 * distance);
  const ring = (length: number): number => (ranks - 1) * across(length, 1);

  switch (algorithm) {
    case "linear":
      if (collective === "scan") return ring(size);
      return Math.max(across((ranks - perNode) * size, 1), perNode > 1 ? inside((perNode - 1) * size) : 0);
    case "binomial":
      if (collective === "gather" || collective === "scatter") return doubling(blocks(size), 1);
      return doubling(() => size, 1) * (collective === "allreduce" || collective === "barrier" ? 2 : 1);
    case "ring":
      return collective === "allreduce" ? 2 * ring(size / ranks) : ring(size);
    case "scatter-allgather":
      return doubling(blocks(size / ranks), 1) + doubling(blocks(size / ranks), perNode);
    case "rabenseifner":
      return doubling(halves, perNode) + doubling(halves, collective === "reduce" ? 1 : perNode);
    case "recursive-halving":
      return doubling(blocks(size), perNode);
    case "pairwise":
      return (perNode - 1) * inside(size) + (ranks - perNode) * across(size, perNode);
    case "bruck":
      return doubling(collective === "alltoall" ? () => (size * ranks) / 2 : blocks(size), perNode);
    default:
      return doubling(collective === "allgather" ? blocks(size) : () => size, perNode);
  }
}

export interface AlltoallMeasurement {
  readonly ranks: number;
  /** For one pair. */
  readonly bytes: number;
  readonly seconds: number;
}

/** The `alltoallContention` that explains measured all-to-all times best, by least squares. It is at least 1. */
export function fitAlltoallContention(measurements: readonly AlltoallMeasurement[], network: Network): number {
  let products = 0;
  let squares = 0;
  for (const { ranks, bytes, seconds } of measurements) {
    const at = (alltoallContention: number): number =>
      collectiveSeconds("alltoall", ranks, bytes, { ...network, alltoallContention });
    const slope = at(1) - at(0);
    products += slope * (seconds - at(0));
    squares += slope * slope;
  }
  return squares > 0 ? Math.max(1, products / squares) : 1;
}
