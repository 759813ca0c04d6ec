// Runs the kernel in ../../../assembly, which shares each wait among its causes.
import { type Communication, PATTERNS } from "@rankscope/core";
import { firstSegment, instantiate } from "@rankscope/core/internal";
import { type Heap, withGrowingMemory } from "@rankscope/engine";
import { kernel } from "../../kernel.generated.js";
import { PERIODS, type Periods, periodAt } from "../periods.js";
import { type Feed, type FeedData, feedsOf } from "./feeds.js";
import type { Past } from "./look-back.js";
import { Pieces } from "./pieces.js";
import type { Slab } from "./slabs.js";

export interface KernelSetup {
  readonly data: FeedData;
  readonly periods: Periods;
  readonly groupOfRank: ArrayLike<number>;
  /** By group. */
  readonly isServer: readonly boolean[];
}

/** The rows of `Charges`, one after the other, each with its two keys in front. */
export interface Settled {
  readonly charges: number[];
  readonly symptoms: number[];
  readonly betweenGroups: number[];
  /** What passes on to the waits of earlier slabs: whether it is of threads, a wait, and a change of rate. */
  readonly carried: number[];
}

/** The waits at a slab's end, which cannot be charged before later slabs have passed their cost on. */
export interface Tail {
  readonly length: number;
  readonly pieces: Int32Array[];
  /** By location. */
  readonly firstWaits: Int32Array;
  /** Whether it is the whole slab, and so passes cost on in its turn. */
  readonly isOpen: boolean;
}

export interface Swept extends Settled {
  readonly tail: Tail;
  readonly serverTicks: number;
}

/** As in assembly/index.ts. */
interface Kernel {
  begin(callPaths: number, shift: number): number;
  addLocation(start: number, group: number, isServer: boolean, initCall: number, initCompletion: number): void;
  prepare(periods: number, patterns: number, rounding: number, meetsWhole: boolean, from: number): void;
  advance(waits: number): number;
  inherit(ofThreads: number, row: number, rate: number): void;
  settle(furtherWaits: number): void;
  handOver(): number;
  firstLogged(location: number): number;
  isOpen(): number;
  report(): number;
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

/** For a location: the row of each of the kernel's tables at which it starts, and the call and the wait that count first. */
function rowsAt({ communication, segments, waits }: FeedData, past: Past, location: number): number[] {
  const { calls, collectives, teamSyncs } = communication;
  const [call, first] = [past.timeFrom[location], calls.first[location]];
  const segment = call === first ? segments.first[location] : firstSegment(segments, location, call + 1 - first);
  const counted = past.waitsFrom[location] === first ? -1 : past.waitsFrom[location];
  const rows = [waits, collectives, teamSyncs].map((table) =>
    firstSegment(table, location, call === first ? -1 : call),
  );
  return [call, segment, ...rows, counted, firstSegment(waits, location, counted)];
}

/** What the kernel tells while it sweeps. */
interface Listener {
  /** A wait for a location that was itself held up in the same place, and in which wait. */
  noteLink(row: number, by: number): void;
  /** As in assembly/host.ts. */
  noteDoubt(waiter: number, cause: number, isLost: number): void;
}

export class Sweeper {
  private readonly feeds: Feed[];
  private readonly release: number;
  private readonly onlyMainThreadsWait: boolean;

  constructor(private readonly setup: KernelSetup) {
    const { communication, waits } = setup.data;
    const { rankOf } = communication;
    this.feeds = feedsOf(setup.data);
    this.release = initRelease(communication);
    this.onlyMainThreadsWait = waits.end.every((end, at) => end === waits.first[at] || rankOf[at - 1] !== rankOf[at]);
  }

  /** Shares a slab's waits among their causes, and charges those that no later slab can reach. */
  sweep(slab: Slab, listener: Listener): Swept {
    return withGrowingMemory((memory, heap) => {
      const pieces = new Pieces(this.setup.data.waits.store);
      const rowsOf = (location: number): number[] => rowsAt(this.setup.data, slab.past, location);
      const { exports, settled } = this.start(memory, heap, pieces, slab, rowsOf, listener);
      while (exports.advance(WAITS_IN_A_CALL));
      if (slab.isLast) exports.settle(0);
      const length = exports.handOver();
      const firstWaits = slab.firstWaits.map((_, location) => exports.firstLogged(location));
      const tail = { length, pieces: pieces.takeAll(), firstWaits, isOpen: exports.isOpen() === 1 };
      return { ...settled, tail, serverTicks: exports.report() };
    });
  }

  /** Charges a tail, with what the slab after it has `carried`. */
  settle({ length, pieces, firstWaits, isOpen }: Tail, carried: readonly number[]): Settled {
    return withGrowingMemory((memory, heap) => {
      const log = new Pieces(this.setup.data.waits.store, [...pieces]);
      const rowsOf = (location: number): number[] => [
        ...this.feeds.map(({ table }) => table.end[location]),
        -1,
        firstWaits[location],
      ];
      const from = isOpen ? 0 : Number.NEGATIVE_INFINITY;
      const { exports, settled } = this.start(memory, heap, log, { from, firstWaits, endWaits: firstWaits }, rowsOf);
      for (let at = 0; at < carried.length; at += 3) exports.inherit(carried[at], carried[at + 1], carried[at + 2]);
      exports.settle(length);
      exports.report();
      return settled;
    });
  }

  private start(
    memory: WebAssembly.Memory,
    heap: () => Heap,
    pieces: Pieces,
    { from, firstWaits, endWaits }: Pick<Slab, "from" | "firstWaits" | "endWaits">,
    rowsOf: (location: number) => number[],
    listener?: Listener,
  ): { exports: Kernel; settled: Settled } {
    const { feeds } = this;
    const { data, periods, groupOfRank, isServer } = this.setup;
    const { calls, rankOf, init, locationStart, end } = data.communication;
    const shift = chunkShiftFor(rankOf.length);
    const settled: Settled = { charges: [], symptoms: [], betweenGroups: [], carried: [] };
    const exports = instantiate<Kernel>(kernel, memory, {
      ...listener,
      feed(which: number, location: number, row: number, into: number) {
        const { table, write } = feeds[which];
        write(heap(), into, row, Math.min(1 << shift, table.end[location] - row), location);
      },
      periodAt: (location: number, time: number) => periodAt(periods, rankOf[location], time),
      nextPeriodAt: (location: number, time: number) =>
        periods.edges[rankOf[location]].find((edge) => edge > time) ?? Number.POSITIVE_INFINITY,
      pushPiece: (from: number, bytes: number) => pieces.push(heap().ints.subarray(from >>> 2, (from + bytes) >>> 2)),
      popPiece(into: number) {
        const words = pieces.pop();
        heap().ints.set(words, into >>> 2);
        return words.byteLength;
      },
      reportCharge: (...row: number[]) => settled.charges.push(...row),
      reportSymptom: (...row: number[]) => settled.symptoms.push(...row),
      reportGroups: (...row: number[]) => settled.betweenGroups.push(...row),
      reportRate: (...row: number[]) => settled.carried.push(...row),
    });
    const extents = exports.begin(data.callers.length, shift) >>> 2;
    for (const [location, rank] of rankOf.entries()) {
      const bounds = feeds.flatMap(({ table }) => [table.first[location], table.end[location]]);
      const starts = rowsOf(location);
      heap().ints.set([...bounds, ...starts, firstWaits[location], endWaits[location]], extents);
      const hasInit = init[rank] >= starts[0] && init[rank] < calls.end[location];
      const completion = hasInit ? calls.leave.get(init[rank]) - this.release : 0;
      const group = groupOfRank[rank];
      exports.addLocation(locationStart[location], group, isServer[group], hasInit ? init[rank] : -1, completion);
    }
    exports.prepare(PERIODS, PATTERNS.length, Math.abs(end) * ROUNDING, this.onlyMainThreadsWait, from);
    return { exports, settled };
  }
}
