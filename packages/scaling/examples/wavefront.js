// A transport sweep, modelled without a trace. Each step sends wavefronts across a grid of ranks from its four corners.
import { collective, compute, gridOf, message, pipeline, repeat } from "@rankscope/scaling";

/** `blockSeconds` and `faceBytes` are numbers, or formulas such as `({ ranks, size }) => size / ranks`. */
export function wavefront({ steps, blocks, blockSeconds, faceBytes }) {
  const block = compute("block", blockSeconds);
  // A rank passes a face to each of two neighbours, and both leave through its one link.
  const faces = message("faces", faceBytes, ({ ranks }) => gridOf(ranks, 2).filter((side) => side > 1).length);
  const sweep = (hops) => pipeline({ items: blocks, hops: ({ ranks }) => hops(...gridOf(ranks, 2)) }, block, faces);

  // A sweep starts as soon as the one before has passed its corner: the next along an edge, or the opposite one.
  const alongEdge = sweep((px) => px - 1);
  const across = sweep((px, py) => px - 1 + (py - 1));
  return repeat(steps, alongEdge, across, alongEdge, across, collective("allreduce", 8));
}
