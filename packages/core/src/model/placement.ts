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
