import { type Network, Switch, Torus } from "@rankscope/core/topology";
import { anneal } from "./anneal.js";
import { cheapest, contract, type Graph, undirected } from "./graph.js";
import { foldings, inferGrid, tilings } from "./grid.js";
import { Random } from "./random.js";
import { mapRecursively } from "./recursive-map.js";

/** Small graphs are grouped several times over, until this many edges have been covered. */
const RESTART_EDGES = 6000;
const MAX_RESTARTS = 4;

/**
 * Looks for the placement with the fewest hop-bytes: groups the ranks into nodes, lays the groups on the torus, and
 * then swaps single ranks. The result is never worse than `known`, and is `known` itself unless it is better.
 */
export function searchPlacement(traffic: Graph, network: Network, ranksPerNode: number, known: Int32Array): Int32Array {
  const graph = undirected(traffic);
  const random = new Random();
  const groups = new Switch(Math.ceil(graph.size / ranksPerNode));
  const bestOf = (placements: Int32Array[], on = network): Int32Array => cheapest(graph, placements, on) as Int32Array;

  const tiled = tilings(inferGrid(graph), ranksPerNode);
  const groupings = tiled.map(({ tileOfRank }) => tileOfRank);
  // With one rank a node every grouping is the same, and the one tiling is it.
  const restarts = ranksPerNode === 1 ? 0 : Math.min(MAX_RESTARTS, RESTART_EDGES / (graph.peer.length + graph.size));
  for (let restart = 0; restart < restarts; restart++) {
    groupings.push(mapRecursively(graph, groups, ranksPerNode, random));
  }
  const groupOf = bestOf(groupings, groups);

  const candidates = [known];
  if (network instanceof Torus) {
    const between = contract(graph, groupOf, groups.nodes);
    const mapped = mapRecursively(between, network, 1, random);
    for (const nodeOf of [mapped, anneal(between, mapped, network, 1, random)]) {
      candidates.push(groupOf.map((group) => nodeOf[group]));
    }
    for (const { sizes, tileOfRank } of tiled) {
      const nodeOf = cheapest(contract(graph, tileOfRank, groups.nodes), foldings(sizes, network), network);
      if (nodeOf) candidates.push(tileOfRank.map((tile) => nodeOf[tile]));
    }
  } else candidates.push(groupOf);

  const best = bestOf(candidates);
  return bestOf([best, anneal(graph, best, network, ranksPerNode, random)]);
}
