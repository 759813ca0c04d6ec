import { key } from "../contracts/key.js";

/** One dimension of a torus or mesh. */
export interface Dimension {
  readonly size: number;
  readonly wraps: boolean;
}

/** How nodes are joined. Each direction of a cable is a link of its own, numbered from 0 up to `links`. */
export interface Topology {
  readonly nodes: number;
  readonly links: number;
  /** Undefined for a switch. */
  readonly dimensions?: readonly Dimension[];
  /** The most links that a route has. */
  readonly longestRoute: number;
  /** 0 inside a node, and 1 across a switch. */
  hops(from: number, to: number): number;
  /** Writes the links from one node to another into `links`, and returns their number. A switch has two: up and down. */
  route(from: number, to: number, links: Int32Array): number;
}

export interface Placement {
  readonly topology: Topology;
  readonly nodeOfRank: Int32Array;
  /** The most ranks that one node has. */
  readonly ranksPerNode: number;
}

/**
 * Reads an Open MPI rankfile, a Slurm host file or a file of coordinates, for the run's ranks. Without `dimensions`,
 * hosts hang on one switch, and coordinates span the smallest torus that holds them. Provided by @rankscope/metrics.
 */
export const READ_PLACEMENT =
  key<(path: string, dimensions?: readonly Dimension[]) => Promise<Placement>>("read-placement");

/** Makes a torus or mesh with dimension-ordered routing. Provided by @rankscope/metrics. */
export const MAKE_TORUS = key<(dimensions: readonly Dimension[]) => Topology>("make-torus");
