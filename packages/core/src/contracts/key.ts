import type { Run } from "../run/run.js";

/** Names a piece of derived data. Only the name counts, so two copies of a package agree. */
export interface Key<T> {
  readonly name: string;
  /** Never set; it carries the data's type. */
  readonly type?: T;
}

export function key<T>(name: string): Key<T> {
  return { name };
}

/** Computes the data of one key. It is called at most once for a run. */
export interface Provider<T = unknown> {
  readonly key: Key<T>;
  /** Keys that it will ask for. They are started first, so that all their collectors share one pass over the events. */
  readonly needs?: readonly Key<unknown>[];
  /** Set if the data depends on the selection. Otherwise `compute` is given the whole run. */
  readonly narrowed?: boolean;
  compute(run: Run): Promise<T>;
}
