import { type Network, Switch } from "@rankscope/core/topology";
import type { Graph } from "./graph.js";

export interface Cost {
  readonly offNodeBytes: number;
  readonly hopBytes: number;
  readonly maxLinkBytes: number;
  /** Null if no link is used. */
  readonly busiestLink: string | null;
}

/** Routes traffic over a network, for one placement after the other. */
export class Router {
  /** Bytes by link, of the latest placement. */
  readonly loads: Float64Array;
  private readonly route: Int32Array;

  constructor(
    private readonly traffic: Graph,
    private readonly network: Network,
  ) {
    this.loads = new Float64Array(network.links);
    this.route = new Int32Array(network.longestRoute);
  }

  cost(nodeOfRank: Int32Array): Cost {
    const { network, loads, route } = this;
    const { size, first, peer, bytes } = this.traffic;
    loads.fill(0);
    let offNodeBytes = 0;
    let linkBytes = 0;
    for (let rank = 0; rank < size; rank++) {
      const from = nodeOfRank[rank];
      for (let edge = first[rank]; edge < first[rank + 1]; edge++) {
        const to = nodeOfRank[peer[edge]];
        if (to === from) continue;
        const links = network.route(from, to, route);
        for (let hop = 0; hop < links; hop++) loads[route[hop]] += bytes[edge];
        offNodeBytes += bytes[edge];
        linkBytes += bytes[edge] * links;
      }
    }
    let busiest = 0;
    for (let link = 1; link < loads.length; link++) if (loads[link] > loads[busiest]) busiest = link;
    return {
      offNodeBytes,
      hopBytes: network instanceof Switch ? offNodeBytes : linkBytes,
      maxLinkBytes: loads[busiest],
      busiestLink: offNodeBytes > 0 ? network.linkName(busiest) : null,
    };
  }
}
