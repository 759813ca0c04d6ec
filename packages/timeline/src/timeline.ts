import {
  COMMUNICATION,
  type Communication,
  PATTERNS,
  ROOT,
  type Run,
  SCOPE,
  type Scope,
  WAIT_STATES,
  type WaitStates,
} from "@rankscope/core";
import { createTable, shortName, sourceOf } from "@rankscope/core/internal";
import { timelineCollector } from "./collector.js";
import { type RankRange, rangeOf, ranksIn } from "./rows.js";
import { TimeBase, type TimeRange } from "./time-base.js";
import { TRACK, type Track, TrackWriter } from "./track.js";
import { Totals } from "./track-totals.js";
import type { Interval } from "./walk.js";

/** The wait states as a track. A state above 0 stands for one pattern at one call path. */
export interface WaitTrack {
  readonly rows: WaitStates;
  readonly track: Track;
  readonly states: number;
  meaning(state: number): { readonly callPath: number; readonly pattern: number };
}

/** A thread or stream that has calls. */
export interface Thread {
  /** Its place among its rank's locations. */
  readonly thread: number;
  readonly name: string;
  /** That of its deepest call. */
  readonly depth: number;
}

export interface Place {
  readonly region: string;
  /** As in "amr.c:10". */
  readonly source: string;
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
    for (const name of ["changes", "nodes", "sums"] as const) track[name].append(tables[name]);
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
export class Timeline extends TimeBase {
  /** By call path; 1 for an outermost region. */
  readonly depthOf: Int32Array;
  /** In rising order. Null if all are selected. */
  readonly selectedRanks: readonly number[] | null;

  private constructor(
    run: Run,
    communication: Communication,
    /** What totals count. Pictures go by its ranks alone. */
    readonly scope: Scope,
    readonly callPaths: Track,
    /** Null if no plugin finds wait states. */
    readonly waits: WaitTrack | null,
  ) {
    super(run, communication);
    const { length, parent } = run.callTree;
    this.depthOf = new Int32Array(length);
    for (let node = 1; node < length; node++) this.depthOf[node] = this.depthOf[parent[node]] + 1;
    const { ranks, rankCount } = scope;
    this.selectedRanks = rankCount === ranks.length ? null : [...ranks.keys()].filter((rank) => ranks[rank] === 1);
  }

  /** Shares its pass over the events with whatever else is asked of the run in this tick. The run may be narrowed. */
  static override async of(view: Run): Promise<Timeline> {
    const run = view.whole;
    const [{ tables }, communication, waits] = await Promise.all([
      run.collect(timelineCollector, null),
      run.get(COMMUNICATION),
      run.has(WAIT_STATES) ? run.get(WAIT_STATES) : null,
    ]);
    const scope = await view.get(SCOPE);
    return new Timeline(run, communication, scope, tables, waits && indexWaits(run, communication, waits));
  }

  /** Frees the index and the tables under it. Only for a run that nothing else uses, such as a replay. */
  release(): void {
    const { callPaths, waits, communication } = this;
    const parts = [...[callPaths, waits?.track ?? {}, communication].flatMap(Object.values), waits?.rows];
    for (const part of parts) (part as { release?(): void } | undefined)?.release?.();
  }

  /** The part that the run is narrowed to. Where that leaves time open, it is the working range. */
  selected(): TimeRange & RankRange {
    const { window } = this.scope;
    const ranks = this.ranksIn({ rank: 0, ranks: this.run.definitions.ranks });
    if (!window) return { ...this.workingRange(), ...rangeOf(ranks) };
    const from = ranks.reduce((earliest, rank) => Math.min(earliest, window.from[rank]), Number.POSITIVE_INFINITY);
    const to = ranks.reduce((latest, rank) => Math.max(latest, window.to[rank]), Number.NEGATIVE_INFINITY);
    return {
      from: Math.max(0, this.toSeconds(from)),
      to: Math.min(this.seconds, this.toSeconds(to)),
      ...rangeOf(ranks),
    };
  }

  /** The ticks of a range that are selected on a location. A range that reaches an end of the run is open there. */
  selectedInterval(location: number, range: TimeRange): Interval {
    const { window } = this.scope;
    const rank = this.communication.rankOf[location];
    const from = range.from > 0 ? this.toTicks(range.from) : Number.NEGATIVE_INFINITY;
    const to = range.to < this.seconds ? this.toTicks(range.to) : Number.POSITIVE_INFINITY;
    return window ? { from: Math.max(from, window.from[rank]), to: Math.min(to, window.to[rank]) } : { from, to };
  }

  /** Those of some ranks that the run has, and that are selected. */
  ranksIn({ rank, ranks }: RankRange): number[] {
    return ranksIn({ rank, ranks: Math.min(ranks, this.run.definitions.ranks - rank) }, this.selectedRanks);
  }

  /** All locations of those ranks. */
  locations(range: RankRange): number[] {
    const { firstLocation } = this;
    const locations: number[] = [];
    for (const rank of this.ranksIn(range)) {
      for (let location = firstLocation[rank]; location < firstLocation[rank + 1]; location++) locations.push(location);
    }
    return locations;
  }

  /** A rank's main thread, and those of its others that have calls. */
  threads(rank: number): Thread[] {
    const { depthOf } = this;
    const always = { from: Number.NEGATIVE_INFINITY, to: Number.POSITIVE_INFINITY };
    return this.locations({ rank, ranks: 1 })
      .map((location, thread) => {
        const { entries } = new Totals(this.callPaths, depthOf.length).add(location, always);
        const depth = entries.reduce((most, count, node) => (count > 0 ? Math.max(most, depthOf[node]) : most), 0);
        return { thread, name: this.run.definitions.locations[location].name, depth };
      })
      .filter(({ thread, depth }) => thread === 0 || depth > 0);
  }

  /** 1 for each region whose name holds the text, in any letter case and without the spaces around it. */
  regionsNamed(text: string): Uint8Array {
    const plain = (name: string): string => name.trim().replace(/\s+/g, " ").toLowerCase();
    const wanted = plain(text);
    return Uint8Array.from(this.run.definitions.regions, ({ name }) =>
      Number([name, shortName(name)].some((each) => plain(each).includes(wanted))),
    );
  }

  /** The innermost region of a call path whose file and line are known. */
  placeOf(callPath: number): Place | undefined {
    const { callTree, definitions } = this.run;
    for (let node = callPath; node !== ROOT; node = callTree.parent[node]) {
      const region = definitions.regions[callTree.region[node]];
      const source = sourceOf(region);
      if (source && region.line) return { region: region.name, source };
    }
    return undefined;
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
