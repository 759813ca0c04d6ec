import { CallTree, type Collector, type CollectorOutput, type Counter, type Portable, portable } from "@rankscope/core";
import type { Extent, Layouts } from "@rankscope/core/internal";
import { loadPortable, type Task } from "@rankscope/core/internal";
import { buffersOf } from "../jobs/by-rank.js";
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
  readonly locations: readonly {
    readonly extent: Extent;
    /** One for each request. */
    readonly outputs: readonly CollectorOutput<Layouts, unknown>[];
  }[];
}

/** Stage 1 for a shard, which is all locations of some consecutive ranks. */
const collectShard: Task<ShardSetup, readonly ScanTarget[], ShardOutput> = async (setup, files) => {
  const callTree = new CallTree();
  const scan = await createScanner(setup, callTree, files);
  const context = { callTree, regions: setup.regions, counters: setup.counters };
  const collectors = await Promise.all(
    setup.requests.map(async ({ collector, options }) => (await loadPortable(collector))(options as never, context)),
  );

  return async (targets) => {
    const locations = [];
    for (const target of targets) {
      const extent = await scan(target, collectors);
      locations.push({ extent, outputs: collectors.map((collector) => collector.end()) });
    }
    const { length, parent, region } = callTree;
    const rows = locations.flatMap(({ outputs }) => outputs.flatMap(({ tables }) => Object.values(tables)));
    return {
      value: { callTree: { parent: parent.slice(0, length), region: region.slice(0, length) }, locations },
      transfer: buffersOf(rows),
    };
  };
};

export const shardTask = portable(import.meta.url, "engine/shard", collectShard);
