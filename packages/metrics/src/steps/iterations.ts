import { ROOT } from "@rankscope/core";
import { mode, sample } from "../statistics.js";
import { bodyOf, type Evidence, type Found } from "./found.js";
import { countBetween, type Marker, MIN_ITERATIONS } from "./markers.js";

/** The calls before the first mark and from the last one on make an iteration if they have this share of one's work. */
const PARTIAL = 0.4;
/** Iterations that are compared with the first, to see whether that is a set-up pass. */
const COMPARED = 24;

/** How far from a mark the calls go on that the loop makes, each no more often than in two iterations. */
function reach({ sequence, paths }: Evidence, { marks }: Found, from: number, direction: 1 | -1): number {
  const left = new Float64Array(sequence.kinds.length);
  for (const path of paths) {
    const inLoop = countBetween(path.marks, marks[0], marks[marks.length - 1]);
    left[path.callPath] = inLoop > 1 ? Math.ceil((2 * inLoop) / (marks.length - 1)) : 0;
  }
  let count = 0;
  for (let at = from; at >= 0 && at < sequence.length && left[sequence.callPath[at]]-- > 0; at += direction) count++;
  return count;
}

/** The first call of each iteration, and after them the call that follows the last. */
function startsOf(evidence: Evidence, loop: Found): Int32Array {
  const { sequence } = evidence;
  const { marks } = loop;
  const [first, last] = [marks[0], marks[marks.length - 1]];
  const pieces = sample(marks.length - 1, 200, (at) => at);
  const { value: calls = 0, count } = mode(pieces.map((at) => marks[at + 1] - marks[at]));
  const usual = pieces.filter((at) => marks[at + 1] - marks[at] === calls).map((at) => marks[at]);
  const model = usual[usual.length >> 1];
  const fixedBefore = sequence.agreement(first - 1, model + calls - 1, -1, calls - 1);
  const fixedAfter = sequence.agreement(last, model, 1, calls);
  const isRegular = count > (pieces.length < 8 ? 0.7 : 0.5) * pieces.length;
  const isFixed = isRegular && fixedBefore + fixedAfter >= calls;
  const before = isFixed ? fixedBefore : reach(evidence, loop, first - 1, -1);
  const after = isFixed ? fixedAfter : reach(evidence, loop, last, 1);

  const weights = new Float64Array(sequence.kinds.length);
  for (const path of loop.core) weights[path.callPath] = path.weight;
  const weightOf = (from: number, to: number): number => {
    let total = 0;
    for (let at = from; at < to; at++) total += weights[sequence.callPath[at]];
    return total;
  };
  const [head, tail, whole] = [
    weightOf(first - before, first),
    weightOf(last, last + after),
    weightOf(model, model + calls),
  ];
  const starts = new Int32Array(marks.length + 1);
  const shifted = (by: number, offset: number): void => {
    for (let at = 0; at < marks.length; at++)
      starts[at + offset] = Math.min(
        Math.max(marks[at] + by, at > 0 ? marks[at - 1] + 1 : 0),
        marks[at + 1] ?? sequence.length,
      );
  };
  if (head + tail < PARTIAL * whole && bodyOf(evidence, loop) === ROOT) {
    // There is a mark at both ends of the loop.
    shifted(Math.max(1, Math.min(fixedAfter, after)), 0);
    return starts.subarray(0, -1);
  }
  if (!isRegular && head > tail && tail < whole / 2) {
    // The marker comes late in the iteration.
    shifted(Math.min(fixedAfter, after), 1);
    starts[0] = first - before;
    return starts;
  }
  let lead = Math.max(0, Math.min(fixedBefore, calls - after));
  if (isRegular && !isFixed) {
    // The first or last iteration has extra work. What each has of the usual calls tells where an iteration begins.
    let left = (whole * head) / (head + tail) - weightOf(model + calls - lead, model + calls);
    for (; lead < calls - 1 && left > weights[sequence.callPath[model + calls - 1 - lead]] / 2; lead++)
      left -= weights[sequence.callPath[model + calls - 1 - lead]];
  }
  shifted(-lead, 0);
  if (!isFixed && lead > 0) starts[0] = first - before;
  starts[marks.length] = last + after;
  return starts;
}

/** Whether the first iteration lacks a call that all others make, as a program's first evaluation of its forces does. */
function isSetUp({ paths, finer }: Evidence, starts: Int32Array): boolean {
  const count = starts.length - 1;
  if (count <= MIN_ITERATIONS + 1) return false;
  const has = (marks: Int32Array, iteration: number): number =>
    Number(countBetween(marks, starts[iteration], starts[iteration + 1]) > 0);
  const isLacking = ({ marks }: Marker): boolean =>
    marks.length % (count - 1) === 0 &&
    marks[0] >= starts[1] &&
    sample(count - 1, COMPARED, (at) => has(marks, at + 1)).every(Boolean);
  // A message may change its size after the first step, so it takes several such to tell.
  const kinds = new Set(
    finer.filter((marker) => marker.by === "detail" && isLacking(marker)).map(({ callPath }) => callPath),
  );
  return paths.some(isLacking) || kinds.size >= 3;
}

/** Positions in the sequence: iteration i has the calls from entry i up to the next. */
export function iterationsOf(evidence: Evidence, loop: Found): Int32Array {
  const starts = startsOf(evidence, loop);
  return bodyOf(evidence, loop) === ROOT && isSetUp(evidence, starts) ? starts.subarray(1) : starts;
}
