import type { Dimension, Topology } from "../model/placement.js";

/** The names of a torus' dimensions. T stands for the place within a node. */
export const DIMENSION_LETTERS = "ABCDEFGHIJKL";

/** Nodes that each have one cable to a switch that never blocks. Link 2n leaves node n, and 2n + 1 enters it. */
export class Switch implements Topology {
  readonly links: number;
  readonly longestRoute = 2;

  constructor(readonly nodes: number) {
    this.links = 2 * nodes;
  }

  hops(from: number, to: number): number {
    return from === to ? 0 : 1;
  }

  route(from: number, to: number, links: Int32Array): number {
    if (from === to) return 0;
    links[0] = 2 * from;
    links[1] = 2 * to + 1;
    return 2;
  }

  linkName(link: number): string {
    return `${link % 2 === 0 ? "out of" : "into"} node ${link >> 1}`;
  }
}

/**
 * A torus or mesh. Nodes are numbered with the last dimension changing fastest. A route corrects the first dimension
 * first, the shorter way round, and upwards where both ways are as long.
 */
export class Torus implements Topology {
  readonly nodes: number;
  readonly links: number;
  readonly longestRoute: number;
  readonly sizes: Int32Array;
  /** What one step along each dimension adds to a node's number. */
  readonly strides: Int32Array;
  /** Half the size of a dimension that wraps; no distance is greater in one that does not. */
  private readonly reach: Int32Array;
  /** By node, then dimension. */
  private readonly coordinates: Int32Array;

  constructor(readonly dimensions: readonly Dimension[]) {
    const { length } = dimensions;
    this.sizes = Int32Array.from(dimensions, ({ size }) => size);
    this.strides = this.sizes.map((_, axis) => this.sizes.subarray(axis + 1).reduce((a, b) => a * b, 1));
    this.reach = Int32Array.from(dimensions, ({ size, wraps }) => (wraps ? size >> 1 : size - 1));
    this.nodes = this.sizes[0] * this.strides[0];
    this.links = 2 * length * this.nodes;
    this.longestRoute = this.reach.reduce((a, b) => a + b, 0);
    this.coordinates = new Int32Array(this.nodes * length).map(
      (_, at) => Math.floor(Math.floor(at / length) / this.strides[at % length]) % this.sizes[at % length],
    );
  }

  coordinatesOf(node: number): Int32Array {
    return this.coordinates.subarray(node * this.sizes.length, (node + 1) * this.sizes.length);
  }

  hops(from: number, to: number): number {
    const { coordinates, sizes, reach } = this;
    const { length } = sizes;
    let hops = 0;
    for (let axis = 0; axis < length; axis++) {
      const distance = Math.abs(coordinates[from * length + axis] - coordinates[to * length + axis]);
      hops += distance > reach[axis] ? sizes[axis] - distance : distance;
    }
    return hops;
  }

  route(from: number, to: number, links: Int32Array): number {
    const { coordinates, sizes } = this;
    const { length } = sizes;
    let count = 0;
    for (let axis = 0, node = from; node !== to; axis++) {
      const offset = coordinates[to * length + axis] - coordinates[from * length + axis];
      if (offset === 0) continue;
      const upwards = offset > 0 ? offset : offset + sizes[axis];
      const isUp = this.dimensions[axis].wraps ? upwards <= this.reach[axis] : offset > 0;
      for (let steps = isUp ? upwards : sizes[axis] - upwards; steps > 0; steps--) {
        links[count++] = 2 * (node * length + axis) + (isUp ? 0 : 1);
        node = this.step(node, axis, isUp);
      }
    }
    return count;
  }

  /** The next node along a dimension. Past the edge of a mesh, that is the one at the other edge. */
  step(node: number, axis: number, isUp: boolean): number {
    const at = this.coordinates[node * this.sizes.length + axis];
    const last = this.sizes[axis] - 1;
    return node + this.strides[axis] * (isUp ? (at === last ? -last : 1) : at === 0 ? last : -1);
  }

  linkName(link: number): string {
    const { length } = this.sizes;
    const from = this.coordinatesOf(Math.floor(link / (2 * length))).join(",");
    return `${DIMENSION_LETTERS[(link >> 1) % length]}${link % 2 === 0 ? "+" : "-"} from (${from})`;
  }
}

export type Network = Switch | Torus;

export function describeShape(dimensions: readonly Dimension[]): string {
  const isMesh = dimensions.every(({ wraps }) => !wraps);
  const sizes = dimensions.map(({ size, wraps }) => `${size}${wraps || isMesh ? "" : "m"}`);
  return `${sizes.join("x")} ${isMesh ? "mesh" : "torus"}`;
}
