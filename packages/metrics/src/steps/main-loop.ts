import { CallKind, ROOT } from "@rankscope/core";
import { median, sum } from "@rankscope/core/internal";
import { mode, sample } from "../statistics.js";
import { bodyOf, type Evidence, type Found } from "./found.js";
import { holds } from "./levels.js";
import { MIN_ITERATIONS } from "./markers.js";
import { periodOf } from "./relation.js";

/** A count that may be off by more than this share is not claimed. */
const MISSED = 0.02;

/** Whether some pieces send the same message over and over, as they do where the marker skips iterations. */
function missesIterations({ sequence, details }: Evidence, { marks, calls }: Found): boolean {
  const lengthOf = (piece: number): number => marks[piece + 1] - marks[piece];
  const pieces = sample(marks.length - 1, 2000, (piece) => piece);
  const usual = pieces.filter((piece) => lengthOf(piece) === calls);
  if (!details || usual.length * 2 <= pieces.length || calls > 200) return false;
  const repeatsIn = (piece: number): number => {
    const [from, to] = [marks[piece], Math.min(marks[piece + 1], marks[piece] + 50 * calls)];
    const isMessage = (at: number): boolean => sequence.kinds[sequence.callPath[from + at]] !== CallKind.Collective;
    return mode(details.subarray(from, to).filter((detail, at) => detail !== 0 && isMessage(at))).count;
  };
  const each = Math.max(...usual.slice(0, 25).map(repeatsIn));
  const missed = pieces
    .filter((piece) => each > 0 && lengthOf(piece) >= 2 * calls)
    .map((piece) => Math.max(0, Math.floor(repeatsIn(piece) / each) - 2));
  return sum(missed) > Math.max(2, MISSED * pieces.length);
}

/** Whether the work that the loop spends its time on is mostly done in it. If not, it is a stretch of a larger loop. */
function hasItsWork({ sequence }: Evidence, { core: [heaviest] }: Found, from: number, to: number): boolean {
  const marks = heaviest?.marks ?? [];
  const gaps = sample(marks.length, 2000, (at) => sequence.gap(marks[at]));
  const isInside = sample(marks.length, 2000, (at) => Number(marks[at] >= from && marks[at] < to));
  const outside = gaps.filter((_, at) => !isInside[at]).sort((a, b) => b - a);
  // A few long gaps are the start-up's.
  return sum(outside.slice(5)) * 2 <= sum(gaps) - sum(outside);
}

/** Whether a loop is evidently the program's main one, and not a few like calls or a detail of one of its stages. */
export function isMainLoop(
  evidence: Evidence,
  loop: Found,
  starts: Int32Array,
  { others, hasMpi }: { others: readonly Found[]; hasMpi: boolean },
): boolean {
  const { work, length } = evidence.sequence;
  const { marks, cover } = loop;
  const count = starts.length - 1;
  if (count < MIN_ITERATIONS) return false;
  const [from, to] = [starts[0], starts[count]];
  const inLoop = Math.max(cover, work[to - 1] - work[from]);
  // A short trace may be mostly start-up, so a loop of many steps needs only a small share of it. Without MPI calls
  // to back it up, any function that is called often would pass for one.
  const leastShare = count < 5 || !hasMpi ? 0.25 : count < 10 ? 0.05 : 0.01;
  const isLast = inLoop * 2 >= work[length] - work[from] || (to - from) * 2 >= length;
  const pieces = sample(marks.length - 1, 200, (at) => work[marks[at + 1]] - work[marks[at]]);
  const longest = Math.max(...pieces.slice(1));
  const isEven = count < 8 ? longest <= 5 * median(pieces) : longest <= 0.9 * sum(pieces);
  if (!isEven || !isLast || inLoop < leastShare * work[length] || cover < inLoop / 10) return false;
  if (bodyOf(evidence, loop) !== ROOT) return true;

  // Something slower that repeats well beyond this loop may be the loop around it.
  const spanOf = (other: Found): number => work[other.marks[other.marks.length - 1]] - work[other.marks[0]];
  const isOutlasted = others.some(
    (other) =>
      other.marks.length < count &&
      Math.min(other.cover, spanOf(other)) > 1.25 * inLoop &&
      holds(evidence.sequence, other, loop),
  );
  // One size of one message does not make a loop of iterations that are all unlike.
  const isUnlike = sample(marks.length - 1, 50, (at) => Number(marks[at + 1] - marks[at] !== loop.calls));
  const isBacked =
    loop.by !== "detail" ||
    loop.support > 1 ||
    others.some((other) => other.recursIn?.loop === loop || (other.outer === loop && periodOf(loop, other) > 1));
  const isFaint = !isBacked && sum(isUnlike) > 0.75 * isUnlike.length;
  return !isOutlasted && !isFaint && hasItsWork(evidence, loop, from, to) && !missesIterations(evidence, loop);
}
