import { CallKind, type CallTree, ROOT } from "@rankscope/core";
import type { Level } from "./levels.js";
import type { Marker, PathMarker } from "./markers.js";
import type { Sequence } from "./sequence.js";

/** What is known of one location. */
export interface Evidence {
  readonly sequence: Sequence;
  readonly tree: CallTree;
  readonly paths: readonly PathMarker[];
  readonly finer: readonly Marker[];
  /** By position: a hash of the call's partner and size. Null if the sequence is of regions. */
  readonly details: Int32Array | null;
  /** How often each call path was entered. Null where regions come from stacks, which do not tell. */
  readonly entries: Float64Array | null;
}

/** A level with its place in the program and in the nest. */
export interface Found extends Level {
  /** The call paths that nearly every iteration has. */
  readonly core: readonly PathMarker[];
  /** The innermost function that has all of those in or below it. */
  readonly home: number;
  /** The loop around it. */
  outer?: Found;
  /** Set if this is no loop of its own, but work that another loop does every so many iterations. */
  recursIn?: { readonly loop: Found; readonly every: number };
}

export function commonCaller({ parent }: CallTree, first: number, second: number): number {
  let [a, b] = [first, second];
  // A parent's id is lower than its children's.
  while (a !== b) [a, b] = a > b ? [parent[a], b] : [a, parent[b]];
  return a;
}

export function homeOf({ tree, sequence }: Evidence, paths: readonly Marker[]): number {
  const home = paths.reduce((node, { callPath }) => commonCaller(tree, node, callPath), paths[0]?.callPath ?? ROOT);
  return sequence.kinds[home] === CallKind.None ? home : tree.parent[home];
}

/** The outermost region that is entered once in each iteration and has all its calls, or ROOT. */
export function bodyOf({ tree, entries }: Evidence, { home, marks }: Found): number {
  let body = ROOT;
  for (let node = home; entries && node !== ROOT; node = tree.parent[node])
    if (entries[node] === marks.length) body = node;
  return body;
}

export function hasCollective({ sequence: { kinds } }: Evidence, { core }: Found): boolean {
  return core.some(
    ({ callPath }) => kinds[callPath] === CallKind.Collective || kinds[callPath] === CallKind.Icollective,
  );
}
