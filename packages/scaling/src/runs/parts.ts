import { ROOT, type Run } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import type { Collective } from "@rankscope/ideal";
import { entryOf } from "../collections.js";

export const AMOUNTS = [
  "seconds",
  "visits",
  "ownSeconds",
  "ownVisits",
  "mostVisits",
  "operations",
  "bytes",
  "linkBytes",
  "members",
] as const;

/**
 * What a call path adds to one run. All of it grows in step with the number of iterations.
 * - `seconds`, `visits`: on the critical path of a trace, or the mean over the ranks of a profile. Over all call paths
 *   the seconds add up to the run time. A visit is an MPI call, or a stretch of computation between two.
 * - `ownSeconds`, `ownVisits`: what an average rank does itself. `mostVisits` is that of the busiest.
 * - `operations`: the calls in which the rank with the most traffic communicates. Their sizes, each in its fuller
 *   direction, add up to `bytes`, and their communicators to `members`.
 * - `linkBytes`: what crosses a node's link, if all of the node's ranks have that traffic.
 */
export type Amounts = Record<(typeof AMOUNTS)[number], number>;

export interface Part extends Amounts {
  readonly callPath: readonly string[];
  readonly isMpi: boolean;
  collective?: Collective;
}

/** By call path, so that runs can be joined. */
export type Parts = Map<string, Part>;

export const secondsOf = (parts: Parts): number => sum([...parts.values()].map(({ seconds }) => seconds));

export const NOTHING: Readonly<Amounts> = Object.fromEntries(AMOUNTS.map((name) => [name, 0])) as Amounts;

export class PartTable {
  readonly parts: Parts = new Map();
  private readonly byId: (Part | undefined)[];

  constructor(private readonly run: Run) {
    this.byId = new Array(run.callTree.length).fill(undefined);
  }

  at(id: number): Part {
    this.byId[id] ??= this.create(id);
    return this.byId[id];
  }

  private create(id: number): Part {
    const { callTree, definitions } = this.run;
    const callPath = callTree.names(id, definitions.regions);
    const isMpi = id !== ROOT && definitions.regions[callTree.region[id]].paradigm === "mpi";
    return entryOf(this.parts, callPath.join("\0"), () => ({ ...NOTHING, callPath, isMpi, collective: undefined }));
  }
}
