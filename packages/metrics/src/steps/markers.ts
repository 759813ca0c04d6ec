import { CallKind, type Communication } from "@rankscope/core";
import { firstWhere, median, sum } from "@rankscope/core/internal";
import { mode, sample } from "../statistics.js";
import type { Sequence } from "./sequence.js";

/** Fewer repetitions are no loop. */
export const MIN_ITERATIONS = 3;
/** A call path with more kinds of message than this has no fixed ones. */
const MAX_DETAILS = 256;
const MAX_BURST = 32;
const TIMED_PATHS = 3;
/** In calls' worth of work. Shorter gaps differ by the state of the caches, not by what the program does. */
const LEAST_LONG_GAP = 16;

/**
 * Calls that can be told from all others, and so may mark the iterations of a loop: those of one call path, or the
 * ones among them that follow a certain call, have a certain partner and size, or lie beside long computation.
 */
export interface Marker {
  readonly by: "path" | "order" | "detail" | "time";
  readonly callPath: number;
  /** Positions in the sequence, rising. */
  readonly marks: Int32Array;
}

export interface PathMarker extends Marker {
  /** The mean computation before one of its calls. */
  readonly weight: number;
}

/** How many of the marks lie from position `from` up to `to`. */
export function countBetween(marks: Int32Array, from: number, to: number): number {
  return firstWhere(0, marks.length, (at) => marks[at] >= to) - firstWhere(0, marks.length, (at) => marks[at] >= from);
}

/** The positions that have each label, for labels below `size`. A negative label is none. */
function positionsByLabel(labels: Int32Array, length: number, size: number): (label: number) => Int32Array {
  const ends = new Int32Array(size + 1);
  for (let at = 0; at < length; at++) if (labels[at] >= 0) ends[labels[at] + 1]++;
  for (let label = 0; label < size; label++) ends[label + 1] += ends[label];
  const positions = new Int32Array(ends[size]);
  for (let at = 0; at < length; at++) if (labels[at] >= 0) positions[ends[labels[at]]++] = at;
  return (label) => positions.subarray(label > 0 ? ends[label - 1] : 0, ends[label]);
}

/** Every call path of the sequence, heaviest first. */
export function pathMarkers(sequence: Sequence): PathMarker[] {
  const { callPath, length, kinds, work } = sequence;
  const [total, longest] = [new Float64Array(kinds.length), new Float64Array(kinds.length)];
  for (let at = 0, before = 0; at < length; before = work[at++]) {
    const gap = work[at] - before;
    total[callPath[at]] += gap;
    if (gap > longest[callPath[at]]) longest[callPath[at]] = gap;
  }
  const positionsOf = positionsByLabel(callPath, length, kinds.length);
  return [...total.keys()]
    .filter((path) => total[path] > 0)
    .map((path): PathMarker => {
      const marks = positionsOf(path);
      // The longest gap may be the start-up.
      const weight = marks.length > 1 ? (total[path] - longest[path]) / (marks.length - 1) : total[path];
      return { by: "path", callPath: path, marks, weight };
    })
    .sort((a, b) => b.weight * b.marks.length - a.weight * a.marks.length);
}

/** Splits each call path's calls by their `keys`, which are by position. */
function split(paths: readonly Marker[], keys: Int32Array, offset: number, by: Marker["by"]): Marker[] {
  return paths.flatMap(({ callPath, marks }) => {
    const first = keys[marks[0] + offset];
    let same = 1;
    while (same < marks.length && keys[marks[same] + offset] === first) same++;
    if (same === marks.length) return [];
    const ids = new Map<number, number>();
    const labels = new Int32Array(marks.length);
    for (let index = 0, key = first + 1, id = -1; index < marks.length; index++) {
      if (keys[marks[index] + offset] !== key) {
        key = keys[marks[index] + offset];
        id = ids.get(key) ?? (ids.size < MAX_DETAILS ? ids.set(key, ids.size).size - 1 : -1);
      }
      labels[index] = id;
    }
    const indicesOf = positionsByLabel(labels, marks.length, ids.size);
    return Array.from(ids.values(), (id): Marker => {
      const own = indicesOf(id);
      for (let index = 0; index < own.length; index++) own[index] = marks[own[index]];
      return { by, callPath, marks: own };
    });
  });
}

/** By position: a hash of what a call sends, or of the collective that it takes part in. */
export function detailsOf({ length, row, location }: Sequence, { sends, collectives }: Communication): Int32Array {
  const details = new Int32Array(length);
  const tables = [
    [sends, sends.peer, sends.bytes],
    [collectives, collectives.root, collectives.received],
  ] as const;
  for (const [{ first, end, call, communicator }, partner, bytes] of tables) {
    for (let operation = first[location], at = 0; operation < end[location] && at < length; operation++) {
      const wanted = call.get(operation);
      while (at < length && row[at] < wanted) at++;
      if (row[at] !== wanted) continue;
      const whom = Math.imul(partner.get(operation) + 2, 0x2545f491) + communicator.get(operation);
      details[at] = (Math.imul(whom, 0x61c88647) + bytes.get(operation)) >> 2;
      details[at] ^= bytes.get(operation) << 28;
    }
  }
  return details;
}

/** Where a message is sent a fixed number of times in a row, as once to each side, the first of each burst. */
function firstOfBursts(marker: Marker): Marker[] {
  const { marks } = marker;
  let size = 1;
  while (size < MAX_BURST && marks[size] - marks[size - 1] <= 2 * (marks[1] - marks[0])) size++;
  if (size === 1 || size === MAX_BURST || marks.length % size !== 0) return [];
  const isBurst = (burst: number): number => {
    const [first, next] = [burst * size, (burst + 1) * size];
    return Number(marks[next] - marks[next - 1] > marks[next - 1] - marks[first]);
  };
  if (!sample(marks.length / size - 1, 50, isBurst).every(Boolean)) return [];
  return [{ ...marker, by: "order", marks: marks.filter((_, at) => at % size === 0) }];
}

/** Drops marks that cut an iteration short, as a pause of the machine does. Null if there is no usual length. */
function regular(marks: Int32Array): Int32Array | null {
  const lengths = sample(marks.length - 1, 200, (at) => marks[at + 1] - marks[at]);
  const usual = mode(lengths).value ?? 0;
  const count = lengths.filter((length) => Math.abs(length - usual) * 10 <= usual).length;
  if (count < 2 || count * 2 <= lengths.length) return null;
  let last = Number.NEGATIVE_INFINITY;
  return marks.filter((mark) => {
    if (mark - last < 0.8 * usual) return false;
    last = mark;
    return true;
  });
}

/** Where the gaps beside a call path's calls fall into short and long ones, the calls beside the long ones. */
function timedMarkers(sequence: Sequence, { callPath, marks }: Marker, side: 0 | 1): Marker[] {
  const { work } = sequence;
  const octaves = new Int32Array(64);
  const octaveOf = (ticks: number): number => Math.max(0, Math.min(62, Math.floor(Math.log2(ticks)) + 8));
  for (const octave of sample(marks.length, 2000, (at) => octaveOf(sequence.gap(marks[at] + side)))) octaves[octave]++;
  const markers: Marker[] = [];
  for (let octave = 1; octave < 62; octave++) {
    const [below, above] = [sum(octaves.subarray(0, octave)), sum(octaves.subarray(octave + 1))];
    const isValley = octaves[octave] <= octaves[octave - 1] && octaves[octave] < octaves[octave + 1];
    if (!isValley || above < MIN_ITERATIONS || above > 2 * below || octaves[octave] * 4 > above) continue;
    const least = 2 ** (octave - 7.5);
    if (least < LEAST_LONG_GAP * sequence.callTicks) continue;
    const long = regular(marks.filter((at) => sequence.gap(at + side) >= least));
    if (!long) continue;
    // The computation beside the mark must be much of the iteration's, or it is only some occasional work.
    const shares = sample(
      long.length - 2,
      50,
      (at) => sequence.gap(long[at + 1] + side) / (work[long[at + 2]] - work[long[at + 1]]),
    );
    if (median(shares) >= 0.25) markers.push({ by: "time", callPath, marks: long });
  }
  return markers;
}

/** The markers that single out some calls of a call path. */
export function finerMarkers(sequence: Sequence, paths: readonly PathMarker[], details: Int32Array | null): Marker[] {
  const repeated = paths.filter(({ marks }) => marks.length > MIN_ITERATIONS);
  const detailed = details ? split(repeated, details, 0, "detail") : [];
  const timed = repeated.slice(0, TIMED_PATHS);
  return [
    ...split(repeated, sequence.callPath, -1, "order"),
    ...detailed,
    ...detailed.filter(({ callPath }) => sequence.kinds[callPath] !== CallKind.Collective).flatMap(firstOfBursts),
    ...timed.flatMap((path) => [...timedMarkers(sequence, path, 0), ...timedMarkers(sequence, path, 1)]),
  ].filter(({ marks }) => marks.length >= MIN_ITERATIONS);
}
