import { ROW_MASK } from "@rankscope/core/internal";
import { FAN_OUT, LEAF_SPANS, leafCount, type Track } from "./track.js";

/** In ticks. */
export interface Interval {
  readonly from: number;
  readonly to: number;
}

export interface TrackVisitor {
  /** The spans `first` to `last` of a block, not clipped. The last ends at `end`, and the first follows `previous`. */
  spans(time: Float64Array, state: Int32Array, first: number, last: number, end: number, previous: number): void;
  /** A node inside the interval, with its rows of `sums`. Return false to be shown its parts instead. */
  node(start: number, end: number, firstSum: number, endSum: number, longest: number): boolean;
}

/** The first row from `low` up to `high` whose value is at least `value`, or `high`. */
export function lowerBound(column: { get(row: number): number }, low: number, high: number, value: number): number {
  while (low < high) {
    const middle = low + ((high - low) >> 1);
    if (column.get(middle) < value) low = middle + 1;
    else high = middle;
  }
  return low;
}

/** The row of `changes` whose span holds `time`, or -1 if the location has not begun or has ended. */
export function spanAt({ changes }: Track, location: number, time: number): number {
  const end = changes.end[location];
  let row = lowerBound(changes.time, changes.first[location], end, time);
  while (row < end && changes.time.get(row) === time) row++;
  return row > changes.first[location] && row < end ? row - 1 : -1;
}

// By level. Twelve are more than the rows that a table can have need.
const LEVEL_SPANS = Float64Array.from({ length: 12 }, (_, level) => LEAF_SPANS * FAN_OUT ** level);
const levelFirst = new Int32Array(12);
const levelCount = new Int32Array(12);

/** Shows `visitor` a location's part of an interval in time order, through the largest nodes of at most `grain` ticks. */
export function walk(
  track: Track,
  location: number,
  { from, to }: Interval,
  grain: number,
  visitor: TrackVisitor,
): void {
  const { changes, nodes, sums } = track;
  const base = changes.first[location];
  const spans = changes.end[location] - base - 1;
  if (spans < 1) return;
  let levels = 0;
  for (let count = leafCount(spans), first = nodes.first[location]; count > 0; count = Math.floor(count / FAN_OUT)) {
    levelFirst[levels] = first;
    levelCount[levels++] = count;
    first += count;
  }
  const firstSum = sums.first[location];

  let span = Math.max(0, lowerBound(changes.time, base, base + spans + 1, from) - base - 1);
  let now = changes.time.get(base + span);
  while (span < spans && now < to) {
    let level = -1;
    let index = (span / LEAF_SPANS) | 0;
    if (span % LEAF_SPANS === 0 && now >= from && levels > 0 && index < levelCount[0]) {
      for (level = 0; level + 1 < levels && index % FAN_OUT === 0 && index / FAN_OUT < levelCount[level + 1]; level++) {
        index = (index / FAN_OUT) | 0;
      }
    }
    for (; level >= 0; level--, index *= FAN_OUT) {
      const node = levelFirst[level] + index;
      const end = nodes.finish.get(node);
      if (end >= to || end - now > grain) continue;
      const sumsFrom = firstSum + nodes.firstSum.get(node);
      const sumsTo = firstSum + nodes.endSum.get(node);
      if (!visitor.node(now, end, sumsFrom, sumsTo, nodes.longest.get(node))) continue;
      span += LEVEL_SPANS[level] | 0;
      now = end;
      break;
    }
    if (level >= 0) continue;

    const row = base + span;
    const count = Math.min(spans - span, LEAF_SPANS - (span % LEAF_SPANS));
    const first = row & ROW_MASK;
    const previous = span > 0 ? changes.state.get(row - 1) : 0;
    now = changes.time.get(row + count);
    visitor.spans(changes.time.page(row), changes.state.page(row), first, first + count - 1, now, previous);
    span += count;
  }
}
