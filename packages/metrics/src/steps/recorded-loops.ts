import { CallKind, type Run } from "@rankscope/core";
import { firstLocations } from "@rankscope/core/internal";
import * as z from "zod";
import type { Sequence } from "./sequence.js";

/** Pairs of a distance and how often in a row it comes. */
const strides = z.array(z.int().nonnegative());
const PROPERTY = z.object({
  calls: z.int(),
  rivals: z.array(strides).min(1),
  inner: z.array(z.object({ depth: z.int().positive(), marks: strides })),
});

/** The loops that our recorder read from the lines in a rank's stacks, as positions in its sequence. */
export interface RecordedLoops {
  /** The outermost loop is one of these. Each has the starts of its iterations, and the end of the last. */
  readonly rivals: readonly Int32Array[];
  /** The loops inside the last of those, which is at depth 0, with a mark in each iteration. */
  readonly inner: readonly { readonly depth: number; readonly marks: Int32Array }[];
}

/** The location whose loops were recorded. */
export function recordedLocation({ definitions }: Run): number | undefined {
  const rank = definitions.rankProperties?.loopUsage?.findIndex(Boolean) ?? -1;
  return rank < 0 ? undefined : firstLocations(definitions)[rank];
}

function parsed(text = ""): z.infer<typeof PROPERTY> | undefined {
  try {
    return PROPERTY.parse(JSON.parse(text));
  } catch {
    return undefined;
  }
}

function isCounted({ kinds, callPath }: Sequence, at: number): boolean {
  return kinds[callPath[at]] >= CallKind.Send && kinds[callPath[at]] <= CallKind.File;
}

/** One-sided calls between two iterations begin the later one if their like come before the loop, and not after it. */
function withUncounted(sequence: Sequence, starts: Int32Array): Int32Array {
  const { callPath, length } = sequence;
  const count = starts.length - 1;
  const between = new Set<number>();
  for (let at = starts[count >> 1] - 1; at >= 0 && !isCounted(sequence, at); at--) between.add(callPath[at]);
  const likeFrom = (from: number, direction: 1 | -1): number => {
    let at = from;
    while (at >= 0 && at < length && between.has(callPath[at])) at += direction;
    return Math.abs(at - from);
  };
  const after = likeFrom(starts[count], 1);
  if (likeFrom(starts[0] - 1, -1) <= after) return starts.with(count, starts[count] + after);
  return starts.map((start, at) => (at < count ? start - likeFrom(start - 1, -1) : start));
}

/** Undefined too if the trace no longer has the calls that were counted, as after a cut. */
export function recordedLoops({ definitions }: Run, sequence: Sequence): RecordedLoops | undefined {
  const property = parsed(definitions.rankProperties?.loopUsage?.[definitions.locations[sequence.location].rank]);
  if (!property) return undefined;
  const counted = new Int32Array(sequence.length);
  let calls = 0;
  for (let at = 0; at < sequence.length; at++) if (isCounted(sequence, at)) counted[calls++] = at;
  const numbersOf = (pairs: readonly number[]): number[] => {
    const numbers: number[] = [];
    for (let at = 0, number = 0; at < pairs.length; at += 2) {
      for (let left = pairs[at + 1]; left > 0 && numbers.length <= calls + 1; left--) {
        number += pairs[at];
        numbers.push(number);
      }
    }
    return numbers;
  };
  const fits = (numbers: readonly number[], most: number): boolean =>
    numbers.length > 2 && numbers.every((number, at) => number <= most && !(number <= numbers[at - 1]));
  const [rivals, inner] = [property.rivals.map(numbersOf), property.inner.map(({ marks }) => numbersOf(marks))];
  if (
    calls !== property.calls ||
    !rivals.every((one) => fits(one, calls)) ||
    !inner.every((one) => fits(one, calls - 1))
  )
    return undefined;
  return {
    rivals: rivals.map((starts) =>
      withUncounted(
        sequence,
        Int32Array.from(starts, (call, at) => (at < starts.length - 1 ? counted[call] : counted[call - 1] + 1)),
      ),
    ),
    inner: inner.map((marks, at) => ({
      depth: property.inner[at].depth,
      marks: Int32Array.from(marks, (call) => counted[call]),
    })),
  };
}
