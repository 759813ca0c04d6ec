import { ROOT } from "@rankscope/core";
import { OUTSIDE } from "@rankscope/core/internal";
import { Coverage, Dominance, type Grid } from "./columns.js";
import { type Row, WAIT_STEPS } from "./rows.js";
import type { TimeRange } from "./time-base.js";
import type { Timeline } from "./timeline.js";
import { LEAF_SPANS } from "./track.js";
import { atOnce, type Work } from "./work.js";

export interface PictureRequest extends TimeRange {
  readonly columns: number;
  readonly rows: readonly Row[];
  /** Whether all MPI functions count as one region. */
  readonly grouped: boolean;
  /** Time inside a region whose name holds this wins every pixel that it touches, and the rest is faded. */
  readonly search?: string;
  /** A draft keeps up with a drag, by drawing merged rows from fewer ranks and blurring more. */
  readonly isDraft?: boolean;
}

export interface LegendEntry {
  readonly name: string;
  readonly faded: boolean;
  pixels: number;
}

export interface Picture {
  readonly legend: readonly LegendEntry[];
  /** For each row, pairs of a value and a number of columns. A region is its place in the legend plus 1, or 0. */
  readonly rows: readonly { readonly regions: readonly number[]; readonly waits: readonly number[] }[];
  /** Set if merged rows were drawn from only this many ranks each. */
  readonly sampled?: number;
  /** Set for a draft that the full picture would improve on. */
  readonly isRough: boolean;
}

/** Spans and columns that one picture may go through, which keeps it to a fraction of a second. */
const MAX_WORK = 16e6;
const DRAFT_WORK = 6e5;
/** A picture of more spans than this averages those under half a column over up to BLUR columns. */
const MAX_SHARP_SPANS = 5e5;
const DRAFT_SHARP_SPANS = 1e5;
const BLUR = 4;
const DRAFT_BLUR = 8;
const SEARCH_EMPHASIS = 1e9;

/** How to draw some rows within the bounds on work: the grid, and how many ranks each row is drawn from at most. */
function plan(
  timeline: Timeline,
  range: TimeRange,
  columns: number,
  rows: number,
  isDraft = false,
): { grid: Grid; limit: number } {
  const { callPaths, run, seconds } = timeline;
  const share = Math.min(1, (range.to - range.from) / seconds || 1);
  const spans = (callPaths.changes.length / run.definitions.locations.length) * share;
  const [sharpSpans, blurred] = isDraft ? [DRAFT_SHARP_SPANS, DRAFT_BLUR] : [MAX_SHARP_SPANS, BLUR];
  const blur = spans * rows > sharpSpans ? blurred : 1;
  const work = Math.min(spans, (columns * LEAF_SPANS) / blur) + columns / 2;
  return {
    grid: { ...timeline.interval(range), columns, blur },
    limit: Math.max(1, Math.floor((isDraft ? DRAFT_WORK : MAX_WORK) / rows / work)),
  };
}

/** A row's locations, or `limit` of them. The golden ratio spreads those without falling into step with a grid. */
function locationsOf(timeline: Timeline, row: Omit<Row, "depth">, limit: number): number[] {
  const members = timeline.ranksIn(row);
  const ranks = members.length;
  const count = Math.min(ranks, limit);
  const offset = (index: number): number =>
    count === ranks ? index : Math.floor(((index + ((index * 0.618034) % 1)) * ranks) / count);
  return Array.from({ length: count }, (_, index) => timeline.location(members[offset(index)], row.thread)).filter(
    (location) => location >= 0,
  );
}

function runLengths(values: Int32Array, translate?: (value: number, length: number) => number): number[] {
  const stretches: number[] = [];
  for (let start = 0, end = 1; start < values.length; end++) {
    if (end < values.length && values[end] === values[start]) continue;
    stretches.push(translate ? translate(values[start], end - start) : values[start], end - start);
    start = end;
  }
  return stretches;
}

function waitCoverage({ waits }: Timeline, grid: Grid): Coverage | null {
  return waits && new Coverage(waits.track, grid, new Uint8Array(waits.states).fill(1, 1));
}

/** How much of each pixel of a window was spent waiting, and what dominated the rest. */
export function drawPicture(timeline: Timeline, request: PictureRequest): Picture {
  return atOnce(drawing(timeline, request));
}

export function* drawing(timeline: Timeline, request: PictureRequest): Work<Picture> {
  const { columns, rows, grouped, search } = request;
  const { callTree, definitions } = timeline.run;
  const { regions } = definitions;
  const isMatch = search ? timeline.regionsNamed(search) : null;
  const found = isMatch && callTree.under((region) => isMatch[region] === 1);

  // A key is twice a region's id plus 2, and 1 more if faded. Two ids after the last stand for MPI and for no region.
  const names = [...regions.map(({ name }) => name), "MPI", OUTSIDE];
  const outside = 2 * names.length + Number(found !== null);
  const keysByDepth = new Map<number, Int32Array>();
  const keysAt = (depth: number): Int32Array => {
    const keys = new Int32Array(callTree.length);
    for (let node = ROOT + 1; node < keys.length; node++) {
      const region = callTree.region[node];
      const id = grouped && regions[region].paradigm === "mpi" ? regions.length : region;
      if (depth === 0 || timeline.depthOf[node] === depth) keys[node] = 2 + 2 * id + Number(found?.[node] === 0);
      else if (timeline.depthOf[node] > depth) keys[node] = keys[callTree.parent[node]];
    }
    keysByDepth.set(depth, keys);
    return keys;
  };
  const emphasis = Float64Array.from({ length: 2 + 2 * names.length }, (_, key) =>
    found && key > 0 && key % 2 === 0 ? SEARCH_EMPHASIS : 1,
  );
  const isMpi = Uint8Array.from(emphasis, (_, key) => {
    const id = (key >> 1) - 1;
    return Number(id === regions.length || regions[id]?.paradigm === "mpi");
  });

  const legend: LegendEntry[] = [];
  const places = new Int32Array(emphasis.length);
  const placeOf = (key: number, pixels: number): number => {
    if (key === 0) return 0;
    if (places[key] === 0) {
      const name = names[(key >> 1) - 1];
      places[key] = legend.push({ name, faded: key % 2 === 1, pixels: 0 });
    }
    legend[places[key] - 1].pixels += pixels;
    return places[key];
  };

  const { grid, limit } = plan(timeline, request, columns, rows.length, request.isDraft);
  const full = plan(timeline, request, columns, rows.length);
  const dominance = new Dominance(timeline.callPaths, grid, emphasis);
  const waiting = waitCoverage(timeline, grid);
  const drawn: Picture["rows"][number][] = [];
  for (const row of rows) {
    const locations = locationsOf(timeline, row, limit);
    const rowWaiting = row.depth === 0 && locations.length > 0 ? waiting : null;
    dominance.keyOf = keysByDepth.get(row.depth) ?? keysAt(row.depth);
    // In no region a main thread computes, and any other is idle.
    dominance.keyOf[ROOT] = row.depth === 0 && row.thread === 0 ? outside : 0;
    for (const location of locations) rowWaiting?.addLocation(location);
    // Waiting is drawn over the region. MPI's colour under it would say that the rest of the pixel is MPI too.
    dominance.discount = rowWaiting && !found ? { keys: isMpi, columns: rowWaiting.sums } : null;
    for (const location of locations) dominance.addLocation(location);
    drawn.push({
      regions: runLengths(dominance.take(), placeOf),
      waits: rowWaiting ? runLengths(rowWaiting.take(locations.length, WAIT_STEPS)) : [],
    });
    yield;
  }
  const sampled = rows.some((row) => timeline.ranksIn(row).length > limit) ? limit : undefined;
  const isRough = full.grid.blur < grid.blur || (sampled !== undefined && full.limit > limit);
  return { legend, rows: drawn, sampled, isRough };
}

/** For each column, the percentage of the main threads' time spent running, in MPI, and waiting. */
export interface TimeProfile {
  readonly busy: readonly number[];
  readonly mpi: readonly number[];
  readonly waiting: readonly number[];
}

export function timeProfile(timeline: Timeline, columns: number): TimeProfile {
  const { callTree, definitions } = timeline.run;
  const range = { from: 0, to: timeline.seconds || 1 };
  const { grid, limit } = plan(timeline, range, columns, 16);
  const locations = locationsOf(timeline, { rank: 0, ranks: definitions.ranks, thread: 0 }, limit);
  const percentages = (coverage: Coverage | null): number[] => {
    for (const location of locations) coverage?.addLocation(location);
    return coverage ? [...coverage.take(locations.length, 100)] : [];
  };
  const inside = (callPaths: Uint8Array): Coverage => new Coverage(timeline.callPaths, grid, callPaths);
  return {
    busy: percentages(inside(new Uint8Array(callTree.length).fill(1))),
    mpi: percentages(inside(callTree.under((region) => definitions.regions[region].paradigm === "mpi"))),
    waiting: percentages(waitCoverage(timeline, grid)),
  };
}
