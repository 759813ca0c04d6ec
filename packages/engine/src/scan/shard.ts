import { CallTree, type Collector, type CollectorOutput, type Counter, type Portable, portable } from "@rankscope/core";
import type { Extent, Layouts } from "@rankscope/core/internal";
import { joinRows, loadPortable, type Rows, type Task } from "@rankscope/core/internal";
import { buffersOf } from "../jobs/by-rank.js";
import { createSharedBatch, type KernelContext } from "../kernels/batch-kernel.js";
import { createScanner, type ScanSetup, type ScanTarget } from "./scanner.js";

export interface CollectorRequest {
  readonly collector: Portable<Collector<never, Layouts, unknown>>;
  readonly options: unknown;
}

export interface ShardSetup extends ScanSetup {
  readonly counters: readonly Counter[];
  readonly requests: readonly CollectorRequest[];
}

export interface ShardOutput {
  /** The call tree that this shard's `callPath` columns refer to. */
  readonly callTree: { readonly parent: Int32Array; readonly region: Int32Array };
  /** By location. */
  readonly extents: readonly Extent[];
  /** One for each request. */
  readonly outputs: readonly JoinedOutput[];
}

/** What a collector found on all of a shard's locations. */
export interface JoinedOutput {
  readonly tables: Readonly<Record<string, Rows>>;
  readonly values: readonly unknown[];
}

function join(outputs: readonly CollectorOutput<Layouts, unknown>[]): JoinedOutput {
  const rowsOf = (name: string): Rows => joinRows(outputs.map(({ tables }) => tables[name]));
  return {
    tables: Object.fromEntries(Object.keys(outputs[0].tables).map((name) => [name, rowsOf(name)])),
    values: outputs.map(({ value }) => value),
  };
}

/** Stage 1 for a shard, which is all locations of some consecutive ranks. */
const collectShard: Task<ShardSetup, readonly ScanTarget[], ShardOutput> = async (setup, files) => {
  const callTree = new CallTree();
  const batch = createSharedBatch();
  const scan = await createScanner(setup, callTree, files, batch);
  const context: KernelContext = { batch, callTree, regions: setup.regions, counters: setup.counters };
  const collectors = await Promise.all(
    setup.requests.map(async ({ collector, options }) => (await loadPortable(collector))(options as never, context)),
  );

  return async (targets) => {
    const extents = [];
    const found = collectors.map((): CollectorOutput<Layouts, unknown>[] => []);
    for (const target of targets) {
      extents.push(await scan(target, collectors));
      for (const [request, collector] of collectors.entries()) found[request].push(collector.end());
    }
    const { length, parent, region } = callTree;
    const outputs = found.map(join);
    const rows = outputs.flatMap(({ tables }) => Object.values(tables));
    return {
      value: { callTree: { parent: parent.slice(0, length), region: region.slice(0, length) }, extents, outputs },
      transfer: buffersOf(rows),
    };
  };
};

export const shardTask = portable(import.meta.url, "engine/shard", collectShard);
