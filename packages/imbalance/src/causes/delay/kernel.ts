// Runs the kernel in ../../../assembly/delay, which shares each wait among its causes.
import { type CallTree, type Communication, PATTERNS, type WaitStates } from "@rankscope/core";
import { BLOCK_ROWS, callerOf, type Scope, type Segments } from "@rankscope/core/internal";
import { type InstanceTimes, runKernel, synchronises } from "@rankscope/engine";
import { kernel } from "../../kernel.generated.js";
import { clipHost } from "../../kernel-host.js";
import { TRAITS } from "../../patterns.js";
import type { Groups } from "../groups.js";
import { PERIODS, type Periods, periodAfter } from "../periods.js";
import { waitsInSlab } from "./slab-size.js";
import type { Slab } from "./slabs.js";

export interface Sources {
  readonly communication: Communication;
  readonly tree: CallTree;
  readonly segments: Segments;
  readonly waits: WaitStates;
  readonly times: InstanceTimes;
  readonly scope: Scope;
}

/** What the kernel asks for by name. It is plain data and tables, so it can go to another thread. */
export type KernelInputs = Pick<Sources, "scope"> & Pick<Communication, "rankOf"> & Record<string, unknown>;

/** Records of the kernel. The first three are `Charges`; `carried` passes on to the waits of earlier slabs. */
export type Settled = Readonly<Record<"charges" | "symptoms" | "betweenGroups" | "carried", Uint8Array>>;
/** The waits at a slab's end, which cannot be charged before later slabs have passed their cost on. */
export type Tail = Readonly<Record<"stretches" | "logged" | "shares", Uint8Array>>;

export interface Swept {
  /** `links` are the rows of `HeldUp` that are set, each with its id in front. */
  readonly records: Settled & Tail & { readonly links: Uint8Array };
  /** Whether the tail is all of the slab, and so passes cost on in its turn. */
  readonly isOpen: boolean;
  readonly serverTicks: number;
}

/** As in assembly/delay/index.ts. */
interface Kernel {
  sweepSlab(from: number, to: number): number;
  waitedByServers(): number;
  settleTail(): void;
}

/** Of the run's last tick: a difference of totals below this is rounding. */
const ROUNDING = 2 ** -46;

/** By location: its MPI_Init or -1, and how long that went on after the first rank had been let go. */
function initsOf({ calls, init, rankOf }: Communication): { initCalls: Int32Array; initCompletions: Float64Array } {
  const inits = init.filter((call) => call >= 0);
  const release = Math.max(
    inits.reduce((time, call) => Math.max(time, calls.enter.get(call)), Number.NEGATIVE_INFINITY),
    inits.reduce((time, call) => Math.min(time, calls.leave.get(call)), Number.POSITIVE_INFINITY),
  );
  const initCalls = rankOf.map((rank, at) =>
    init[rank] >= 0 && calls.locationOf(init[rank]) === at ? init[rank] : -1,
  );
  const initCompletions = Float64Array.from(initCalls, (call) => (call < 0 ? 0 : calls.leave.get(call) - release));
  return { initCalls, initCompletions };
}

export function inputsOf(sources: Sources, { groups, groupOfRank }: Groups, periods: Periods): KernelInputs {
  const { communication, tree, segments, waits, times, scope } = sources;
  const { calls, collectives, teamSyncs, instances, rankOf, locationStart, start, end } = communication;
  const edgeCount = periods.lengths.length + 1;
  const edges = new Float64Array(rankOf.length * edgeCount);
  for (const [location, rank] of rankOf.entries()) edges.set(periods.edges[rank], location * edgeCount);
  return {
    ...{ calls, collectives, teamSyncs, segments, waits, scope, rankOf, locationStart, start, end, edges, edgeCount },
    ...initsOf(communication),
    locations: rankOf.length,
    expectedWaits: Math.min(waits.length, waitsInSlab(rankOf.length, calls.length)),
    ranks: groupOfRank.length,
    callPaths: tree.length,
    patterns: PATTERNS.length,
    periodCount: PERIODS,
    traits: TRAITS,
    callers: new Int32Array(tree.length).map((_, node) => callerOf(tree, node)),
    locationOfBlock: new Int32Array(calls.nextRow / BLOCK_ROWS).map((_, block) => calls.locationOf(block * BLOCK_ROWS)),
    held: new Int32Array(instances.length).map((_, at) =>
      synchronises(communication, times, at) ? instances.first[at + 1] - instances.first[at] : 0,
    ),
    firstFinish: times.firstFinish,
    lastArrival: times.lastArrival,
    groups: rankOf.map((rank) => groupOfRank[rank]),
    isServer: Uint8Array.from(rankOf, (rank) => Number(groups[groupOfRank[rank]].isServer)),
    periods: new Uint8Array(edgeCount + 1).map((_, passed) => periodAfter(periods, passed)),
    rounding: Math.abs(end) * ROUNDING,
    isNarrowed: !scope.isWhole,
    onlyMainThreadsWait: waits.end.every((row, at) => row === waits.first[at] || rankOf[at - 1] !== rankOf[at]),
  };
}

/** Shares a slab's waits among their causes, and charges those that no later slab can reach. */
export function sweepSlab(inputs: KernelInputs, [from, to]: Slab): Swept {
  const host = clipHost(inputs.scope, inputs.rankOf);
  return runKernel(kernel, { inputs, host }, (exports: Kernel, outputs) => {
    const isOpen = exports.sweepSlab(from, to) === 1;
    return { records: outputs.bytes as Swept["records"], isOpen, serverTicks: exports.waitedByServers() };
  });
}

/** Charges a tail, with what the slab after it has `carried`. */
export function settleTail(inputs: KernelInputs, tail: Tail, carried: Uint8Array): Settled {
  return runKernel(kernel, { inputs: { ...inputs, ...tail, carried } }, (exports: Kernel, outputs) => {
    exports.settleTail();
    return outputs.bytes as Settled;
  });
}
