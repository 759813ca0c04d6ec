import { type Files, InputError, plural, type Run } from "@rankscope/core";
import { loadMachine, type Machine } from "@rankscope/core/schema";
import { describeShape, mostRanksOnANode, type Network, readPlacement, Switch, Torus } from "@rankscope/core/topology";
import type { PlacementOptions } from "../options.js";

/** The machine that a run is laid on, and the placements that are known beforehand. */
export interface Setup {
  readonly machine: Machine;
  readonly network: Network;
  readonly ranksPerNode: number;
  /** Undefined if the run does not say where its ranks ran. */
  readonly recorded?: Int32Array;
  /** From `--placement`. */
  readonly given?: Int32Array;
}

export async function setupOf(run: Run, options: PlacementOptions, files: Files): Promise<Setup> {
  const { ranks, system } = run.definitions;
  if (options.torus && options.mesh) throw new InputError("Give either --torus or --mesh. 4x2m mixes the two.");
  const machine = options.machine ? await loadMachine(options.machine, files) : {};
  const shape = options.torus ?? options.mesh ?? machine.network?.dimensions;
  const given = options.placement === undefined ? undefined : await readPlacement(run, options.placement, shape);
  const dimensions = shape ?? given?.topology.dimensions;
  const torus = dimensions && new Torus(dimensions);

  const recorded =
    system.nodeOfRank.length === ranks && !system.nodeOfRank.includes(-1) ? system.nodeOfRank : undefined;
  const asRecorded = recorded && mostRanksOnANode(recorded);
  // A run on one node says nothing about how it would be spread over a torus.
  const onTorus = torus && Math.max(Math.ceil(ranks / torus.nodes), asRecorded && asRecorded < ranks ? asRecorded : 1);
  const ranksPerNode =
    options.ranksPerNode ?? given?.ranksPerNode ?? machine.ranksPerNode ?? machine.cores ?? onTorus ?? asRecorded;
  if (!ranksPerNode) throw new InputError(`${run.path} does not say where its ranks ran. Give --ranks-per-node.`);

  const nodes = Math.ceil(ranks / ranksPerNode);
  if (torus && nodes > torus.nodes) {
    throw new InputError(
      `${plural(ranks, "rank")} at ${ranksPerNode} a node need ${nodes} nodes, and a ${describeShape(torus.dimensions)} ` +
        `has ${torus.nodes}. Give a larger --torus or --ranks-per-node.`,
    );
  }
  return {
    machine,
    network: torus ?? new Switch(Math.max(nodes, system.nodes.length, given?.topology.nodes ?? 0)),
    ranksPerNode: Math.min(ranksPerNode, ranks),
    recorded,
    given: given?.nodeOfRank,
  };
}
