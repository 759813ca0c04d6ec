// The one place where the twins' tests hand a run to the engine.
import { CollectiveOp, EventKind, EventLog, RegionTable, traceFromLogs } from "@rankscope/core";
import { Store } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { createRun } from "@rankscope/engine";
import { idealPlugin } from "@rankscope/ideal";
import { imbalancePlugin } from "@rankscope/imbalance";
import { metricsPlugin } from "@rankscope/metrics";
import { vi } from "vitest";
import { memoryScratch } from "../scratch.js";

export const TICKS_PER_SECOND = 1e9;

const slabs = vi.hoisted(() => ({ waits: Number.POSITIVE_INFINITY, leg: 4096 }));
vi.mock("../../packages/imbalance/src/causes/delay/slab-size.ts", () => ({
  waitsInSlab: () => slabs.waits,
}));
vi.mock("../../packages/ideal/src/replay/leg-size.ts", () => ({ callsInLeg: () => slabs.leg }));

/** Every comparison is made once for each of these. Results must not depend on them. */
export const SETUPS = {
  "one slab, all in memory": () => {
    slabs.waits = Number.POSITIVE_INFINITY;
    slabs.leg = 4096;
    return { host: memoryHost() };
  },
  "slabs of a few waits, short legs of a replay, and next to nothing in memory": (events) => {
    slabs.waits = Math.max(5, events / 500);
    slabs.leg = events > 50_000 ? 128 : 4;
    return { host: { ...memoryHost(), store: new Store(0, memoryScratch()) } };
  },
};

function regionOf(name) {
  if (name.startsWith("!$omp"))
    return { name, paradigm: "openmp", role: /barrier/.test(name) ? "barrier" : "parallel" };
  return { name, paradigm: name.startsWith("MPI_") ? "mpi" : "user" };
}

/** A `Run` of a recording from `randomRecording`. `setup` is one of `SETUPS`. */
export function openRecording({ communicators, locations }, setup) {
  const regions = new RegionTable();
  const logs = locations.map(({ events }) => {
    const log = new EventLog();
    for (const { kind, time, name, communicator, peer, tag, operation, bytes, sent, request, received } of events) {
      const ref = name ? regions.add(regionOf(name)) : communicator;
      log.add(EventKind[kind], time, ref, peer, tag ?? CollectiveOp[operation], bytes ?? sent, request, received);
    }
    return log;
  });
  const ranks = communicators[0].length;
  const definitions = {
    ranks,
    locations: locations.map(({ rank }, index) => ({ name: `thread ${index}`, kind: "thread", rank })),
    regions: regions.regions,
    communicators: communicators.map((members, index) => ({
      name: index === 0 ? "MPI_COMM_WORLD" : `communicator ${index}`,
      ranks: Int32Array.from(members),
    })),
    counters: [],
    system: { nodes: ["node0"], nodeOfRank: new Int32Array(ranks) },
  };
  return createRun({
    path: "random",
    format: "fixture",
    data: { definitions, trace: traceFromLogs(logs, TICKS_PER_SECOND) },
    plugins: [metricsPlugin, imbalancePlugin, idealPlugin],
    ...setup(locations.reduce((count, { events }) => count + events.length, 0)),
  });
}
