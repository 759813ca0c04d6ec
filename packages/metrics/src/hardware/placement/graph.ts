import type { Topology } from "@rankscope/core";
import { grown } from "@rankscope/core/internal";

/** The edges of vertex v run from `first[v]` up to `first[v + 1]`. No vertex has an edge to itself. */
export interface Graph {
  readonly size: number;
  readonly first: Int32Array;
  readonly peer: Int32Array;
  readonly bytes: Float64Array;
}

/** Builds a graph one vertex after the other, and sums the edges that have the same peer. */
export class GraphBuilder {
  private readonly first: Int32Array;
  /** By peer: where its latest edge is, plus one. */
  private readonly latest: Int32Array;
  private peer = new Int32Array(16);
  private bytes = new Float64Array(16);
  private edges = 0;
  private vertex = 0;

  constructor(private readonly size: number) {
    this.first = new Int32Array(size + 1);
    this.latest = new Int32Array(size);
  }

  add(peer: number, bytes: number): void {
    if (peer === this.vertex || !(bytes > 0)) return;
    if (this.latest[peer] <= this.first[this.vertex]) {
      if (this.edges === this.peer.length) {
        this.peer = grown(this.peer, this.edges + 1);
        this.bytes = grown(this.bytes, this.edges + 1);
      }
      this.peer[this.edges] = peer;
      this.latest[peer] = ++this.edges;
    }
    this.bytes[this.latest[peer] - 1] += bytes;
  }

  endVertex(): void {
    this.first[++this.vertex] = this.edges;
  }

  finish(): Graph {
    const { size, first, edges } = this;
    return { size, first, peer: this.peer.subarray(0, edges), bytes: this.bytes.subarray(0, edges) };
  }
}

/** A counting sort: the items of group g are `items[first[g]]` up to `items[first[g + 1]]`. */
export function membersOf(groupOf: Int32Array, groups: number): { first: Int32Array; items: Int32Array } {
  const first = new Int32Array(groups + 1);
  for (let item = 0; item < groupOf.length; item++) first[groupOf[item] + 1]++;
  for (let group = 0; group < groups; group++) first[group + 1] += first[group];
  const next = first.slice();
  const items = new Int32Array(groupOf.length);
  for (let item = 0; item < groupOf.length; item++) items[next[groupOf[item]]++] = item;
  return { first, items };
}

/** The graph in which both ends of an edge hold the bytes of both directions. */
export function undirected({ size, first, peer, bytes }: Graph): Graph {
  const sender = new Int32Array(peer.length);
  for (let vertex = 0; vertex < size; vertex++) sender.fill(vertex, first[vertex], first[vertex + 1]);
  const incoming = membersOf(peer, size);
  const builder = new GraphBuilder(size);
  for (let vertex = 0; vertex < size; vertex++) {
    for (let edge = first[vertex]; edge < first[vertex + 1]; edge++) builder.add(peer[edge], bytes[edge]);
    for (let at = incoming.first[vertex]; at < incoming.first[vertex + 1]; at++) {
      builder.add(sender[incoming.items[at]], bytes[incoming.items[at]]);
    }
    builder.endVertex();
  }
  return builder.finish();
}

/** The graph whose vertices are groups of vertices. */
export function contract({ first, peer, bytes }: Graph, groupOf: Int32Array, groups: number): Graph {
  const members = membersOf(groupOf, groups);
  const builder = new GraphBuilder(groups);
  for (let group = 0; group < groups; group++) {
    for (let at = members.first[group]; at < members.first[group + 1]; at++) {
      const vertex = members.items[at];
      for (let edge = first[vertex]; edge < first[vertex + 1]; edge++) builder.add(groupOf[peer[edge]], bytes[edge]);
    }
    builder.endVertex();
  }
  return builder.finish();
}

export function hopBytesOf({ size, first, peer, bytes }: Graph, nodeOf: Int32Array, topology: Topology): number {
  let total = 0;
  for (let vertex = 0; vertex < size; vertex++) {
    for (let edge = first[vertex]; edge < first[vertex + 1]; edge++) {
      total += bytes[edge] * topology.hops(nodeOf[vertex], nodeOf[peer[edge]]);
    }
  }
  return total;
}

/** The placement with the fewest hop-bytes, or the first of several. */
export function cheapest(graph: Graph, placements: Iterable<Int32Array>, topology: Topology): Int32Array | undefined {
  let best: Int32Array | undefined;
  let fewest = Number.POSITIVE_INFINITY;
  for (const nodeOf of placements) {
    const hopBytes = hopBytesOf(graph, nodeOf, topology);
    if (hopBytes < fewest) [best, fewest] = [nodeOf, hopBytes];
  }
  return best;
}
