// How a program's own names read in sentences.
import type { Run } from "../contracts/plugin.js";
import { shortName } from "../format.js";
import { ROOT } from "../model/call-tree.js";
import type { Region } from "../model/definitions.js";
import { withoutSignature } from "../model/function-name.js";
import { fileFamilies } from "./file-families.js";
import { OUTSIDE, sourceOf } from "./names.js";

/**
 * "(libfftw3.so)" stands for a file's code that has no symbols, and "app+0x1f40" for one such function. The recorder
 * adds its named caller or callee, as in "app+0x1f40 under solve".
 */
const UNNAMED = /^\((.+)\)$|(\S+\+0x[\da-f]+(?: (?:under|calling) .+)?)$/;
const LONGEST_NAME = 120;

export const isUnnamed = (name: string): boolean => UNNAMED.test(name);

/** Whether a timer sampled the stacks. Then a function's "calls" are only runs of samples. */
export const isSampled = ({ metadata }: Run): boolean => /\bsamples\b/.test(metadata["recording level"] ?? "");

/** A region's name as a noun phrase. */
export function plainName(name: string): string {
  if (name === OUTSIDE) return "the code between MPI calls";
  const [isMatch, file, address] = UNNAMED.exec(name) ?? [];
  if (!isMatch) return shortName(name);
  if (name.startsWith("!$omp")) return `the OpenMP region at ${address}`;
  if (address) return `the function at ${address}`;
  // Other tools put a state, such as "(Running)", in brackets.
  if (/^[A-Z][A-Za-z /-]*$/.test(file)) return file;
  return file === "unnamed" ? "unnamed code" : `unnamed code of ${file}`;
}

/**
 * By call path: the call path of the function that its exclusive time counts for. Code without a name and the system's
 * libraries count for their nearest caller that a programmer would know, and numbered files for the first of their family.
 */
export function functionPaths({ callTree, definitions }: Run): Int32Array {
  const isAnonymous = definitions.regions.map(({ name, file = "", paradigm, role }) => {
    if (role === "parallel") return isUnnamed(name);
    // In a program without any symbols, an address says more than "main" does.
    return paradigm === "user" && (/^\(.+\)$|\+0x[\da-f]+ under /.test(name) || /\.so(\.\d+)*$/.test(file));
  });
  const families = fileFamilies(definitions.regions);
  const firsts = new Map<string, number>();
  const paths = new Int32Array(callTree.length);
  for (let node = ROOT + 1; node < callTree.length; node++) {
    const above = paths[callTree.parent[node]];
    paths[node] = above !== ROOT && isAnonymous[callTree.region[node]] ? above : node;
    const family = families.get(callTree.region[node]);
    if (family === undefined) continue;
    paths[node] = firsts.get(`${above} ${family}`) ?? node;
    firsts.set(`${above} ${family}`, paths[node]);
  }
  return paths;
}

/** Like `plainName`, but two regions that would share a short name keep what tells them apart. */
function distinctName(regions: readonly Region[], { name }: Region): string {
  const short = plainName(name);
  if (short === name || isUnnamed(name)) return short;
  const alike = regions.filter((other) => other.name !== name && other.name.includes(short.slice(-20, -1)));
  const twins = alike.filter((other) => shortName(other.name) === short);
  if (twins.length === 0) return short;
  const bare = withoutSignature(name);
  const longer = twins.some((twin) => withoutSignature(twin.name) === bare) ? name : bare;
  return longer.length > LONGEST_NAME ? short : longer;
}

/** The function at a call path, as in "solve" or, with its source, "solve (amr.c:10)". */
export function functionAt({ callTree, definitions: { regions } }: Run, callPath: number, withSource = false): string {
  if (callPath === ROOT) {
    return regions.some(({ paradigm }) => paradigm === "mpi")
      ? plainName(OUTSIDE)
      : "code outside the recorded functions";
  }
  const region = regions[callTree.region[callPath]];
  const name = fileFamilies(regions).get(callTree.region[callPath]) ?? distinctName(regions, region);
  const source = withSource && sourceOf(region);
  // A parallel region has its source in its name.
  return source && !name.endsWith(source) ? `${name} (${source})` : name;
}

/** The nearest caller of a call path that has a name, or ROOT. */
export function namedCaller({ callTree, definitions }: Run, callPath: number): number {
  let caller = callPath === ROOT ? ROOT : callTree.parent[callPath];
  while (caller !== ROOT && isUnnamed(definitions.regions[callTree.region[caller]].name))
    caller = callTree.parent[caller];
  return caller;
}

/** "MPI_Allreduce under agree_time_step (amr.c:31)" */
export function callAt(run: Run, callPath: number): string {
  const caller = namedCaller(run, callPath);
  return functionAt(run, callPath) + (caller === ROOT ? "" : ` under ${functionAt(run, caller, true)}`);
}
