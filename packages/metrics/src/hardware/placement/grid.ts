// Most programs number their ranks along a Cartesian grid. Tiles of that grid, folded into the torus, are a better
// placement than a general search finds.

import { sum } from "@rankscope/core/internal";
import type { Torus } from "@rankscope/core/topology";
import type { Graph } from "./graph.js";

/** A rank distance must carry this share of the bytes to count as a step along the grid. */
const MIN_STEP_SHARE = 0.01;
const MAX_GRID_DIMENSIONS = 6;
const MAX_CANDIDATES = 64;

/** The sizes of the grid, fastest first, whose steps carry the most bytes. */
export function inferGrid({ size, first, peer, bytes }: Graph): number[] {
  const byDistance = new Float64Array(size);
  for (let rank = 0; rank < size; rank++) {
    for (let edge = first[rank]; edge < first[rank + 1]; edge++) byDistance[Math.abs(peer[edge] - rank)] += bytes[edge];
  }
  const least = MIN_STEP_SHARE * sum(byDistance);
  // Each dimension's stride is a multiple of the one before, and divides the number of ranks.
  const chains = [{ strides: [1], bytes: 0 }];
  const heaviest = (some: typeof chains): (typeof chains)[0] => some.reduce((a, b) => (b.bytes > a.bytes ? b : a));
  for (let stride = 2; stride < size; stride++) {
    if (size % stride !== 0 || byDistance[stride] <= least) continue;
    const before = heaviest(chains.filter(({ strides }) => stride % strides[strides.length - 1] === 0));
    chains.push({ strides: [...before.strides, stride], bytes: before.bytes + byDistance[stride] });
  }
  const strides = heaviest(chains).strides.slice(0, MAX_GRID_DIMENSIONS);
  return strides.map((stride, axis) => (strides[axis + 1] ?? size) / stride);
}

/** The tiles of `volume` ranks that divide the grid. */
function tileShapes([size, ...rest]: readonly number[], volume: number): number[][] {
  if (size === undefined) return volume === 1 ? [[]] : [];
  return Array.from({ length: Math.min(size, volume) }, (_, index) => index + 1)
    .filter((side) => size % side === 0 && volume % side === 0)
    .flatMap((side) => tileShapes(rest, volume / side).map((shape) => [side, ...shape]));
}

/** For each point of a grid, the sum of what `offset` gives for its coordinates. */
function overGrid(sizes: readonly number[], offset: (axis: number, at: number) => number): Int32Array {
  const sums = new Int32Array(sizes.reduce((a, b) => a * b, 1));
  let filled = 1;
  for (const [axis, size] of sizes.entries()) {
    for (let at = size - 1; at >= 0; at--) {
      const added = offset(axis, at);
      for (let point = 0; point < filled; point++) sums[at * filled + point] = sums[point] + added;
    }
    filled *= size;
  }
  return sums;
}

export interface Tiling {
  /** How many tiles lie along each dimension of the grid. */
  readonly sizes: readonly number[];
  readonly tileOfRank: Int32Array;
}

/** The ways to cut a grid into tiles of one node's ranks, the most compact first. */
export function tilings(grid: readonly number[], ranksPerNode: number): Tiling[] {
  const surface = (shape: number[]): number => sum(shape.map((side, axis) => (side === grid[axis] ? 0 : 1 / side)));
  const shapes = tileShapes(grid, ranksPerNode).sort((a, b) => surface(a) - surface(b));
  return shapes.slice(0, MAX_CANDIDATES).map((shape) => {
    const sizes = grid.map((size, axis) => size / shape[axis]);
    const stride = (axis: number): number => sizes.slice(0, axis).reduce((a, b) => a * b, 1);
    return { sizes, tileOfRank: overGrid(grid, (axis, at) => Math.floor(at / shape[axis]) * stride(axis)) };
  });
}

/** The ways to give each dimension of the grid enough of the torus' dimensions, from `axis` on. */
function* shareAxes(needed: readonly number[], torus: Torus, axis: number): Generator<number[][]> {
  const room = torus.sizes.subarray(axis).reduce((a, b) => a * b, 1);
  if (needed.reduce((a, b) => a * b, 1) > room) return;
  if (needed.every((size) => size === 1)) return yield needed.map(() => []);
  for (const [owner, size] of needed.entries()) {
    if (size === 1 || torus.sizes[axis] === 1) continue;
    for (const axes of shareAxes(needed.with(owner, Math.ceil(size / torus.sizes[axis])), torus, axis + 1)) {
      yield axes.with(owner, [axis, ...axes[owner]]);
    }
  }
  yield* shareAxes(needed, torus, axis + 1);
}

/** Placements of a grid of tiles in which each of its dimensions snakes through some of the torus', a hop a step. */
export function* foldings(sizes: readonly number[], torus: Torus): Generator<Int32Array> {
  let count = 0;
  for (const axes of shareAxes(sizes, torus, 0)) {
    yield overGrid(sizes, (owner, at) => {
      let node = 0;
      let rest = at;
      for (const axis of axes[owner]) {
        const size = torus.sizes[axis];
        const digit = rest % size;
        rest = Math.floor(rest / size);
        node += (rest % 2 === 0 ? digit : size - 1 - digit) * torus.strides[axis];
      }
      return node;
    });
    if (++count === MAX_CANDIDATES) return;
  }
}
