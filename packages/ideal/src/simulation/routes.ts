import type { Setup } from "./setup.js";

/** Answers the kernel's questions about the way from one rank to another. Times are in ticks. */
export class Routes {
  readonly longest: number;

  constructor(
    private readonly setup: Setup,
    private readonly ticksPerSecond: number,
  ) {
    this.longest = setup.topology?.longestRoute ?? 2;
  }

  /** Writes the links' numbers, and returns how many. On one switch, each node has a link out and a link in. */
  links(source: number, target: number, into: Int32Array): number {
    const { nodeOfRank, topology } = this.setup;
    const [from, to] = [nodeOfRank[source], nodeOfRank[target]];
    if (from === to) return 0;
    if (topology) return topology.route(from, to, into);
    into.set([2 * from, 2 * to + 1]);
    return 2;
  }

  latency(source: number, target: number): number {
    const { network, nodeOfRank, topology, hopLatency = 0 } = this.setup;
    const [from, to] = [nodeOfRank[source], nodeOfRank[target]];
    if (from === to) return network.nodeLatency * this.ticksPerSecond;
    return (network.latency + hopLatency * ((topology?.hops(from, to) ?? 1) - 1)) * this.ticksPerSecond;
  }

  ticksPerByte(source: number, target: number): number {
    const { network, nodeOfRank } = this.setup;
    return (
      this.ticksPerSecond / (nodeOfRank[source] === nodeOfRank[target] ? network.nodeBandwidth : network.bandwidth)
    );
  }
}
