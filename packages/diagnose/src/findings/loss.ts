import { callPathNamer, type Finding, PROFILE, ROOT, type Run } from "@rankscope/core";
import { functionPaths, namedCaller, sourceOf } from "@rankscope/core/internal";
import { type Entry, secondsOf } from "../account/account.js";

/** The entries of one function, whoever calls it. */
export interface Item {
  /** The costliest call path. */
  readonly callPath: number;
  readonly entries: readonly Entry[];
  readonly seconds: number;
}

/** Groups entries by the function at `pathOf` their call path, the largest first. */
export function itemsOf(run: Run, entries: readonly Entry[], pathOf?: (callPath: number) => number): Item[] {
  const functions = functionPaths(run);
  const lists = new Map<number, { callPath: number; entries: Entry[] }>();
  for (const entry of entries.toSorted((a, b) => b.seconds - a.seconds)) {
    const callPath = pathOf ? pathOf(entry.callPath) : functions[entry.callPath];
    const region = run.callTree.region[callPath];
    lists.get(region)?.entries.push(entry) ?? lists.set(region, { callPath, entries: [entry] });
  }
  return [...lists.values()]
    .map((list) => ({ ...list, seconds: secondsOf(list.entries) }))
    .sort((a, b) => b.seconds - a.seconds);
}

/** The calls at some call paths in the selected part of the run, and their seconds. */
export async function callsAt(run: Run, callPaths: ReadonlySet<number>): Promise<{ calls: number; seconds: number }> {
  const { id, calls, seconds } = (await run.get(PROFILE)).callPaths;
  const total = { calls: 0, seconds: 0 };
  for (let row = 0; row < id.length; row++) {
    if (!callPaths.has(id[row])) continue;
    total.calls += calls[row];
    total.seconds += seconds?.inclusive[row] ?? 0;
  }
  return total;
}

/** A finding's place. A library's call has the source of its caller. */
export function placeOf(run: Run, callPath: number): Pick<Finding, "callPath" | "source"> {
  if (callPath === ROOT) return {};
  const [own, above] = [callPath, namedCaller(run, callPath)].map(
    (node) => run.definitions.regions[run.callTree.region[node]],
  );
  return { callPath: callPathNamer(run)(callPath), source: sourceOf(own.paradigm === "user" ? own : above) };
}
