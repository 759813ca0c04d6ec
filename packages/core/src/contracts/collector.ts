import type { CallTree } from "../model/call-tree.js";
import type { Counter, Region } from "../model/definitions.js";
import type { EventBatch } from "../model/events.js";
import type { Layout } from "../store/block.js";
import type { RowTable } from "../store/row-table.js";
import type { Rows } from "../store/rows.js";

/** Takes the events of one location after another, in the order of the run's locations. */
export interface EventVisitor<Output = void> {
  begin(location: number): void;
  consume(events: EventBatch): void;
  end(): Output;
}

export interface CollectorContext {
  /** Numbers the call paths of the events. It is not the run's tree, so put call paths in `callPath` columns. */
  readonly callTree: CallTree;
  readonly regions: readonly Region[];
  readonly counters: readonly Counter[];
}

export type Layouts = Readonly<Record<string, Layout>>;

/** What a collector found on one location: the rows of its tables, and any small plain value. */
export interface CollectorOutput<Tables extends Layouts, Value> {
  readonly tables: { readonly [Name in keyof Tables]: Rows };
  readonly value: Value;
}

/** The part of an analysis that runs in stage 1, on any thread. Its options are plain data. */
export type Collector<Options, Tables extends Layouts, Value = undefined> = (
  options: Options,
  context: CollectorContext,
) => EventVisitor<CollectorOutput<Tables, Value>>;

/** A collector's outputs, joined over all locations. */
export interface Collected<Tables extends Layouts, Value> {
  readonly tables: { readonly [Name in keyof Tables]: RowTable<Tables[Name]> };
  readonly values: readonly Value[];
}
