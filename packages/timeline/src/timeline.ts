import {
  COMMUNICATION,
  type Communication,
  createTable,
  firstLocations,
  PATTERNS,
  type Run,
  SCOPE,
  WAIT_STATES,
  type WaitStates,
} from "@rankscope/core";
import { timelineCollector } from "./collector.js";
import { Totals } from "./totals.js";
import { TRACK, type Track, TrackWriter } from "./track.js";
import type { Interval } from "./walk.js";

/** The wait states as a track. A state above 0 stands for one pattern at one call path. */
export interface WaitTrack {
  readonly rows: WaitStates;
  readonly track: Track;
  readonly states: number;
  meaning(state: number): { readonly callPath: number; readonly pattern: number };
}

/** Seconds from the run's first event. */
export interface TimeRange {
  readonly from: number;
  readonly to: number;
}

/** `ranks` consecutive ranks, from `rank` on. */
export interface RankRange {
  readonly rank: number;
  readonly ranks: number;
}

function indexWaits(run: Run, { calls }: Communication, rows: WaitStates): WaitTrack {
  const { store } = run.host;
  const track = {
    changes: createTable(store, TRACK.changes),
    nodes: createTable(store, TRACK.nodes),
    sums: createTable(store, TRACK.sums),
  };
  const writer = new TrackWriter();
  /** Slots count from 1, which keeps state 0 free. */
  const slotOf = new Int32Array(run.callTree.length);
  const callPaths = [-1];
  for (let location = 0; location < rows.first.length; location++) {
    for (let row = rows.first[location], last = Number.NEGATIVE_INFINITY; row < rows.end[location]; row++) {
      const callPath = calls.callPath.get(rows.call.get(row));
      slotOf[callPath] ||= callPaths.push(callPath) - 1;
      const start = Math.max(last, rows.start.get(row));
      last = start + rows.ticks.get(row);
      writer.add(start, slotOf[callPath] * PATTERNS.length + rows.pattern.get(row));
      writer.add(last, 0);
    }
    const tables = writer.take(callPaths.length * PATTERNS.length);
    for (const name of ["changes", "nodes", "sums"] as const) track[name].append(tables[name].blocks);
  }
  return {
    rows,
    track,
    states: callPaths.length * PATTERNS.length,
    meaning: (state) => ({
      callPath: callPaths[Math.floor(state / PATTERNS.length)],
      pattern: state % PATTERNS.length,
    }),
  };
}

/** A trace, indexed so that any window of it can be drawn and summed at once. */
export class Timeline {
  readonly seconds: number;
  /** By rank. */
  readonly firstLocation: Int32Array;
  /** By call path; 1 for an outermost region. */
  readonly depthOf: Int32Array;

  private constructor(
    readonly run: Run,
    readonly communication: Communication,
    readonly callPaths: Track,
    /** Null if no plugin finds wait states. */
    readonly waits: WaitTrack | null,
  ) {
    const { length, parent } = run.callTree;
    this.seconds = this.toSeconds(communication.end);
    this.firstLocation = firstLocations(run.definitions);
    this.depthOf = new Int32Array(length);
    for (let node = 1; node < length; node++) this.depthOf[node] = this.depthOf[parent[node]] + 1;
  }

  /** Shares its pass over the events with whatever else is asked of the run in this tick. */
  static async of(run: Run): Promise<Timeline> {
    const [{ tables }, communication, waits] = await Promise.all([
      run.collect(timelineCollector, null),
      run.get(COMMUNICATION),
      run.has(WAIT_STATES) ? run.get(WAIT_STATES) : null,
    ]);
    return new Timeline(run, communication, tables, waits && indexWaits(run, communication, waits));
  }

  /** From the first rank leaving MPI_Init to the last entering MPI_Finalize, or the whole run if it has neither. */
  workingRange(): TimeRange {
    const { calls, init, finalize, start, end } = this.communication;
    const times = (rows: Int32Array, column: typeof calls.enter): Float64Array =>
      Float64Array.from(
        rows.filter((row) => row >= 0),
        (row) => column.get(row),
      ).sort();
    const from = times(init, calls.leave).at(0) ?? start;
    const to = times(finalize, calls.enter).at(-1) ?? end;
    return to > from ? { from: this.toSeconds(from), to: this.toSeconds(to) } : { from: 0, to: this.seconds || 1 };
  }

  /** The part that a narrowed view of this run selects. Where it leaves time open, that is the working range. */
  async selected(view: Run): Promise<TimeRange & RankRange> {
    const { ranks, window } = await view.get(SCOPE);
    const rank = Math.max(0, ranks.indexOf(1));
    const rankRange = { rank, ranks: Math.max(1, ranks.lastIndexOf(1) - rank + 1) };
    if (!window) return { ...this.workingRange(), ...rankRange };
    const from = this.toSeconds(window.from.reduce((earliest, time) => Math.min(earliest, time)));
    const to = this.toSeconds(window.to.reduce((latest, time) => Math.max(latest, time)));
    return { from: Math.max(0, from), to: Math.min(this.seconds, to), ...rankRange };
  }

  /** The depth of a location's deepest call. */
  deepest(location: number): number {
    const { start, end } = this.communication;
    const { entries } = new Totals(this.callPaths, this.depthOf.length, { from: start - 1, to: end + 1 }).addLocation(
      location,
    );
    return entries.reduce((most, count, callPath) => (count > 0 ? Math.max(most, this.depthOf[callPath]) : most), 0);
  }

  toSeconds(ticks: number): number {
    return (ticks - this.communication.start) / this.run.ticksPerSecond;
  }

  toTicks(seconds: number): number {
    return this.communication.start + seconds * this.run.ticksPerSecond;
  }

  interval({ from, to }: TimeRange): Interval {
    return { from: this.toTicks(from), to: this.toTicks(to) };
  }

  /** The locations of those of some ranks that the run has: from the first up to the second. */
  locations({ rank, ranks }: RankRange): [first: number, end: number] {
    const at = (index: number): number => this.firstLocation[Math.min(index, this.run.definitions.ranks)];
    return [at(rank), at(rank + ranks)];
  }

  /** A rank's thread or stream, or -1 if there is none such. */
  location(rank: number, thread: number): number {
    const [first, end] = this.locations({ rank, ranks: 1 });
    return first + thread < end ? first + thread : -1;
  }

  names(callPath: number): string[] {
    return this.run.callTree.names(callPath, this.run.definitions.regions);
  }

  /** The call path above this one at a depth, or itself for a depth of 0. It is ROOT if the stack is not so deep. */
  ancestor(callPath: number, depth: number): number {
    if (depth > this.depthOf[callPath]) return 0;
    let node = callPath;
    while (depth > 0 && this.depthOf[node] > depth) node = this.run.callTree.parent[node];
    return node;
  }
}
