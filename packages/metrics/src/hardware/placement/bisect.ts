import { max } from "d3-array";
import { GainHeap } from "./gain-heap.js";
import { contract, type Graph } from "./graph.js";
import type { Random } from "./random.js";

/** Split an undirected graph into sides 0 and 1, at the least cost: the bytes between the sides plus the pulls. */
export interface Bisection {
  readonly graph: Graph;
  /** How many of the finest graph's vertices each vertex stands for. */
  readonly weight: Int32Array;
  /** What a vertex costs more on side 1 than on side 0, through its edges to the rest of the machine. */
  readonly pull: Float64Array;
  /** The weight that side 0 must have. */
  readonly target: number;
}

interface Split {
  readonly side: Uint8Array;
  readonly cost: number;
}

const COARSEST_SIZE = 32;
const SEEDS = 3;
const MAX_PASSES = 8;

/** Fiduccia-Mattheyses refinement: moves each vertex once, uphill too, and goes back to the best balanced state. */
class Refiner {
  private readonly gains: Float64Array;
  private readonly heaps: readonly GainHeap[];
  private readonly isMoved: Uint8Array;
  private readonly moves: Int32Array;
  /** A split this far from the target counts as balanced. It is 0 on the finest graph. */
  private readonly tolerance: number;
  private cost = 0;
  /** Side 0's weight above the target. */
  private excess = 0;

  constructor(private readonly problem: Bisection) {
    const { size } = problem.graph;
    this.gains = new Float64Array(size);
    this.heaps = [new GainHeap(this.gains), new GainHeap(this.gains)];
    this.isMoved = new Uint8Array(size);
    this.moves = new Int32Array(size);
    this.tolerance = (max(problem.weight) || 1) - 1;
  }

  refine(side: Uint8Array): Split {
    for (let pass = 0; pass < MAX_PASSES && this.improve(side); pass++);
    return { side, cost: this.cost };
  }

  private get imbalance(): number {
    return Math.max(0, Math.abs(this.excess) - this.tolerance);
  }

  private start(side: Uint8Array): void {
    const { graph, weight, pull, target } = this.problem;
    const { first, peer, bytes } = graph;
    this.cost = 0;
    this.excess = -target;
    this.isMoved.fill(0);
    for (const heap of this.heaps) heap.clear();
    for (let vertex = 0; vertex < graph.size; vertex++) {
      let across = 0;
      let within = 0;
      for (let edge = first[vertex]; edge < first[vertex + 1]; edge++) {
        if (side[peer[edge]] === side[vertex]) within += bytes[edge];
        else across += bytes[edge];
      }
      this.gains[vertex] = across - within + (side[vertex] === 1 ? pull[vertex] : -pull[vertex]);
      if (side[vertex] === 1) this.cost += across + pull[vertex];
      else this.excess += weight[vertex];
      if (across > 0 || pull[vertex] !== 0) this.heaps[side[vertex]].update(vertex);
    }
  }

  /** The side to move a vertex from, or -1 if there is none to move. */
  private nextSide(side: Uint8Array): number {
    const { heaps, gains, excess } = this;
    if (Math.abs(excess) <= this.tolerance + 1 && heaps[0].length > 0 && heaps[1].length > 0) {
      return gains[heaps[0].top] > gains[heaps[1].top] ? 0 : 1;
    }
    const heavy = excess > 0 ? 0 : 1;
    if (heaps[heavy].length === 0 && this.imbalance > 0) {
      // No border is left to move, as in a graph of several pieces.
      for (let vertex = 0; vertex < side.length; vertex++) {
        if (side[vertex] === heavy && this.isMoved[vertex] === 0) heaps[heavy].update(vertex);
      }
    }
    return heaps[heavy].length > 0 ? heavy : -1;
  }

  private move(vertex: number, side: Uint8Array): void {
    const { first, peer, bytes } = this.problem.graph;
    const { gains } = this;
    this.cost -= gains[vertex];
    this.excess += (side[vertex] === 1 ? 1 : -1) * this.problem.weight[vertex];
    this.isMoved[vertex] = 1;
    side[vertex] ^= 1;
    for (let edge = first[vertex]; edge < first[vertex + 1]; edge++) {
      const other = peer[edge];
      if (this.isMoved[other] === 1) continue;
      gains[other] += (side[other] === side[vertex] ? -2 : 2) * bytes[edge];
      this.heaps[side[other]].update(other);
    }
  }

  private improve(side: Uint8Array): boolean {
    this.start(side);
    const patience = 16 + 4 * Math.sqrt(side.length);
    let { cost, imbalance } = this;
    let kept = 0;
    let moved = 0;
    while (moved - kept < patience) {
      const from = this.nextSide(side);
      if (from < 0) break;
      const vertex = this.heaps[from].pop();
      this.move(vertex, side);
      this.moves[moved++] = vertex;
      if (this.imbalance < imbalance || (this.imbalance === imbalance && this.cost < cost)) {
        ({ cost, imbalance } = this);
        kept = moved;
      }
    }
    while (moved > kept) side[this.moves[--moved]] ^= 1;
    this.cost = cost;
    return kept > 0;
  }
}

/** Merges each vertex with the free neighbour that it exchanges most with, for their weight. */
function coarsen({ graph, weight, pull, target }: Bisection, random: Random): [Bisection, Int32Array] {
  const { size, first, peer, bytes } = graph;
  const groupOf = new Int32Array(size).fill(-1);
  let groups = 0;
  for (const vertex of random.permutation(size)) {
    if (groupOf[vertex] >= 0) continue;
    let mate = vertex;
    let best = 0;
    for (let edge = first[vertex]; edge < first[vertex + 1]; edge++) {
      if (groupOf[peer[edge]] >= 0) continue;
      const rating = (bytes[edge] / weight[peer[edge]]) * (1 + random.next() / 64);
      if (rating <= best) continue;
      mate = peer[edge];
      best = rating;
    }
    groupOf[vertex] = groupOf[mate] = groups++;
  }
  const coarse = { weight: new Int32Array(groups), pull: new Float64Array(groups) };
  for (let vertex = 0; vertex < size; vertex++) {
    coarse.weight[groupOf[vertex]] += weight[vertex];
    coarse.pull[groupOf[vertex]] += pull[vertex];
  }
  return [{ ...coarse, graph: contract(graph, groupOf, groups), target }, groupOf];
}

function bestOf(tries: number, attempt: () => Split): Split {
  let best = attempt();
  for (let tried = 1; tried < tries; tried++) {
    const split = attempt();
    if (split.cost < best.cost) best = split;
  }
  return best;
}

function multilevel(problem: Bisection, refiner: Refiner, random: Random): Split {
  const { size } = problem.graph;
  const [coarse, groupOf] = size > COARSEST_SIZE ? coarsen(problem, random) : [];
  if (coarse && groupOf && coarse.graph.size < 0.9 * size) {
    const { side } = multilevel(coarse, new Refiner(coarse), random);
    return refiner.refine(new Uint8Array(size).map((_, vertex) => side[groupOf[vertex]]));
  }
  // Restoring the balance grows side 0 around its one seed.
  return bestOf(SEEDS, () => {
    const seed = random.below(size);
    return refiner.refine(new Uint8Array(size).fill(1).fill(0, seed, seed + 1));
  });
}

/** Each vertex's side in the best of several multilevel bisections. Side 0 meets the target if all weights are 1. */
export function bisect(problem: Bisection, tries: number, random: Random): Uint8Array {
  const refiner = new Refiner(problem);
  return bestOf(tries, () => multilevel(problem, refiner, random)).side;
}
