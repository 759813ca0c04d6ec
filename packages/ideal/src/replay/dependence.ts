import type { Dependences } from "@rankscope/engine";
import type { Polls } from "./spins.js";

/** What is left of a call on the ideal network, apart from its waiting. */
export enum Keeps {
  Nothing = 0,
  AllIfNoRows = 1,
  OwnTime = 2,
}

/** The dependence table, with what every replay of it needs to know. */
export interface Graph extends Dependences {
  /** By chunk of calls: how many rows wait for one of them. */
  readonly readers: Int32Array;
  /** A `Keeps` for each call path. */
  readonly keeps: Uint8Array;
  readonly polls?: Polls;
  /** False if every call that communicates is known to have its partners in the trace. */
  readonly hasBlindCalls: boolean;
}

/** What a replay reads of the graph. It is plain data and tables, so it can go to another thread. */
export interface Course extends Pick<Graph, "rows" | "readers" | "keeps" | "polls"> {
  readonly joins: Pick<Graph["joins"], "length" | "sizes" | "times">;
}
