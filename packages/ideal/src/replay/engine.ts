// Runs the kernel in ../../assembly/replay.
import type { Communication } from "@rankscope/core";
import { BLOCK_SHIFT, ROW_MASK } from "@rankscope/core/internal";
import { type Heap, IS_MESSAGE, runKernel } from "@rankscope/engine";
import { kernel } from "../kernel.generated.js";
import type { Changes } from "../what-if/changes.js";
import { type Costs, type Course, Keeps } from "./dependence.js";
import { callsInLeg } from "./leg-size.js";
import { TIMES, Timeline } from "./timeline.js";

/** As in assembly/replay/sweep.ts. */
interface Kernel {
  beginReplay(): void;
  sweep(turns: number): number;
  blockedAt(location: number): number;
  isInferred(location: number): number;
  unblock(location: number, dropsItem: boolean): void;
  emptyRings(): void;
}

/** Optimised code is swapped in only between calls. */
const TURNS_IN_A_CALL = 4096;

/** A cycle of inferred waits lies where the blocked calls end earliest. False if there is no such wait to drop. */
function dropInferred({ calls }: Communication, replay: Kernel, blocked: readonly number[]): boolean {
  const leaveOf = (location: number): number => calls.leave.get(replay.blockedAt(location));
  const inferred = blocked.filter((location) => replay.isInferred(location));
  const earliest = inferred.reduce((time, location) => Math.min(time, leaveOf(location)), Number.POSITIVE_INFINITY);
  const dropped = new Set(inferred.filter((location) => leaveOf(location) === earliest));
  for (const location of blocked) replay.unblock(location, dropped.has(location));
  return dropped.size > 0;
}

/** Returns the calls that are stuck. */
function play(communication: Communication, replay: Kernel): number[] {
  const locations = [...communication.rankOf.keys()];
  replay.beginReplay();
  for (;;) {
    while (replay.sweep(TURNS_IN_A_CALL));
    const blocked = locations.filter((location) => replay.blockedAt(location) >= 0);
    if (!dropInferred(communication, replay, blocked)) return blocked.map((location) => replay.blockedAt(location));
  }
}

/** The calls at which a replay is stuck. */
export interface Stuck {
  readonly stuck: readonly number[];
}

/**
 * The replayed time of every call, or only of the `wanted` ones, which takes far less time and memory: a location's
 * latest calls have their times in a small ring, and those that leave it are dropped unless something has yet to read
 * their block. The timeline needs `changes.gaps` for as long as it is used.
 */
export function replayTimeline(
  communication: Communication,
  { rows, joins, polls, ...graph }: Course,
  costs: Costs,
  { gaps, deferred, removed = new Uint8Array(graph.keeps.length) }: Changes = {},
  wanted?: readonly number[],
): Timeline | Stuck {
  const { calls, rankOf, start } = communication;
  const keeps = graph.keeps.map((own, path) =>
    removed[path] ? Keeps.Nothing : costs === "ideal" ? own : Keeps.OwnTime,
  );
  const isWanted = new Int32Array(calls.nextRow >>> BLOCK_SHIFT).fill(wanted ? 0 : 1);
  for (const call of wanted ?? []) isWanted[call >>> BLOCK_SHIFT] = 1;
  const inputs = {
    ...{ calls, rows, gaps, polls, deferred, keeps, removed },
    hasGaps: gaps !== undefined,
    hasPolls: polls !== undefined,
    hasDeferred: deferred !== undefined,
    isIdeal: costs === "ideal",
    isMessage: IS_MESSAGE,
    joinCount: joins.length,
    joinSizes: joins.sizes,
    joinTimes: joins.times,
    wanted: isWanted,
    blocks: isWanted.length,
    locations: rankOf.length,
    leg: callsInLeg(rankOf.length),
    origin: start,
  };
  /** In ticks from the run's start. */
  const kept = calls.alongside(TIMES);
  const host = (heap: () => Heap): WebAssembly.ModuleImports => ({
    recordedEnter: (call: number) => calls.enter.get(call),
    keep: (first: number, count: number, from: number) =>
      kept.ticks.writablePage(first).set(heap().floats.subarray(from >>> 3, (from >>> 3) + count), first & ROW_MASK),
    keptTime: (call: number) => kept.ticks.get(call),
    // A call whose partner is unknown keeps its length, unless it does so anyway.
    blindTicks: (call: number) =>
      keeps[calls.callPath.get(call)] === Keeps.OwnTime ? 0 : calls.leave.get(call) - calls.enter.get(call),
  });
  return runKernel(kernel, { inputs, host }, (replay: Kernel) => {
    const stuck = play(communication, replay);
    if (stuck.length > 0) {
      kept.release();
      return { stuck };
    }
    replay.emptyRings();
    return new Timeline(communication, start, kept, { gaps });
  });
}
