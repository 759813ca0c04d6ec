import type { Run } from "../contracts/plugin.js";
import { formatCount } from "../format.js";
import { ROOT } from "../model/call-tree.js";
import type { Region } from "../model/definitions.js";

/** What time in no region is called; `CallTree.names` uses the same word. */
export const OUTSIDE = "(outside)";

/** A longer call path keeps this many names at each end, or deep recursion would make a table quadratic in size. */
const KEPT_AT_EACH_END = 128;

/** Returns a function that names call paths, outermost region first. */
export function callPathNamer({ callTree, definitions: { regions } }: Run): (callPath: number) => string[] {
  // They grow as it is asked, because the tree does while events are read.
  const [depth, head] = [[0], [ROOT]];
  return (callPath) => {
    for (let node = depth.length; node <= callPath; node++) {
      depth.push(depth[callTree.parent[node]] + 1);
      head.push(depth[node] <= KEPT_AT_EACH_END ? node : head[callTree.parent[node]]);
    }
    const omitted = depth[callPath] - 2 * KEPT_AT_EACH_END;
    if (omitted <= 1) return callTree.names(callPath, regions);
    const tail: string[] = [];
    for (let node = callPath; tail.length < KEPT_AT_EACH_END; node = callTree.parent[node]) {
      tail.push(regions[callTree.region[node]].name);
    }
    return [...callTree.names(head[callPath], regions), `(${formatCount(omitted)} more)`, ...tail.reverse()];
  };
}

/** The name of the innermost region of a call path. */
export function regionNameAt({ callTree, definitions }: Run, callPath: number): string {
  return callPath === ROOT ? OUTSIDE : definitions.regions[callTree.region[callPath]].name;
}

/** "amr.c:10", without the folders. */
export function sourceOf(region: Region | undefined): string | undefined {
  if (!region?.file || region.paradigm === "mpi") return undefined;
  const file = region.file.replace(/^.*[/\\]/s, "");
  return region.line ? `${file}:${region.line}` : file;
}
