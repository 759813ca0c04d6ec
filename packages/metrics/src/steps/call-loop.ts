import {
  CallKind,
  type Communication,
  type Extents,
  firstLocations,
  median,
  type Run,
  regionNameAt,
  type Steps,
} from "@rankscope/core";
import { mode, sample } from "../statistics.js";
import { CallSequence } from "./call-sequence.js";
import { MAX_STAGES, MIN_STEPS } from "./region-loop.js";

const SAMPLE = 200;
/** The calls of one exchange follow each other at least this much faster than a step's computation takes. */
const BURST_RATIO = 10;

interface Tally {
  count: number;
  ticks: number;
  longest: number;
  first: number;
}

function tallyCalls({ length, callPath, gap }: CallSequence, byCallPath: (Tally | undefined)[]): Tally[] {
  const tallies: Tally[] = [];
  for (let at = 0; at < length; at++) {
    let tally = byCallPath[callPath[at]];
    if (!tally) {
      tally = byCallPath[callPath[at]] = { count: 0, ticks: 0, longest: 0, first: at };
      tallies.push(tally);
    }
    tally.count++;
    tally.ticks += gap[at];
    if (gap[at] > tally.longest) tally.longest = gap[at];
  }
  for (const { first } of tallies) byCallPath[callPath[first]] = undefined;
  return tallies;
}

function positionsOf({ length, callPath }: CallSequence, { first, count }: Tally): Int32Array {
  const positions = new Int32Array(count);
  const wanted = callPath[first];
  for (let at = first, found = 0; at < length; at++) if (callPath[at] === wanted) positions[found++] = at;
  return positions;
}

/** The usual number of calls from one marker to the next, a step that has it, and the share of steps like that one. */
function usualStep(sequence: CallSequence, markers: Int32Array): { calls: number; start: number; share: number } {
  const steps = sample(markers.length - 1, SAMPLE, (step) => step);
  const calls = mode(steps.map((step) => markers[step + 1] - markers[step])).value ?? 0;
  const usual = steps.filter((step) => markers[step + 1] - markers[step] === calls).map((step) => markers[step]);
  const start = usual[usual.length >> 1];
  const alike = usual.filter((other) => sequence.agreement(other, start, 1, calls) === calls);
  return { calls, start, share: alike.length / steps.length };
}

/** Where a call comes in bursts, as once for each neighbour, keeps the first of each burst. */
function firstOfBursts(sequence: CallSequence, positions: Int32Array): Int32Array {
  const { gap } = sequence;
  const gaps = Float64Array.from(sample(positions.length, 10 * SAMPLE, (index) => gap[positions[index]])).sort();
  // The gap in which the median second of computation lies, with the longest two cut short as possible start-up.
  gaps.fill(gaps[gaps.length - MIN_STEPS], gaps.length - MIN_STEPS);
  let left = gaps.reduce((total, ticks) => total + ticks, 0) / 2;
  const typical =
    gaps.find((ticks) => {
      left -= ticks;
      return left <= 0;
    }) ?? 0;
  if (gaps[Math.floor(gaps.length * 0.4)] * BURST_RATIO > typical) return positions;
  const firsts = positions.filter((at) => gap[at] * 3 >= typical);
  return firsts.length >= MIN_STEPS && usualStep(sequence, firsts).share > 0.5 ? firsts : positions;
}

/** One call in each step: the one that follows the most computation, or a collective that closes a few such stages. */
function findMarkers(sequence: CallSequence, tallies: readonly Tally[]): Int32Array {
  const repeated = tallies.filter(({ count }) => count >= MIN_STEPS);
  if (repeated.length === 0) return new Int32Array(0);
  const score = ({ ticks, longest, count }: Tally): number =>
    (ticks - longest) * Math.log(Math.min(count, 100)) + count * 1e-9;
  const heaviest = repeated.reduce((best, tally) => (score(tally) > score(best) ? tally : best));
  const markers = firstOfBursts(sequence, positionsOf(sequence, heaviest));
  const collectives = repeated.filter(
    ({ first }) => sequence.calls.kind.get(sequence.row[first]) === CallKind.Collective,
  );
  if (collectives.some(({ count }) => count >= markers.length)) return markers;
  for (let stages = MAX_STAGES; stages > 1; stages--) {
    if (collectives.some(({ count }) => count * stages === markers.length))
      return markers.filter((_, index) => index % stages === 0);
  }
  return markers;
}

/** One rank's boundaries, and the call path that marks them. */
function loopOfRank(
  sequence: CallSequence,
  tallies: readonly Tally[],
): { times: Float64Array; callPath: number } | null {
  let markers = findMarkers(sequence, tallies);
  if (markers.length === 0) return null;
  const { gap, callPath } = sequence;
  const { calls, start, share } = usualStep(sequence, markers);
  const isRare = new Set(tallies.filter(({ count }) => count < MIN_STEPS).map(({ first }) => callPath[first]));
  const hasRare = (from: number, to: number): boolean => callPath.subarray(from, to).some((node) => isRare.has(node));
  if (share < 0.3) {
    // Steps may differ in length, as with an inner solver, but not each have calls of its own.
    const odd = sample(markers.length - 1, SAMPLE, (step) => Number(hasRare(markers[step], markers[step + 1])));
    if (median(odd) > 0) return null;
  }

  // The same call in the start-up or the shutdown is set apart by calls that the loop does not make.
  const isUsual = (marker: number): boolean => sequence.agreement(marker, start, 1, calls) === calls;
  while (markers.length > MIN_STEPS && hasRare(markers[0], markers[1])) markers = markers.subarray(1);
  while (
    markers.length > MIN_STEPS &&
    hasRare(markers[markers.length - 2], markers[markers.length - 1]) &&
    !isUsual(markers[markers.length - 1])
  ) {
    markers = markers.subarray(0, -1);
  }

  const lastMarker = markers[markers.length - 1];
  const lastCalls = sequence.agreement(lastMarker, start, 1, calls);
  const usualGap = median(sample(markers.length, SAMPLE, (step) => gap[markers[step]]));
  const isLike = (ticks: number): boolean => ticks * 3 >= usualGap;
  const end = lastMarker + lastCalls;
  const before = sequence.agreement(markers[0] - 1, start + calls - 1, -1, calls);
  let times: Float64Array;
  if (
    lastCalls === calls &&
    isLike(gap[end]) &&
    (!isLike(gap[markers[0]]) || (before === calls && !isLike(gap[markers[0] - calls])))
  ) {
    // A step communicates first and computes afterwards.
    const starts = isLike(gap[markers[0]]) ? [markers[0] - calls, ...markers] : [...markers];
    times = Float64Array.from([
      ...starts.map((at) => sequence.enter(at)),
      sequence.leave(end - 1) + Math.min(gap[end], usualGap),
    ]);
  } else {
    // The calls that the last step lacks come before the marker, if the first step has them there.
    const lead = Math.min(before, calls - lastCalls);
    times = new Float64Array(markers.length + 1);
    for (let step = 0; step < markers.length; step++) {
      const at = Math.max(markers[step] - lead, step > 0 ? markers[step - 1] + 1 : 0);
      times[step] = at > 0 ? sequence.leave(at - 1) : sequence.enter(at) - gap[at];
    }
    times[markers.length] = sequence.leave(end - 1);
  }
  // No region tells start-up from the first step, so what that has beyond the length of a step is start-up.
  const usualTicks = median(
    sample(Math.min(10, times.length - 2), SAMPLE, (step) => times[step + 2] - times[step + 1]),
  );
  if (times[1] - times[0] > 3 * usualTicks) times[0] = times[1] - usualTicks;
  return { times, callPath: callPath[start] };
}

/** The loop in the repeating MPI calls. Each rank is searched by itself, and the number of steps is the most common. */
export function findCallLoop(run: Run, calls: Communication["calls"], extents: Extents): Steps | null {
  const sequence = new CallSequence(calls);
  const byCallPath = new Array<Tally | undefined>(run.callTree.length).fill(undefined);
  const loops = Array.from(firstLocations(run.definitions).subarray(0, -1), (location) => {
    sequence.load(location, extents.locations[location].start);
    return loopOfRank(sequence, tallyCalls(sequence, byCallPath));
  });
  const found = loops.filter((loop) => loop !== null);
  const { value: length, count: agreeing } = mode(found.map(({ times }) => times.length));
  const model = found.find(({ times }) => times.length === length);
  if (!model || agreeing * 4 < loops.length) return null;
  return {
    name: regionNameAt(run, model.callPath),
    count: model.times.length - 1,
    // A rank that counts otherwise is still in step with the ranks that it talks to.
    boundaries: loops.map((loop) => loop && (loop.times.length === length ? loop.times : model.times)),
  };
}
