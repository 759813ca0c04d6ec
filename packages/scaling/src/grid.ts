const known = new Map<string, number[]>();

function split(ranks: number, dimensions: number): number[] {
  if (dimensions === 1) return [ranks];
  let best = [ranks, ...new Array<number>(dimensions - 1).fill(1)];
  for (let side = 1; side ** dimensions <= ranks; side++) {
    if (ranks % side !== 0) continue;
    const sides = [...split(ranks / side, dimensions - 1), side].sort((a, b) => b - a);
    if (sides[0] - sides[dimensions - 1] < best[0] - best[dimensions - 1]) best = sides;
  }
  return best;
}

/** The sides of the squarest grid of ranks, longest first, as MPI_Dims_create usually lays it out. */
export function gridOf(ranks: number, dimensions: number): readonly number[] {
  const key = `${ranks} ${dimensions}`;
  const sides = known.get(key) ?? split(ranks, dimensions);
  known.set(key, sides);
  return sides;
}

/** The shorter way round, so that the message that closes a ring has the direction of the others. */
export function offsetOf(rank: number, peer: number, ranks: number): number {
  const offset = peer - rank;
  return offset > ranks / 2 && ranks > 2 ? offset - ranks : offset < -ranks / 2 && ranks > 2 ? offset + ranks : offset;
}
