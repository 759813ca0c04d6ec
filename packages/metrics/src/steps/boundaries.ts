import { type Profile, ROOT, type Run, type Steps } from "@rankscope/core";
import { firstLocations, median, ROW_MASK, sum } from "@rankscope/core/internal";
import type { Gaps } from "@rankscope/engine";
import { sample } from "../statistics.js";
import { bodyOf, type Evidence, type Found } from "./found.js";
import { countBetween } from "./markers.js";
import type { Rows, Sequence } from "./sequence.js";

/** Below this share of a step, the computation after its last call is not worth telling from the next step's. */
const NEGLIGIBLE_TAIL = 0.005;
/** Stands for all computation that is in no region of the loop's own. */
const UNNAMED = -1;

export interface LoopData {
  readonly run: Run;
  readonly profile: Profile;
  readonly evidence: Evidence;
  /** Null if the rows are no calls, and so have no regions between them. */
  readonly gaps: Gaps | null;
}

/** A call by which the iterations are found on other ranks: each is the so-manyth of its call path. */
interface Anchor {
  readonly callPath: number;
  readonly total: number;
  readonly ordinals: Int32Array;
  /** 1 if the call is the last of the iteration before, and 0 if it is the first of its own. */
  readonly offset: 0 | 1;
}

// These two loops see every step of every rank. On their own they are compiled sooner and better.

/** Sets `into` to the rows of the calls of `callPath` that have the given ordinals. */
function findRows(rows: Rows, location: number, callPath: number, ordinals: Int32Array, into: Int32Array): void {
  const [first, last] = [rows.first[location], rows.end[location] - 1];
  let seen = 0;
  let found = 0;
  for (let base = first & ~ROW_MASK; base <= last && found < ordinals.length; base += ROW_MASK + 1) {
    const page = rows.callPath.page(base);
    for (let at = Math.max(0, first - base), end = Math.min(last - base, ROW_MASK); at <= end; at++) {
      if (page[at] !== callPath) continue;
      while (found < ordinals.length && ordinals[found] === seen) into[found++] = base + at;
      seen++;
    }
  }
}

/** Sets each boundary but the first to the end of the row before its own. */
function copyLeaves({ leave }: Rows, starts: Int32Array, times: Float64Array): void {
  for (let step = 1; step < starts.length; ) {
    const page = leave.page(starts[step] - 1);
    const end = (starts[step] - 1) | ROW_MASK;
    for (; step < starts.length && starts[step] - 1 <= end; step++) times[step] = page[(starts[step] - 1) & ROW_MASK];
  }
}

/** The rows at which iterations begin. Polls and local calls between two go with the one whose like has them at the loop's ends. */
function rowsOf({ rows, row, location }: Sequence, positions: Int32Array): Int32Array {
  const count = positions.length - 1;
  const starts = positions.map((at, step) => (step < count ? row[at] : row[at - 1] + 1));
  const [from, to] = [row[positions[count >> 1] - 1] + 1, starts[count >> 1]];
  const isAt = (start: number): boolean =>
    start >= rows.first[location] &&
    start + to - from <= rows.end[location] &&
    sample(to - from, 8, (at) => Number(rows.callPath.get(start + at) === rows.callPath.get(from + at))).every(Boolean);
  if (to > from && isAt(starts[0] - (to - from))) {
    starts[0] -= to - from;
    for (let step = 1; step < count; step++) starts[step] = row[positions[step] - 1] + 1;
  } else if (to > from && isAt(starts[count])) starts[count] += to - from;
  return starts;
}

/** Places a loop that was found on one rank in time on all, without reading the events again. */
export class Placement {
  private readonly rows: Rows;
  private readonly model: number;
  /** The row of each iteration's first call on the model, and the row after the last one's calls. */
  private readonly starts: Int32Array;
  private readonly anchors: Anchor[];
  /** 1 for each call path of the region that is an iteration. */
  private readonly isInBody: Uint8Array;
  /** What the model computes between two iterations' calls, as `gapBefore` gives it. */
  private readonly usualGap: ReadonlyMap<number, number>;
  /** How many ranks have the loop's calls in numbers that fit. */
  matched = 0;

  constructor(
    private readonly data: LoopData,
    loop: Found,
    positions: Int32Array,
  ) {
    const { sequence, paths, tree } = data.evidence;
    const count = positions.length - 1;
    this.rows = sequence.rows;
    this.model = sequence.location;
    this.starts = rowsOf(sequence, positions);
    const body = bodyOf(data.evidence, loop);
    this.isInBody = new Uint8Array(tree.length);
    for (let node = body; body !== ROOT && node < tree.length; node++)
      this.isInBody[node] = Number(node === body) | this.isInBody[tree.parent[node]];
    const between = sample(count - 1, 15, (step) => step + 1).map((step) =>
      this.gapBefore(this.model, this.starts[step]),
    );
    this.usualGap = new Map(
      between.flatMap((gap) => [...gap.keys()]).map((key) => [key, median(between.map((gap) => gap.get(key) ?? 0))]),
    );
    const middle = positions[count >> 1];
    this.anchors = ([0, 1] as const).flatMap((offset) => {
      const { callPath, marks } = paths.find((path) => path.callPath === sequence.callPath[middle - offset]) ?? loop;
      const ordinals = new Int32Array(count + 1);
      for (let step = 0, seen = 0; step <= count; step++) {
        while (seen < marks.length && marks[seen] < positions[step]) seen++;
        ordinals[step] = seen - offset;
      }
      const isEverywhere = sample(count, 50, (step) => countBetween(marks, positions[step], positions[step + 1])).every(
        Boolean,
      );
      return isEverywhere ? [{ callPath, total: marks.length, ordinals, offset }] : [];
    });
  }

  boundaries(): Steps["boundaries"] {
    const { rows, model } = this;
    const own = this.timesOf(model, this.starts);
    const starts = new Int32Array(own.length);
    const all = Array.from(firstLocations(this.data.run.definitions).subarray(0, -1), (location) => {
      if (location === model || this.findStarts(location, starts)) {
        this.matched++;
        return location === model ? own : this.timesOf(location, starts);
      }
      // A rank that makes other calls is still in step with the ranks that it talks to.
      const isThere = rows.end[location] > rows.first[location] && rows.leave.get(rows.end[location] - 1) > own[0];
      return isThere ? own : null;
    });
    // Ranks that enter the loop early wait in its first step for one that is still starting up. That wait is start-up.
    const latest = all.reduce((time, times) => Math.max(time, times?.[0] ?? time), own[0]);
    const usual = usualTicks(own);
    for (const times of all) if (times && latest - times[0] > usual && latest < times[1]) times[0] = latest;
    return all;
  }

  /** False if the location's calls do not fit the model's. */
  private findStarts(location: number, into: Int32Array): boolean {
    const { rows, model, starts } = this;
    const count = starts.length - 1;
    const shift = rows.first[location] - rows.first[model];
    const isSame = (step: number): number =>
      Number(rows.callPath.get(starts[step] + shift) === rows.callPath.get(starts[step]));
    if (rows.end[location] - shift === rows.end[model] && sample(count, 16, isSame).every(Boolean)) {
      for (let step = 0; step <= count; step++) into[step] = starts[step] + shift;
      return true;
    }
    for (const anchor of this.anchors) {
      const ordinals = this.ordinalsOn(location, anchor);
      if (!ordinals) continue;
      const { offset, callPath } = anchor;
      findRows(rows, location, callPath, ordinals.subarray(offset, count + offset), into.subarray(offset));
      for (let step = offset; step < count + offset; step++) into[step] += offset;
      if (offset) into[0] = into[1] - this.callsLike(location, into[1] - 1, -1, into[1], into[2]);
      else
        into[count] = into[count - 1] + this.callsLike(location, into[count - 1], 1, into[count - 2], into[count - 1]);
      return true;
    }
    return false;
  }

  /** An anchor leaves one end of the loop open. The iteration there has the calls that the one from `from` to `to` has. */
  private callsLike(location: number, start: number, direction: 1 | -1, from: number, to: number): number {
    const { callPath, first, end } = this.rows;
    const left = new Map<number, number>();
    for (let row = from; row < to; row++) left.set(callPath.get(row), (left.get(callPath.get(row)) ?? 0) + 2);
    let calls = 1;
    for (let row = start + direction; row >= first[location] && row < end[location] - 1; row += direction, calls++) {
      const allowed = left.get(callPath.get(row));
      if (!allowed) break;
      left.set(callPath.get(row), allowed - 1);
    }
    return calls;
  }

  /** The model's ordinals, or like ones for a rank that has another number of neighbours. */
  private ordinalsOn(location: number, { callPath, total, ordinals, offset }: Anchor): Int32Array | null {
    const { first, id, calls } = this.data.profile.callPaths;
    const index = id.subarray(first[location], first[location + 1]).indexOf(callPath);
    const own = index < 0 ? 0 : calls[first[location] + index];
    if (own === total) return ordinals;
    const count = ordinals.length - 1;
    const stride = ordinals[1] - ordinals[0];
    const ownStride = stride + (own - total) / count;
    if (!Number.isInteger(ownStride) || ownStride < 1 || ordinals[count] - ordinals[0] !== stride * count) return null;
    return ordinals[0] + offset + ownStride * count > own
      ? null
      : ordinals.map((_, step) => ordinals[0] + step * ownStride);
  }

  /** The computation before a row, by the region of the loop that it lies in. */
  private gapBefore(location: number, row: number): Map<number, number> {
    const { rows, data } = this;
    const ticks = new Map<number, number>();
    if (row >= rows.end[location]) return ticks;
    const add = (callPath: number, spent: number): void => {
      const isOwn = this.isInBody[callPath] || (data.evidence.entries?.[callPath] ?? 0) >= this.starts.length - 1;
      const key = isOwn ? callPath : UNNAMED;
      ticks.set(key, (ticks.get(key) ?? 0) + spent);
    };
    if (data.gaps) data.gaps.before(location, row, add);
    else if (row > rows.first[location]) add(ROOT, rows.enter.get(row) - rows.leave.get(row - 1));
    return ticks;
  }

  /**
   * A boundary lies in the gap before an iteration's first call. The gaps before the first iteration and after the
   * last one show how much of such a gap is the head of an iteration, and how much the tail of the one before.
   */
  private timesOf(location: number, starts: Int32Array): Float64Array {
    const { rows } = this;
    const count = starts.length - 1;
    const times = new Float64Array(count + 1);
    copyLeaves(rows, starts, times);
    const [heads, tails] = [starts[0], starts[count]].map((row) => this.gapBefore(location, row));
    const shares = new Map<number, number>();
    let [head, tail] = [0, 0];
    // Without a region to tell, what the ends have beyond the usual is start-up and shutdown.
    let own: Map<number, number> | undefined;
    const usualOf = (key: number, ticks: number): number => {
      const usual = this.usualGap.get(key) ?? 0;
      if (ticks <= 1.5 * usual || this.isInBody[key] || location === this.model) return usual;
      own ??= this.gapBefore(location, starts[count >> 1]);
      return own.get(key) ?? 0;
    };
    for (const [key, first] of heads) {
      const usual = usualOf(key, first);
      head += this.isInBody[key] || first <= 3 * usual ? first : usual;
    }
    for (const [key, last] of tails) {
      const first = heads.get(key) ?? 0;
      const usual = usualOf(key, last);
      if (!this.isInBody[key] && first * 3 >= usual) continue;
      const kept = this.isInBody[key] ? last : Math.min(last, usual);
      tail += kept;
      shares.set(key, this.isInBody[key] || kept * 3 >= usual ? kept / (first + kept) : kept / usual);
    }
    times[0] = rows.enter.get(starts[0]) - head;
    times[count] += tail;
    if (tail * count > NEGLIGIBLE_TAIL * (times[count] - times[0])) {
      for (let step = 1; step < count; step++)
        times[step] += sum(
          [...this.gapBefore(location, starts[step])].map(([key, ticks]) => ticks * (shares.get(key) ?? 0)),
        );
    }
    return times;
  }
}

/** The median length of the steps after the first. */
export function usualTicks(times: Float64Array): number {
  return median(sample(times.length - 2, 100, (step) => times[step + 2] - times[step + 1]));
}
