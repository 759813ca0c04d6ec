// Runs the kernel in ../../../assembly, which shares each wait among its causes.
import { type Communication, PATTERNS } from "@rankscope/core";
import { firstSegment, instantiate } from "@rankscope/core/internal";
import { type Heap, withGrowingMemory } from "@rankscope/engine";
import { kernel } from "../../kernel.generated.js";
import { PERIODS, type Periods, periodAt } from "../periods.js";
import { type FeedData, feedsOf } from "./feeds.js";
import { Pieces } from "./pieces.js";
import type { Slice } from "./slices.js";

export interface KernelSetup {
  readonly data: FeedData;
  readonly periods: Periods;
  readonly groupOfRank: ArrayLike<number>;
  /** By group. */
  readonly isServer: readonly boolean[];
}

/** The rows of `Charges`, one after the other, each with its two keys in front. */
export interface SliceCharges {
  readonly charges: number[];
  readonly symptoms: number[];
  readonly betweenGroups: number[];
  serverTicks: number;
}

/** As in assembly/index.ts. */
interface Kernel {
  begin(callPaths: number, shift: number): number;
  addLocation(start: number, group: number, isServer: boolean, initCall: number, initCompletion: number): void;
  prepare(periods: number, patterns: number, rounding: number, meetsWhole: boolean): void;
  advance(waits: number): number;
  finish(): number;
}

/** Of the run's last tick: a difference of running totals below this is rounding. */
const ROUNDING = 2 ** -46;
/** The chunks of all locations together should stay in the processor's cache. */
const chunkShiftFor = (locations: number): number => Math.max(3, Math.min(7, 13 - Math.ceil(Math.log2(locations))));
/** The engine swaps in optimised code only between calls. */
const WAITS_IN_A_CALL = 1024;

/** When MPI_Init let its first rank go. */
function initRelease({ calls, init }: Communication): number {
  const inits = init.filter((call) => call >= 0);
  return Math.max(
    inits.reduce((time, call) => Math.max(time, calls.enter.get(call)), Number.NEGATIVE_INFINITY),
    inits.reduce((time, call) => Math.min(time, calls.leave.get(call)), Number.POSITIVE_INFINITY),
  );
}

/** A location's first row of each of the kernel's tables in a slice, then its first wait to share and their end. */
function startsOf({ communication, segments, waits }: FeedData, { from, to }: Slice, location: number): number[] {
  const { calls, collectives, instances, teamSyncs } = communication;
  const memberOf = (instance: number): number => instances.members[instances.first[instance] + location];
  const waitsFrom = (call: number): number => firstSegment(waits, location, call);
  const end = to < 0 ? waits.end[location] : waitsFrom(collectives.call.get(memberOf(to)) + 1);
  if (from < 0)
    return [...[calls, segments, waits, collectives, teamSyncs, waits].map(({ first }) => first[location]), end];
  const call = collectives.call.get(memberOf(from));
  const segment = firstSegment(segments, location, call + 1 - calls.first[location]);
  return [
    call,
    segment,
    waitsFrom(call),
    memberOf(from),
    firstSegment(teamSyncs, location, call),
    waitsFrom(call + 1),
    end,
  ];
}

/** `noteLink` is told of each wait for a location that was itself held up in the same place, and in which wait. */
export function createSweeper(
  { data, periods, groupOfRank, isServer }: KernelSetup,
  noteLink: (row: number, by: number) => void,
): (slice: Slice) => SliceCharges {
  const { communication, waits, callers } = data;
  const { calls, rankOf, init, locationStart } = communication;
  const feeds = feedsOf(data);
  const shift = chunkShiftFor(rankOf.length);
  const release = initRelease(communication);
  const onlyMainThreadsWait = waits.end.every((end, at) => end === waits.first[at] || rankOf[at - 1] !== rankOf[at]);

  const sweepSlice = (slice: Slice, memory: WebAssembly.Memory, heap: () => Heap): SliceCharges => {
    const found: SliceCharges = { charges: [], symptoms: [], betweenGroups: [], serverTicks: 0 };
    const pieces = new Pieces(waits.store);
    const exports = instantiate<Kernel>(kernel, memory, {
      feed(which: number, location: number, row: number, into: number) {
        const { table, write } = feeds[which];
        write(heap(), into, row, Math.min(1 << shift, table.end[location] - row), location);
      },
      periodAt: (location: number, time: number) => periodAt(periods, rankOf[location], time),
      nextPeriodAt: (location: number, time: number) =>
        periods.edges[rankOf[location]].find((edge) => edge > time) ?? Number.POSITIVE_INFINITY,
      noteLink,
      pushPiece: (from: number, bytes: number) => pieces.push(heap().ints.subarray(from >>> 2, (from + bytes) >>> 2)),
      popPiece: (into: number) => 4 * pieces.pop(heap().ints.subarray(into >>> 2)),
      reportCharge: (...row: number[]) => found.charges.push(...row),
      reportSymptom: (...row: number[]) => found.symptoms.push(...row),
      reportGroups: (...row: number[]) => found.betweenGroups.push(...row),
    });
    const extents = exports.begin(callers.length, shift) >>> 2;
    for (const [location, rank] of rankOf.entries()) {
      const bounds = feeds.flatMap(({ table }) => [table.first[location], table.end[location]]);
      heap().ints.set([...bounds, ...startsOf(data, slice, location)], extents);
      const hasInit = slice.from < 0 && init[rank] >= 0 && calls.locationOf(init[rank]) === location;
      const completion = hasInit ? calls.leave.get(init[rank]) - release : 0;
      const group = groupOfRank[rank];
      exports.addLocation(locationStart[location], group, isServer[group], hasInit ? init[rank] : -1, completion);
    }
    exports.prepare(PERIODS, PATTERNS.length, Math.abs(communication.end) * ROUNDING, onlyMainThreadsWait);
    while (exports.advance(WAITS_IN_A_CALL));
    found.serverTicks = exports.finish();
    return found;
  };
  return (slice) => withGrowingMemory((memory, heap) => sweepSlice(slice, memory, heap));
}
