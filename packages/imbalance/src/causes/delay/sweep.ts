// Runs the kernel in ../../../assembly, which shares each wait among its causes as docs/waiting.md describes.
import { type Communication, PATTERNS, type RowTable } from "@rankscope/core";
import type { Store } from "@rankscope/core/internal";
import { instantiate, PairTable } from "@rankscope/engine";
import { kernel } from "../../kernel.generated.js";
import type { Groups } from "../groups.js";
import { PERIODS, type Periods } from "../periods.js";
import { feedsOf, type Heap, type Sources } from "./feeds.js";
import { Pieces } from "./pieces.js";

const HELD_UP = { by: "row:waits" } as const;
/** For each wait for a message: the last wait of its cause since the two synchronised, or -1. */
export type HeldUp = RowTable<typeof HELD_UP>;

/** The selected waiting, charged to the work that caused it. All in ticks. */
export interface Charges {
  /** By call path and location × FILINGS + filing: direct, indirect. */
  readonly charges: PairTable;
  /**
   * By causing call path × FILINGS + filing, and waiting call path × number of patterns + pattern: the ticks that
   * it is charged for those waits, the largest charge, and that one's row.
   */
  readonly symptoms: PairTable;
  /** By waiting group and causing group. */
  readonly betweenGroups: PairTable;
  readonly serverTicks: number;
  readonly heldUp: HeldUp;
}

/** As in assembly/index.ts. */
interface Kernel {
  readonly memory: WebAssembly.Memory;
  begin(callPaths: number, shift: number): number;
  addLocation(start: number, group: number, isServer: boolean, initCall: number, initCompletion: number): void;
  prepare(periods: number, patterns: number, rounding: number, meetsWhole: boolean): void;
  advance(waits: number): number;
  finish(): number;
}

/** Of the run's last tick: a difference of running totals below this is rounding. */
const ROUNDING = 2 ** -46;
/** The chunks of all locations together should stay in the processor's cache. */
const chunkShiftFor = (locations: number): number => Math.max(4, Math.min(8, 12 - Math.ceil(Math.log2(locations))));
/** The engine swaps in optimised code only between calls. */
const WAITS_IN_A_CALL = 1024;

function setRow(table: PairTable, first: number, second: number, ...sums: number[]): void {
  const at = table.at(first, second);
  table.sums.set(sums, at);
}

/** When MPI_Init let its first rank go. */
function initRelease({ calls, init }: Communication): number {
  const inits = init.filter((call) => call >= 0);
  return Math.max(
    inits.reduce((time, call) => Math.max(time, calls.enter.get(call)), Number.NEGATIVE_INFINITY),
    inits.reduce((time, call) => Math.min(time, calls.leave.get(call)), Number.POSITIVE_INFINITY),
  );
}

export async function sweep(
  sources: Sources,
  { groups, groupOfRank }: Groups,
  periods: Periods,
  store: Store,
): Promise<Charges> {
  const { communication, waits, tree } = sources;
  const { calls, rankOf, init, locationStart } = communication;
  const [charges, symptoms, betweenGroups] = [new PairTable(2), new PairTable(3), new PairTable(1)];
  const heldUp = waits.alongside(HELD_UP);
  const feeds = feedsOf(sources);
  const pieces = new Pieces(store);
  const shift = chunkShiftFor(rankOf.length);

  let views: Heap = { floats: new Float64Array(0), ints: new Int32Array(0) };
  /** Memory that grows leaves its old views empty. */
  const heap = (): Heap => {
    if (views.ints.length === 0)
      views = { floats: new Float64Array(exports.memory.buffer), ints: new Int32Array(exports.memory.buffer) };
    return views;
  };
  const exports: Kernel = await instantiate<Kernel>(kernel, {
    feed(which: number, location: number, row: number, into: number) {
      const { table, write } = feeds[which];
      write(heap(), into, row, Math.min(1 << shift, table.end[location] - row), location);
    },
    periodAt: (location: number, time: number) => periods.of(rankOf[location], time),
    noteHeldUp: (row: number, by: number) => heldUp.by.set(row, by),
    pushPiece: (from: number, bytes: number) => pieces.push(heap().ints.subarray(from >>> 2, (from + bytes) >>> 2)),
    popPiece: (into: number) => 4 * pieces.pop(heap().ints.subarray(into >>> 2)),
    reportCharge: setRow.bind(null, charges),
    reportSymptom: setRow.bind(null, symptoms),
    reportGroups: setRow.bind(null, betweenGroups),
  });

  const extents = exports.begin(tree.length, shift) >>> 2;
  const release = initRelease(communication);
  for (const [location, rank] of rankOf.entries()) {
    heap().ints.set(
      feeds.flatMap(({ table }) => [table.first[location], table.end[location]]),
      extents,
    );
    const initCall = init[rank] >= 0 && calls.locationOf(init[rank]) === location ? init[rank] : -1;
    const completion = initCall < 0 ? 0 : calls.leave.get(initCall) - release;
    const group = groupOfRank[rank];
    exports.addLocation(locationStart[location], group, groups[group].isServer, initCall, completion);
  }
  const onlyMainThreadsWait = waits.end.every((end, at) => end === waits.first[at] || rankOf[at - 1] !== rankOf[at]);
  exports.prepare(PERIODS, PATTERNS.length, Math.abs(communication.end) * ROUNDING, onlyMainThreadsWait);
  while (exports.advance(WAITS_IN_A_CALL));
  return { charges, symptoms, betweenGroups, heldUp, serverTicks: exports.finish() };
}
