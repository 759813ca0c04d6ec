import { InputError, ROOT, type Run } from "@rankscope/core";
import { findRegions, functionPaths, regionNameAt } from "@rankscope/core/internal";

/** 1 for the call paths that `isTop` accepts, and for all below them. */
function subtrees({ callTree }: Run, isTop: (callPath: number) => boolean): Uint8Array {
  const flags = new Uint8Array(callTree.length);
  for (let node = 1; node < flags.length; node++) flags[node] = flags[callTree.parent[node]] || Number(isTop(node));
  return flags;
}

/** The call path with exactly these names, outermost first, and all below it. */
export function underCallPath(run: Run, names: readonly string[]): Uint8Array {
  const { callTree, definitions } = run;
  if (names.join() === callTree.names(ROOT, definitions.regions).join()) {
    return new Uint8Array(callTree.length).fill(1, ROOT, ROOT + 1);
  }
  /** How many of the names each call path matches, or -1. */
  const matched = new Int32Array(callTree.length);
  for (let node = 1; node < callTree.length; node++) {
    const above = matched[callTree.parent[node]];
    matched[node] = above >= 0 && definitions.regions[callTree.region[node]].name === names[above] ? above + 1 : -1;
  }
  return subtrees(run, (node) => matched[node] === names.length);
}

/** The call paths whose exclusive time counts for one of some functions. */
export function inFunctions(run: Run, names: readonly string[]): Uint8Array {
  const wanted = new Set(names);
  return Uint8Array.from(functionPaths(run), (callPath) => Number(wanted.has(regionNameAt(run, callPath))));
}

/** What a user means by a region's name, or by the end of a call path such as "step > solve". */
export function underRegion(run: Run, text: string): Uint8Array {
  const { callTree, definitions } = run;
  const isName = definitions.regions.some(({ name }) => name === text);
  const parts = (isName ? [text] : text.split(/\s*>\s*/)).map((name) => findRegions(run, name.trim())).reverse();
  const flags = subtrees(run, (top) => {
    let node = top;
    return parts.every((regions) => {
      const matches = node !== ROOT && regions.includes(callTree.region[node]);
      node = callTree.parent[node];
      return matches;
    });
  });
  if (flags.includes(1)) return flags;
  throw new InputError(`${run.path}: "${text}" is never called. "rankscope profile" lists the call paths.`);
}
