import { sum } from "@rankscope/core/internal";
import { type Network, Torus } from "@rankscope/core/topology";
import type { Graph } from "./graph.js";
import type { Random } from "./random.js";

/** About how many edges all attempted swaps may cover. */
const EDGE_BUDGET = 6e6;
const MAX_SWAPS_PER_VERTEX = 4000;
/** The starting temperature, in mean edges' bytes. It loosens a good placement without melting it. */
const HEAT = 0.5;

/** Simulated annealing: swaps vertices into, or on a torus next to, the nodes of their partners. */
export function anneal(
  graph: Graph,
  start: Int32Array,
  network: Network,
  capacity: number,
  random: Random,
): Int32Array {
  const { size, first, peer, bytes } = graph;
  const nodeOf = start.slice();
  if (peer.length === 0) return nodeOf;
  const occupants: (number[] | undefined)[] = new Array(network.nodes);
  for (const [vertex, node] of nodeOf.entries()) {
    occupants[node] ??= [];
    occupants[node].push(vertex);
  }

  /** By how much the hop-bytes grow if `vertex` moves. Its distance to the one that it swaps with stays the same. */
  function growth(vertex: number, from: number, to: number, swapped: number): number {
    let total = 0;
    for (let edge = first[vertex]; edge < first[vertex + 1]; edge++) {
      const node = nodeOf[peer[edge]];
      if (peer[edge] !== swapped) total += bytes[edge] * (network.hops(to, node) - network.hops(from, node));
    }
    return total;
  }

  const swaps = Math.min(MAX_SWAPS_PER_VERTEX * size, (EDGE_BUDGET * size) / peer.length);
  const hottest = (HEAT * sum(bytes)) / bytes.length;
  for (let swap = 0; swap < swaps; swap++) {
    const vertex = random.below(size);
    const edges = first[vertex + 1] - first[vertex];
    if (edges === 0) continue;
    const from = nodeOf[vertex];
    let to = nodeOf[peer[first[vertex] + random.below(edges)]];
    if (network instanceof Torus && random.below(capacity) === 0) {
      to = network.step(to, random.below(network.sizes.length), random.next() < 0.5);
    }
    if (to === from) continue;
    const slot = random.below(capacity);
    const target = occupants[to] ?? [];
    const other = slot < target.length ? target[slot] : -1;
    const change = growth(vertex, from, to, other) + (other < 0 ? 0 : growth(other, to, from, vertex));
    if (change > 0 && random.next() >= Math.exp(-change / (hottest * (1 - swap / swaps)))) continue;

    const source = occupants[from] as number[];
    if (other < 0) source.splice(source.indexOf(vertex), 1);
    else source[source.indexOf(vertex)] = other;
    if (other >= 0) nodeOf[other] = from;
    target[Math.min(slot, target.length)] = vertex;
    occupants[to] = target;
    nodeOf[vertex] = to;
  }
  return nodeOf;
}
