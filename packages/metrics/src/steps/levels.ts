import { median, sum } from "@rankscope/core/internal";
import { sample, spread } from "../statistics.js";
import { countBetween, type Marker, MIN_ITERATIONS, type PathMarker } from "./markers.js";
import type { Sequence } from "./sequence.js";

/** Markers whose numbers differ by less than this factor are rivals for one loop. */
export const NEXT_LEVEL = 1.5;
/** What lies between two marks beyond this many usual iterations belongs to the code around the loop. */
export const LONGEST = 3;
/** A marker that explains less of the computation is not looked at. */
const LEAST_COVER = 0.005;
const HEAVY_PATHS = 64;
const SAMPLE = 24;

/** A marker, taken as a loop. A piece is what lies between two of its marks. */
export interface Level extends Marker {
  /** The computation of a usual piece. */
  readonly usual: number;
  /** The calls of a usual piece. */
  readonly calls: number;
  /** The computation that its iterations explain. */
  readonly cover: number;
  /** The same, but counting only what is close to the usual. */
  readonly fit: number;
  /** How many pieces are more than scraps. */
  readonly full: number;
  /** How many call paths have a marker that agrees with it. */
  readonly support: number;
}

/** What `usualOf` sorts. */
const scratch = new Float64Array(101);

/** A quantile of the pieces' work, or without `work` of their calls. */
function usualOf(marks: Int32Array, work: Float64Array | null, quantile: number): number {
  const pieces = marks.length - 1;
  const count = Math.min(pieces, scratch.length);
  for (let index = 0; index < count; index++) {
    const at = count === pieces ? index : spread(index, pieces);
    scratch[index] = work ? work[marks[at + 1]] - work[marks[at]] : marks[at + 1] - marks[at];
  }
  return scratch.subarray(0, count).sort()[Math.floor(count * quantile)];
}

export function measure(
  { work }: Sequence,
  { by, callPath, marks, support = 1 }: Marker & { support?: number },
): Level {
  // Below the median, so that a call that comes in pairs has the short gap as its usual one.
  const usual = usualOf(marks, work, 0.4);
  const calls = usualOf(marks, null, 0.49);
  let cover = usual;
  let fit = 0;
  let full = 0;
  for (let at = 1; at < marks.length; at++) {
    const ticks = work[marks[at]] - work[marks[at - 1]];
    cover += Math.min(ticks, LONGEST * usual);
    if (ticks * LONGEST < usual) fit -= usual;
    else {
      fit += Math.min(ticks, NEXT_LEVEL * usual);
      full++;
    }
  }
  return { by, callPath, marks, support, usual, calls, cover, fit, full };
}

/** Whether most marks of `inner` lie in iterations of `outer`, and not in the code before, between or after them. */
export function holds({ work }: Sequence, outer: Level, inner: Marker): boolean {
  const { marks, usual, calls } = outer;
  const inside = sample(inner.marks.length, 50, (index) => {
    const at = inner.marks[index];
    const next = countBetween(marks, 0, at);
    const isNear = (mark: number): boolean =>
      Math.abs(mark - at) <= calls || Math.abs(work[mark] - work[at]) <= NEXT_LEVEL * usual;
    return Number(isNear(marks[next - 1]) || isNear(marks[next]));
  });
  return sum(inside) * 2 > inside.length;
}

/** One marker for each level of the nest. */
export function findLevels(sequence: Sequence, markers: readonly Marker[]): Level[] {
  const { work, length } = sequence;
  const least = LEAST_COVER * (work[length - 1] - work[0]);
  const measured = markers
    .filter(
      ({ marks }) => marks.length >= MIN_ITERATIONS && work[marks[marks.length - 1]] - work[marks[0]] >= least / 2,
    )
    .map((marker) => measure(sequence, marker))
    .filter(({ cover }) => cover >= least)
    .sort((a, b) => b.fit - a.fit);
  const ratio = (a: Level, b: Level): number => Math.exp(Math.abs(Math.log(a.marks.length / b.marks.length)));
  const groups: Level[][] = [];
  for (const level of measured) {
    const group = groups.find(([best]) => ratio(best, level) < NEXT_LEVEL && holds(sequence, best, level));
    if (group) group.push(level);
    else groups.push([level]);
  }
  // Among close rivals, time would decide by chance. The best misses the fewest iterations, and comes first in them.
  return groups.map((group) => {
    const [{ fit, usual }] = group;
    const votes = new Map<number, number>();
    for (const { marks } of group) votes.set(marks.length, (votes.get(marks.length) ?? 0) + 1);
    const trust = ({ by, full, marks }: Level): number =>
      (by === "path" ? full : by === "time" ? 0.9 * full - 0.5 : full - 1.5) +
      2 * Number((votes.get(marks.length) ?? 0) > 3);
    const [best] = group
      .filter((level) => level.fit >= fit - Math.abs(fit) / 8 - usual)
      .sort((a, b) => trust(b) - trust(a) || a.marks.length - b.marks.length || a.marks[0] - b.marks[0]);
    const agreeing = group.filter(({ marks }) => Math.abs(marks.length - best.marks.length) <= 1);
    return { ...best, support: new Set(agreeing.map(({ callPath }) => callPath)).size };
  });
}

/** The markers that nearly every piece has. */
export function coreOf<T extends Marker>(marks: Int32Array, markers: readonly T[], share = 0.75): T[] {
  const pieces = sample(marks.length - 1, SAMPLE, (at) => at);
  return markers.filter(
    (marker) =>
      marker.marks.length >= share * (marks.length - 1) &&
      pieces.filter((at) => countBetween(marker.marks, marks[at] + 1, marks[at + 1] + 1) > 0).length >=
        share * pieces.length,
  );
}

/** The computation that some call paths stand for in a piece. */
function weightIn(marks: Int32Array, piece: number, paths: readonly PathMarker[]): number {
  return sum(paths.map((path) => path.weight * countBetween(path.marks, marks[piece] + 1, marks[piece + 1] + 1)));
}

/** Whether most pieces spend their time on the same calls. The stages of a program that has no loop do not. */
export function isAlike({ marks }: Marker, paths: readonly PathMarker[]): boolean {
  const heavy = paths.slice(0, HEAVY_PATHS);
  const core = coreOf(marks, heavy);
  const alike = sample(marks.length - 1, SAMPLE, (at) =>
    Number(weightIn(marks, at, core) * 2 > weightIn(marks, at, heavy)),
  );
  return sum(alike) > alike.length * 0.6;
}

/** Whether most pieces make few calls but those that most others make. A routine that is called from all over is no loop. */
export function isUniform({ marks }: Marker, paths: readonly Marker[]): boolean {
  const core = coreOf(marks, paths, 0.55);
  const uniform = sample(marks.length - 1, SAMPLE, (at) => {
    const inCore = sum(core.map((path) => countBetween(path.marks, marks[at], marks[at + 1])));
    return Number(inCore >= 0.7 * (marks[at + 1] - marks[at]));
  });
  return sum(uniform) * 2 >= uniform.length;
}

/** Whether a piece is mostly about as long as the next. The calls of an exchange with several neighbours are not. */
export function isSmooth({ work }: Sequence, { marks }: Marker): boolean {
  const changes = sample(marks.length - 2, 200, (at) =>
    Math.abs(Math.log((work[marks[at + 2]] - work[marks[at + 1]]) / (work[marks[at + 1]] - work[marks[at]]))),
  );
  return median(changes) <= Math.log(LONGEST) * 0.75;
}

/** Where iterations have a usual number of calls, a mark just after another is the same call made for something else. */
function withoutScraps({ work }: Sequence, { usual, calls, full, marks: all }: Level, marks: Int32Array): Int32Array {
  if (full === all.length - 1) return marks;
  const isUsual = sample(marks.length - 1, 200, (at) => Number(marks[at + 1] - marks[at] === calls));
  if (sum(isUsual) * 2 <= isUsual.length) return marks;
  return marks.filter(
    (mark, at) => !((mark - marks[at - 1]) * 2 < calls && (work[mark] - work[marks[at - 1]]) * LONGEST < usual),
  );
}

/** Without the marks that the start-up and the shutdown make with the same call. */
export function trimmed(sequence: Sequence, level: Level, paths: readonly PathMarker[]): Level {
  const { marks, usual } = level;
  const { work, callPath } = sequence;
  const core = coreOf(marks, paths.slice(0, HEAVY_PATHS));
  const shares = core.map((path) => path.weight * countBetween(path.marks, marks[0], marks[marks.length - 1]));
  const rare = new Set(paths.filter((path) => path.marks.length < MIN_ITERATIONS).map((path) => path.callPath));
  const isOdd = (piece: number): boolean => {
    const [from, to] = [marks[piece], marks[piece + 1]];
    if ((work[to] - work[from]) * LONGEST ** 2 < usual) return true;
    const present = sum(shares.filter((_, index) => countBetween(core[index].marks, from + 1, to + 1) > 0));
    if (present * 2 < sum(shares)) return true;
    return (
      to - from <= 2 * rare.size && callPath.subarray(from, to).filter((path) => rare.has(path)).length * 2 >= to - from
    );
  };
  // Among many marks, one piece that looks right by chance does not end the start-up.
  const reach = marks.length >= 12 ? 3 : 1;
  let [first, last] = [0, marks.length - 1];
  for (let piece = 0; piece < first + reach && last - piece >= MIN_ITERATIONS; piece++)
    if (isOdd(piece)) first = piece + 1;
  for (let piece = last - 1; piece >= last - reach && piece - first >= MIN_ITERATIONS - 1; piece--)
    if (isOdd(piece)) last = piece;
  const kept = withoutScraps(sequence, level, marks.subarray(first, last + 1));
  return kept.length === marks.length || kept.length < MIN_ITERATIONS
    ? level
    : measure(sequence, { ...level, marks: kept });
}
