import { InputError, plural, type Run } from "@rankscope/core";
import type { Machine } from "@rankscope/core/schema";
import { readPlacement, Torus } from "@rankscope/core/topology";
import type { Network } from "../network/model.js";
import { blockPlacement, type Setup } from "../simulation/setup.js";
import type { PredictOptions } from "./options.js";

/** Lays the ranks on a network as a placement file says, or in order on a torus or mesh. Undefined without either. */
export async function placerOf(
  run: Run,
  options: PredictOptions,
  machine: Machine,
): Promise<((network: Network) => Setup) | undefined> {
  if (options.torus && options.mesh) throw new InputError("Give either --torus or --mesh.");
  const dimensions = options.torus ?? options.mesh ?? machine.network?.dimensions;
  const hopLatency = options.hopLatency ?? machine.network?.hopLatency;
  if (options.placement !== undefined) {
    if (options.ranksPerNode) {
      throw new InputError("Give either --placement or --ranks-per-node: a placement has its own.");
    }
    const { ranksPerNode, ...placement } = await readPlacement(run, options.placement, dimensions);
    return (network) => ({ network: { ...network, ranksPerNode }, ...placement, hopLatency });
  }
  if (!dimensions) {
    if (options.hopLatency === undefined) return undefined;
    throw new InputError("--hop-latency needs --torus or --mesh: across a switch, every message makes one hop.");
  }
  const topology = new Torus(dimensions);
  const { ranks } = run.definitions;
  return (network) => {
    const nodes = Math.ceil(ranks / network.ranksPerNode);
    if (nodes > topology.nodes) {
      throw new InputError(
        `${run.path}: with ${plural(network.ranksPerNode, "rank")} a node it needs ${plural(nodes, "node")}, and the ` +
          `network has ${plural(topology.nodes, "node")}. Give a larger --torus or --mesh, or more --ranks-per-node.`,
      );
    }
    return { network, nodeOfRank: blockPlacement(ranks, network.ranksPerNode), topology, hopLatency };
  };
}
