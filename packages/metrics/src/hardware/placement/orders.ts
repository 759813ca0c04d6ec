import { DIMENSION_LETTERS, type Torus } from "@rankscope/core/topology";

export function blockOrder(ranks: number, ranksPerNode: number): Int32Array {
  return new Int32Array(ranks).map((_, rank) => Math.floor(rank / ranksPerNode));
}

/** Deals ranks out in turn to the nodes that block order uses. */
export function cyclicOrder(ranks: number, ranksPerNode: number): Int32Array {
  const nodes = Math.ceil(ranks / ranksPerNode);
  return new Int32Array(ranks).map((_, rank) => rank % nodes);
}

/** An order such as ABCDET, in which the last letter changes fastest as the rank grows. */
export function letterOrder(letters: string, ranks: number, ranksPerNode: number, torus: Torus): Int32Array {
  const nodeOfRank = new Int32Array(ranks);
  let filled = 1;
  for (const letter of [...letters].reverse()) {
    const axis = DIMENSION_LETTERS.indexOf(letter);
    const [size, stride] = axis < 0 ? [ranksPerNode, 0] : [torus.sizes[axis], torus.strides[axis]];
    const end = Math.min(ranks, filled * size);
    for (let rank = filled; rank < end; rank++) nodeOfRank[rank] = nodeOfRank[rank - filled] + stride;
    filled = end;
  }
  return nodeOfRank;
}

function permutations(letters: string): string[] {
  if (letters.length < 2) return [letters];
  return [...letters].flatMap((first) => permutations(letters.replace(first, "")).map((rest) => first + rest));
}

/** Every order of a torus' letters or, if those are more than `limit`, their rotations forwards and backwards. */
export function letterOrders(torus: Torus, limit: number): { orders: string[]; isComplete: boolean } {
  const letters = `${DIMENSION_LETTERS.slice(0, torus.sizes.length)}T`;
  const all = [...letters].reduce((product, _, index) => product * (index + 1), 1);
  if (all <= Math.max(limit, 2 * letters.length)) return { orders: permutations(letters), isComplete: true };
  const rotations = [...letters].map((_, index) => letters.slice(index) + letters.slice(0, index));
  return { orders: [...rotations, ...rotations.map((order) => [...order].reverse().join(""))], isComplete: false };
}
