import { COMMUNICATION, type Run } from "@rankscope/core";
import { callKindOf, isMpiCall } from "@rankscope/core/internal";
import { byCallPath } from "@rankscope/engine";
import { balanceGaps } from "./balance.js";
import type { Changes, Gaps } from "./changes.js";
import { deferExchanges } from "./exchanges.js";
import { sumGaps, weighGaps } from "./gaps.js";

/** Changes to a program. Each array has a value for every call path. */
export interface WhatIf {
  /** Each marks call paths that are balanced together. */
  readonly balance?: readonly Uint8Array[];
  /** The factor on each call path's computation. */
  readonly timeFactors?: Float64Array;
  readonly nonBlocking?: Uint8Array;
}

/** To name an MPI call alone is to name the computation before it. */
function namedCalls(run: Run, callPaths: Uint8Array): Uint8Array | undefined {
  const isMpi = byCallPath(run, 0, (region) => Number(isMpiCall(callKindOf(region))));
  const isTop = (path: number): boolean => callPaths[path] === 1 && callPaths[run.callTree.parent[path]] !== 1;
  return isMpi.every((mpi, path) => mpi === 1 || !isTop(path)) ? callPaths : undefined;
}

export async function changesFor(run: Run, whatIf: WhatIf, countsStartUp: boolean): Promise<Changes> {
  const { balance = [], timeFactors, nonBlocking } = whatIf;
  const communication = await run.get(COMMUNICATION);
  const parts: Gaps[] = [];
  if (timeFactors) {
    const saved = timeFactors.map((factor) => factor - 1);
    parts.push(await weighGaps(run, saved, countsStartUp));
  }
  const isBalanced = new Uint8Array(run.callTree.length);
  for (const callPaths of balance) {
    // What is balanced is the work that is left after a speed-up, and a region inside another is balanced once.
    const weights = Float64Array.from(callPaths, (flag, path) =>
      isBalanced[path] ? 0 : flag * (timeFactors?.[path] ?? 1),
    );
    for (const [path, flag] of callPaths.entries()) isBalanced[path] |= flag;
    const work = await weighGaps(run, weights, countsStartUp, namedCalls(run, callPaths));
    parts.push(await balanceGaps(run, work));
    work.release();
  }
  return {
    gaps: sumGaps(run, parts),
    deferred: nonBlocking && deferExchanges(communication, nonBlocking, run.definitions.ranks),
  };
}
