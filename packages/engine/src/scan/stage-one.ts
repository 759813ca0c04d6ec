import type { CallTree, Collected, Definitions, Host, RowTable, Trace } from "@rankscope/core";
import type { Extent, Layouts, Rows } from "@rankscope/core/internal";
import { createTable, type Layout, Overflow, type Store, sum, type TimeMap } from "@rankscope/core/internal";
import { inlineExecutor } from "../jobs/inline.js";
import { deviceRoleOf } from "./device-marks.js";
import type { ScanSetup, ScanTarget } from "./scanner.js";
import { type CollectorRequest, type ShardOutput, shardTask } from "./shard.js";

const SHARD_BYTES = 2 << 20;
/** Opening a location's files costs about as much as decoding this many bytes. */
const OPENING_BYTES = 16 << 10;
const SHARDS_IN_MEMORY = 64;
const BYTES_PER_SECOND = 400e6;
/** Stage 2 of a smaller trace is over before threads could help. */
const MIN_SHARED_BYTES = 4 << 20;
/** With less, handing each location's tables to a thread costs more than that thread saves. */
const MIN_SHARED_BYTES_PER_LOCATION = 32 << 10;

/** A trace, and the timeline on which to read it. */
export interface EventSource {
  readonly path: string;
  readonly definitions: Definitions;
  readonly callTree: CallTree;
  readonly trace: Trace;
  readonly timeMaps: readonly ((location: number) => TimeMap | undefined)[];
}

export function scanSetup({ path, definitions, trace }: EventSource): ScanSetup {
  return { path, regions: definitions.regions, decoder: trace.decoder, shared: trace.shared };
}

export function scanTarget({ definitions: { locations }, trace, timeMaps }: EventSource, location: number): ScanTarget {
  return {
    location,
    isMainThread: locations[location - 1]?.rank !== locations[location].rank,
    deviceRole: deviceRoleOf(locations, location),
    part: trace.parts[location],
    // Made when the shard is sent, so that the maps of all locations are never in memory together.
    get timeMaps(): TimeMap[] {
      return timeMaps.flatMap((mapOf) => mapOf(location) ?? []);
    },
  };
}

function planShards(source: EventSource): { shards: ScanTarget[][]; bytes: number } {
  const shards: ScanTarget[][] = [];
  let total = 0;
  let inShard = SHARD_BYTES;
  for (const [location, bytes] of source.trace.bytes.entries()) {
    const target = scanTarget(source, location);
    if (target.isMainThread && inShard >= SHARD_BYTES) {
      shards.push([]);
      inShard = 0;
    }
    shards[shards.length - 1].push(target);
    const cost = bytes && bytes + OPENING_BYTES;
    // Events that are in memory already have no size.
    inShard += cost || (target.isMainThread ? (SHARD_BYTES * SHARDS_IN_MEMORY) / source.definitions.ranks : 0);
    total += cost;
  }
  return { shards, bytes: total };
}

/** Adds a shard's call paths to the run's. Returns their new ids, or null if they keep the ones they have. */
function mergeCallTree(into: CallTree, { parent, region }: ShardOutput["callTree"]): Int32Array | null {
  const ids = new Int32Array(parent.length);
  for (let node = 1; node < ids.length; node++) ids[node] = into.child(ids[parent[node]], region[node]);
  return ids.every((id, node) => id === node) ? null : ids;
}

function translate(column: Int32Array, ids: Int32Array): void {
  for (let at = 0; at < column.length; at++) column[at] = ids[column[at]];
}

function rebase(column: Int32Array, base: number): void {
  for (let at = 0; at < column.length; at++) if (column[at] >= 0) column[at] += base;
}

/** Joins one collector's outputs, location after location. */
class Joiner implements Collected<Layouts, unknown> {
  readonly tables: Record<string, RowTable<Layout>> = {};
  readonly values: unknown[] = [];

  constructor(private readonly store: Store) {}

  add(tables: Readonly<Record<string, Rows>>, value: unknown, callPaths: Int32Array | null): void {
    for (const name in tables) {
      this.tables[name] ??= createTable(this.store, tables[name].layout);
      this.tables[name].append(tables[name].blocks);
    }
    for (const name in tables)
      if (tables[name].blocks.length > 0) this.renumber(this.tables[name], tables[name].layout, callPaths);
    this.values.push(value);
  }

  private renumber(table: RowTable<Layout>, layout: Layout, callPaths: Int32Array | null): void {
    const location = this.values.length;
    for (const block of table.blocksOf(location)) {
      for (const name in layout) {
        const type = layout[name];
        if (type === "callPath" && callPaths) translate(table[name].writablePage(block) as Int32Array, callPaths);
        const base = type.startsWith("row:") ? this.tables[type.slice(4)].first[location] : 0;
        if (base > 0) rebase(table[name].writablePage(block) as Int32Array, base);
      }
    }
  }
}

/** What is shared cannot go to disk, so the tables must be likely to fit. */
function isWorthSharing({ bytes }: Trace, { budgetBytes }: Store): boolean {
  const total = sum(bytes);
  return total > Math.max(MIN_SHARED_BYTES, MIN_SHARED_BYTES_PER_LOCATION * bytes.length) && total < budgetBytes / 2;
}

/** Reads every location once and feeds it to all the requested collectors. */
export async function runStageOne(
  source: EventSource,
  requests: readonly CollectorRequest[],
  host: Host,
): Promise<{ extents: Extent[]; collected: Collected<Layouts, unknown>[] }> {
  host.onPass?.(requests.map(({ collector }) => collector.name));
  const { shards, bytes } = planShards(source);
  const extents: Extent[] = [];
  const collected = requests.map(() => new Joiner(host.store));
  const execute = (bytes > 0 && (host.shardExecutor ?? host.executor)) || inlineExecutor(host.files);
  await execute({
    task: shardTask,
    shared: {
      ...scanSetup(source),
      counters: source.definitions.counters,
      requests,
      quota: execute === host.executor && isWorthSharing(source.trace, host.store) ? host.store.quota : undefined,
      overflow: execute === host.shardExecutor ? undefined : new Overflow(host.store),
    },
    inputs: shards,
    bytes: shards.map((shard) => shard.reduce((sum, { location }) => sum + source.trace.bytes[location], 0)),
    estimatedSeconds: bytes / BYTES_PER_SECOND,
    onOutput({ callTree, locations }, index) {
      const callPaths = mergeCallTree(source.callTree, callTree);
      for (const { extent, outputs } of locations) {
        extents.push(extent);
        for (const [request, { tables, value }] of outputs.entries()) collected[request].add(tables, value, callPaths);
      }
      host.onProgress?.("Reading events", (index + 1) / shards.length);
    },
  });
  return { extents, collected };
}
