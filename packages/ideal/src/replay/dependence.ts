import type { Dependences } from "@rankscope/engine";
import type { Polls } from "./spins.js";

export { Keeps } from "./keeps.js";

/**
 * What a call costs once its partners are there: nothing on the `ideal` network, or what it did when `recorded`.
 * Neither depends on other traffic, so locations need not advance in time order: each runs until it is blocked.
 */
export type Costs = "ideal" | "recorded";

/** The dependence table, with what every replay of it needs to know. */
export interface Graph extends Dependences {
  /** For each call path, what it `Keeps` on the ideal network. */
  readonly keeps: Uint8Array;
  readonly polls?: Polls;
  /** By call path: 0 if all its calls are known to have their partners in the trace, or to need none. */
  readonly mayBeBlind: Uint8Array;
}

/** What a replay reads of the graph. It is plain data and tables, so it can go to another thread. */
export interface Course extends Pick<Graph, "rows" | "keeps" | "polls"> {
  readonly joins: Pick<Graph["joins"], "length" | "sizes" | "times">;
}
