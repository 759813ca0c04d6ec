import type { CallTree, Collected, Definitions, Host, Trace } from "@rankscope/core";
import type { Extent, Layouts, TimeMap } from "@rankscope/core/internal";
import { inlineExecutor } from "../jobs/inline.js";
import { deviceRoleOf } from "./device-marks.js";
import { Joiner } from "./joiner.js";
import type { ScanSetup, ScanTarget } from "./scanner.js";
import { type CollectorRequest, type ShardOutput, shardTask } from "./shard.js";

const SHARD_BYTES = 2 << 20;
/** Opening a location's files costs about as much as decoding this many bytes. */
const OPENING_BYTES = 16 << 10;
const SHARDS_IN_MEMORY = 64;
const BYTES_PER_SECOND = 400e6;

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
  const execute = (bytes > 0 && (host.cluster?.execute ?? host.executor)) || inlineExecutor(host.files);
  await execute({
    task: shardTask,
    shared: { ...scanSetup(source), counters: source.definitions.counters, requests },
    inputs: shards,
    bytes: shards.map((shard) => shard.reduce((sum, { location }) => sum + source.trace.bytes[location], 0)),
    estimatedSeconds: bytes / BYTES_PER_SECOND,
    onOutput(shard, index) {
      const callPaths = mergeCallTree(source.callTree, shard.callTree);
      for (const extent of shard.extents) extents.push(extent);
      for (const [request, output] of shard.outputs.entries()) collected[request].add(output, callPaths);
      host.onProgress?.("Reading events", (index + 1) / shards.length);
    },
  });
  return { extents, collected };
}
