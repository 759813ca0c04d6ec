import type { Communication } from "@rankscope/core";
import { instantiate, ROW_MASK } from "@rankscope/core/internal";
import { withGrowingMemory } from "@rankscope/engine";
import { kernel } from "../kernel.generated.js";
import type { Changes } from "../what-if/changes.js";
import { Agenda } from "./agenda.js";
import type { Course } from "./dependence.js";
import { type Costs, Pacer } from "./pacer.js";
import { CHUNK_SHIFT } from "./sizes.js";
import { TIMES, Timeline, type Times } from "./timeline.js";

/** As in assembly/replay/sweep.ts. */
interface Kernel {
  begin(locations: number, chunks: number, joins: number): number;
  setJoin(join: number, size: number): void;
  addLocation(firstCall: number, endCall: number, rows: number): void;
  sweep(turns: number): number;
  blockedAt(location: number): number;
  isInferred(location: number): number;
  unblock(location: number, dropsItem: boolean): void;
  emptyRings(): void;
}

/** The engine swaps in optimised code only between calls. */
const TURNS_IN_A_CALL = 4096;

/**
 * Replays the dependence graph. A location's latest calls have their times in a small ring. A chunk that leaves the
 * ring is dropped unless something has yet to read it, so a replay that is asked only for its end needs little memory.
 */
class Engine {
  /** The chunks that have left their ring and are still wanted, in ticks from the run's start. */
  readonly kept: Times;
  /** By chunk: how many more times it will be read. */
  readonly readers: Int32Array;
  readonly kernel: Kernel;

  constructor(
    private readonly communication: Communication,
    graph: Course,
    costs: Costs,
    changes: Changes,
    memory: WebAssembly.Memory,
  ) {
    const { calls } = communication;
    const { rows, joins } = graph;
    this.kept = calls.alongside(TIMES);
    const kept = this.kept.ticks;
    const pacer = new Pacer(communication, graph, costs, changes, communication.start);
    this.kernel = instantiate<Kernel>(kernel, memory, {
      pace: (location: number, first: number, count: number, into: number) =>
        pacer.fill(location, first, count, floats, into >>> 3),
      refill: (location: number, into: number) => agenda.refill(location, into >>> 2),
      keep: (first: number, count: number, from: number) =>
        kept.writablePage(first).set(floats.subarray(from >>> 3, (from >>> 3) + count), first & ROW_MASK),
      keptTime: (call: number) => kept.get(call),
      // A call whose partner is unknown keeps its length, unless it does so anyway.
      blindTicks: (call: number) => (pacer.keepsOwnTime(call) ? 0 : calls.leave.get(call) - calls.enter.get(call)),
    });
    const readers = this.kernel.begin(calls.first.length, graph.readers.length, joins.length);
    for (let join = 0; join < joins.length; join++) this.kernel.setJoin(join, joins.sizes[join]);
    for (const [at, first] of calls.first.entries())
      this.kernel.addLocation(first, calls.end[at], rows.end[at] - rows.first[at]);
    // The memory grows no further, so views of it stay valid.
    const floats = new Float64Array(memory.buffer);
    this.readers = new Int32Array(memory.buffer, readers >>> 0, graph.readers.length);
    this.readers.set(graph.readers);
    const agenda = new Agenda(communication, graph, costs, changes, this.readers, new Int32Array(memory.buffer));
  }

  /** Returns the calls that are stuck. */
  run(): number[] {
    const { kernel } = this;
    const locations = [...this.communication.rankOf.keys()];
    for (;;) {
      while (kernel.sweep(TURNS_IN_A_CALL));
      const blocked = locations.filter((location) => kernel.blockedAt(location) >= 0);
      if (!this.dropInferred(blocked)) return blocked.map((location) => kernel.blockedAt(location));
    }
  }

  /** A cycle of inferred waits lies where the blocked calls end earliest. False if there is no such wait to drop. */
  private dropInferred(blocked: readonly number[]): boolean {
    const { kernel } = this;
    const leaveOf = (location: number): number => this.communication.calls.leave.get(kernel.blockedAt(location));
    const inferred = blocked.filter((location) => kernel.isInferred(location));
    const earliest = inferred.reduce((time, location) => Math.min(time, leaveOf(location)), Number.POSITIVE_INFINITY);
    const dropped = new Set(inferred.filter((location) => leaveOf(location) === earliest));
    for (const location of blocked) kernel.unblock(location, dropped.has(location));
    return dropped.size > 0;
  }
}

/** The calls at which a replay is stuck. */
export interface Stuck {
  readonly stuck: readonly number[];
}

/**
 * The replayed time of every call, or only of the `wanted` ones, which takes far less time and memory. The timeline
 * needs `changes.gaps` for as long as it is used.
 */
export function replayTimeline(
  communication: Communication,
  graph: Course,
  costs: Costs,
  changes: Changes = {},
  wanted?: readonly number[],
): Timeline | Stuck {
  return withGrowingMemory((memory) => {
    const engine = new Engine(communication, graph, costs, changes, memory);
    for (const chunk of wanted?.map((call) => call >>> CHUNK_SHIFT) ?? engine.readers.keys()) engine.readers[chunk]++;
    const stuck = engine.run();
    if (stuck.length > 0) {
      engine.kept.release();
      return { stuck };
    }
    engine.kernel.emptyRings();
    return new Timeline(communication, communication.start, engine.kept, { gaps: changes.gaps });
  });
}
