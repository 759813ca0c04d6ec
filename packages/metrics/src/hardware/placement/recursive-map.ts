import { type Network, Torus } from "@rankscope/core/topology";
import { maxIndex } from "d3-array";
import { bisect } from "./bisect.js";
import { type Graph, GraphBuilder } from "./graph.js";
import type { Random } from "./random.js";

/** A block of nodes. The nodes of a switch are a line. */
interface Box {
  readonly low: readonly number[];
  readonly size: readonly number[];
}

/** About how many edges all tries of all bisections may cover. */
const EDGE_BUDGET = 1.5e6;
const MAX_TRIES = 32;

const volume = ({ size }: Box): number => size.reduce((a, b) => a * b, 1);

function halves({ low, size }: Box): [Box, Box, number] {
  const axis = maxIndex(size);
  // Nine nodes are split 6 to 3, not 5 to 4, so that a regular pattern can be cut along straight lines.
  const parts = [2, 3, 5].find((factor) => size[axis] % factor === 0) ?? size[axis];
  const lower = (size[axis] / parts) * Math.ceil(parts / 2);
  return [
    { low, size: size.with(axis, lower) },
    { low: low.with(axis, low[axis] + lower), size: size.with(axis, size[axis] - lower) },
    axis,
  ];
}

/** The distance between the centres of two boxes along one dimension. */
function gap(a: Box, b: Box, axis: number, torus: Torus): number {
  const { size, wraps } = torus.dimensions[axis];
  // A ring has no centre: it is as near to one box as to any other.
  if (wraps && b.size[axis] === size) return 0;
  const distance = Math.abs(a.low[axis] + a.size[axis] / 2 - b.low[axis] - b.size[axis] / 2);
  return wraps ? Math.min(distance, size - distance) : distance;
}

/**
 * Dual recursive bisection: halves the machine and the graph together, so that few bytes cross between the halves and
 * each vertex ends up in the half that is nearer to its partners elsewhere. Returns each vertex's node.
 */
export function mapRecursively(graph: Graph, network: Network, capacity: number, random: Random): Int32Array {
  const { first, peer, bytes } = graph;
  const torus = network instanceof Torus ? network : undefined;
  const sizes = torus ? [...torus.sizes] : [network.nodes];
  const levels = Math.log2(graph.size / capacity + 1);
  const tries = Math.min(MAX_TRIES, Math.ceil(EDGE_BUDGET / (levels * (peer.length + graph.size))));
  const whole: Box = { low: sizes.map(() => 0), size: sizes };
  const boxOf: Box[] = new Array(graph.size).fill(whole);
  const localId = new Int32Array(graph.size);

  function split(box: Box, vertices: Int32Array, [lower, upper, axis]: [Box, Box, number]): Uint8Array {
    const target = volume(lower) * capacity;
    if (vertices.length <= target) return new Uint8Array(vertices.length);
    for (const [id, vertex] of vertices.entries()) localId[vertex] = id;
    const builder = new GraphBuilder(vertices.length);
    const pull = new Float64Array(vertices.length);
    const apart = torus ? gap(lower, upper, axis, torus) : 1;
    for (const [id, vertex] of vertices.entries()) {
      for (let edge = first[vertex]; edge < first[vertex + 1]; edge++) {
        const other = boxOf[peer[edge]];
        if (other === box) builder.add(localId[peer[edge]], bytes[edge] * apart);
        else if (torus) pull[id] += bytes[edge] * (gap(upper, other, axis, torus) - gap(lower, other, axis, torus));
      }
      builder.endVertex();
    }
    const weight = new Int32Array(vertices.length).fill(1);
    return bisect({ graph: builder.finish(), weight, pull, target }, tries, random);
  }

  // Level by level, so that the partners elsewhere are placed about as finely as the vertices being split.
  const queue: [Box, Int32Array][] = [[whole, localId.map((_, vertex) => vertex)]];
  for (const [box, vertices] of queue) {
    if (volume(box) === 1 || vertices.length === 0) continue;
    const parts = halves(box);
    const side = split(box, vertices, parts);
    for (const half of [0, 1] as const) {
      const members = vertices.filter((_, id) => side[id] === half);
      for (const vertex of members) boxOf[vertex] = parts[half];
      queue.push([parts[half], members]);
    }
  }
  return Int32Array.from(boxOf, ({ low }) => low.reduce((node, at, axis) => node * sizes[axis] + at, 0));
}
