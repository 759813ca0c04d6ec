import {
  CallKind,
  COMMUNICATION,
  type Communication,
  InputError,
  type Loop,
  type Loops,
  PROFILE,
  type Profile,
  ROOT,
  type Run,
  type Steps,
} from "@rankscope/core";
import { callKindOf, firstLocations, regionNameAt, SEGMENTS, sum } from "@rankscope/core/internal";
import { Gaps } from "@rankscope/engine";
import { collectInstances } from "../instances.js";
import { mode, sample } from "../statistics.js";
import { type LoopData, Placement } from "./boundaries.js";
import { bodyOf, type Evidence, type Found, hasCollective } from "./found.js";
import { iterationsOf } from "./iterations.js";
import { LONGEST, measure, NEXT_LEVEL } from "./levels.js";
import { isMainLoop } from "./main-loop.js";
import { detailsOf, finerMarkers, MIN_ITERATIONS, pathMarkers } from "./markers.js";
import { describe, findNest } from "./nest.js";
import { findNumberedLoop } from "./numbered-loop.js";
import { type RecordedLoops, recordedLocation, recordedLoops } from "./recorded-loops.js";
import { MAX_STAGES } from "./relation.js";
import { type Rows, Sequence } from "./sequence.js";

/** A loop with less of the computation of all loops is not listed. */
const LISTED = 0.1;
/** A program allocates a few buffers and records a few events without any loop. */
const MIN_RUNTIME_CALLS = 8;

interface Listed extends Loop {
  /** Null if too few ranks have it. */
  place(): Steps | null;
  readonly isMain: boolean;
}

function isCall({ definitions, callTree }: Run, callPath: number): boolean {
  return callPath !== ROOT && callKindOf(definitions.regions[callTree.region[callPath]]) !== CallKind.None;
}

/** The rank that stands for all: of those that make the most common number of calls, the one that computes most. */
function modelLocation(run: Run, { calls }: Communication, { regions }: Profile): number {
  const locations = [...firstLocations(run.definitions).subarray(0, -1)];
  const callsOf = (location: number): number => calls.end[location] - calls.first[location];
  const { value, count } = mode(locations.map(callsOf));
  const workOf = (location: number): number => {
    let seconds = 0;
    for (let row = regions.first[location]; row < regions.first[location + 1]; row++)
      if (run.definitions.regions[regions.id[row]].paradigm === "mpi") seconds -= regions.seconds?.exclusive[row] ?? 0;
    return seconds;
  };
  return locations
    .filter((location) => count === 1 || callsOf(location) === value)
    .map((location) => ({ location, work: workOf(location) }))
    .reduce((best, next) => (next.work > best.work ? next : best)).location;
}

/** By call path, on one location. Null where regions were made from stacks, which do not tell one call from the next. */
function entriesOn(run: Run, { callPaths: { first, id, calls } }: Profile, location: number): Float64Array | null {
  if (/callpath|samples/.test(run.metadata["recording level"] ?? "")) return null;
  const entries = new Float64Array(run.callTree.length);
  for (let row = first[location]; row < first[location + 1]; row++) entries[id[row]] = calls[row];
  return entries;
}

/** The outermost call paths that repeat, with the most time first. None if they are all calls. */
function repeatedPaths(run: Run, { callPaths }: Profile, location: number, entries: Float64Array): number[] {
  const { parent, region, length } = run.callTree;
  const isRepeated = new Uint8Array(length);
  for (let node = ROOT + 1; node < length; node++)
    isRepeated[node] = isRepeated[parent[node]] || Number(entries[node] >= MIN_ITERATIONS);
  const seconds = new Map<number, number>();
  for (let row = callPaths.first[location]; row < callPaths.first[location + 1]; row++) {
    const node = callPaths.id[row];
    if (!isRepeated[node] || isRepeated[parent[node]]) continue;
    const isRuntime = entries[node] < MIN_RUNTIME_CALLS && run.definitions.regions[region[node]].paradigm === "device";
    seconds.set(node, isRuntime || isCall(run, node) ? 0 : (callPaths.seconds?.inclusive[row] ?? 0));
  }
  if (sum(seconds.values()) === 0) return [];
  return [...seconds.keys()].sort((a, b) => (seconds.get(b) ?? 0) - (seconds.get(a) ?? 0));
}

/** The wall time of the iterations, without what other code takes between two runs of an inner loop. */
function ticksOf({ sequence }: Evidence, { marks, calls, usual, outer }: Found, starts: Int32Array): number {
  const { rows, row, work } = sequence;
  const last = starts[starts.length - 1] - 1;
  if (!outer) return rows.leave.get(row[last]) - sequence.enter(starts[0]) + Math.min(sequence.gap(starts[0]), usual);
  const lengths = sample(marks.length - 1, 2000, (at) =>
    marks[at + 1] - marks[at] > LONGEST * calls && work[marks[at + 1]] - work[marks[at]] > LONGEST * usual
      ? Number.NaN
      : sequence.enter(marks[at + 1]) - sequence.enter(marks[at]),
  ).filter((ticks) => ticks >= 0);
  return (sum(lengths) / lengths.length) * marks.length;
}

function entryOf(data: LoopData, loop: Found, starts: Int32Array, depth: number, isMain: boolean): Listed {
  const { run, evidence } = data;
  const count = starts.length - 1;
  const body = bodyOf(evidence, loop);
  const name = regionNameAt(run, body === ROOT ? loop.callPath : body);
  return {
    name,
    callPath: body === ROOT ? loop.home : run.callTree.parent[body],
    depth,
    count,
    ticks: ticksOf(evidence, loop, starts),
    every: loop.recursIn?.every,
    isMain,
    place() {
      const placement = new Placement(data, loop, starts);
      const boundaries = placement.boundaries();
      const isShared = hasCollective(evidence, loop) || placement.matched * 3 > boundaries.length;
      return isShared || run.settings.loop !== undefined ? { name, count, boundaries } : null;
    },
  };
}

/** The loops in one table of calls or regions, each before those inside it. */
function listLoops(data: LoopData): Listed[] {
  const { run, evidence } = data;
  const { loops: nest, all } = findNest(evidence);
  const hasMpi = run.definitions.regions.some(({ paradigm }) => paradigm === "mpi");
  const most = nest.reduce((cover, loop) => Math.max(cover, loop.cover), 0);
  const listed = (loop: Found, depth: number): Listed[] => {
    const starts = iterationsOf(evidence, loop);
    // Below the outermost loop, a few stages are not worth a row.
    const inside = nest.filter(
      (other) =>
        other.cover >= LISTED * most &&
        (other.recursIn
          ? other.recursIn.loop === loop && depth === 1
          : other.outer === loop && (depth === 1 || other.marks.length > MAX_STAGES * loop.marks.length)),
    );
    const isMain = depth === 1 && isMainLoop(evidence, loop, starts, { others: all, hasMpi });
    const own = entryOf(data, loop, starts, depth, isMain);
    return own.count < 2
      ? []
      : [own, ...inside.sort((a, b) => b.cover - a.cover).flatMap((other) => listed(other, depth + 1))];
  };
  return nest
    .filter((loop) => !loop.outer && !loop.recursIn && loop.cover >= LISTED * most)
    .sort((a, b) => b.cover - a.cover)
    .flatMap((loop) => listed(loop, 1));
}

/** The lines in the stacks count iterations exactly. The pattern of calls only settles what they leave open. */
function withRecorded(data: LoopData, guessed: Listed[], { rivals, inner }: RecordedLoops): Listed[] {
  const { evidence } = data;
  const guess = guessed[0]?.isMain ? guessed[0].count : Number.NaN;
  const countOf = (starts: Int32Array): number => starts.length - 1;
  const finest = countOf(rivals[rivals.length - 1]);
  // A compiler may copy a call to several places, each of which has only some of the iterations.
  const isCopied =
    guess > finest + 1 && guess < NEXT_LEVEL * finest && evidence.paths.some(({ marks }) => marks.length === guess);
  if (isCopied) return guessed;
  const distances = rivals.map((starts) => Math.abs(countOf(starts) - guess));
  const near = distances.findLastIndex((distance) => distance <= 1 && distance === Math.min(...distances));
  const loopAt = (marks: Int32Array, outer?: Found): Found => {
    const { sequence } = evidence;
    const level = measure(sequence, { by: "path", callPath: sequence.callPath[marks[0]], marks });
    return { ...describe(evidence, level), outer };
  };
  const [first, ...finer] = rivals.slice(Math.max(0, near));
  const main = loopAt(first.subarray(0, -1));
  const isAgreed = distances[near] === 0;
  const loops = [
    ...finer.map((starts, at) => ({ depth: 2 + at, marks: starts.subarray(0, -1) })),
    ...inner.map(({ depth, marks }) => ({ depth: 1 + finer.length + depth, marks })),
  ];
  return [
    isAgreed ? guessed[0] : entryOf(data, main, first, 1, rivals.length === 1 || near >= 0),
    ...loops.map(({ depth, marks }) => {
      const loop = loopAt(marks, main);
      const end = Math.min(evidence.sequence.length, marks[marks.length - 1] + loop.calls);
      return entryOf(data, loop, Int32Array.from([...marks, end]), depth, false);
    }),
    ...guessed.filter(({ every }) => isAgreed && every),
  ];
}

/** Puts the loops that the calls show inside one that only regions show. */
function around(outer: Listed, inner: readonly Listed[]): Listed[] {
  const kept = inner.filter(({ count }) => count > 1.5 * outer.count);
  const top = Math.min(...kept.map(({ depth }) => depth));
  return [outer, ...kept.map((loop) => ({ ...loop, depth: loop.depth - top + 2, isMain: false }))];
}

async function allLoops(run: Run): Promise<Listed[]> {
  // The seams between a long recording's windows would be taken for the ends of iterations.
  if (run.warnings.some(({ code }) => code === "recording-windows")) return [];
  const [profile, communication, segments] = await Promise.all([
    run.get(PROFILE),
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
  ]);
  const location = recordedLocation(run) ?? modelLocation(run, communication, profile);
  const entries = entriesOn(run, profile, location);
  const repeated = entries ? repeatedPaths(run, profile, location, entries) : [];
  const [heaviest] = repeated;
  const { parent } = run.callTree;
  const isUnder = (node: number): boolean => node === heaviest || (node > heaviest && isUnder(parent[node]));
  const loopsIn = (rows: Rows, gaps: Gaps | null): Listed[] => {
    const sequence = new Sequence(run, rows, location, communication);
    const paths = pathMarkers(sequence);
    // Where one region holds all repeated calls and one of them marks its entries, no finer marker can add an outer loop.
    const often = paths.filter(({ marks }) => marks.length >= MIN_ITERATIONS);
    const isPlain =
      often.every(({ callPath }) => isUnder(callPath)) &&
      often.some(({ marks }) => marks.length === entries?.[heaviest]);
    const details = gaps && !isPlain ? detailsOf(sequence, communication) : null;
    const finer = isPlain ? [] : finerMarkers(sequence, paths, details);
    const data = { run, profile, gaps, evidence: { sequence, tree: run.callTree, paths, finer, details, entries } };
    const recorded = gaps && recordedLoops(run, sequence);
    return recorded ? withRecorded(data, listLoops(data), recorded) : listLoops(data);
  };
  const ofCalls = loopsIn(communication.calls, new Gaps(run.callTree, communication, segments));
  const numbered = await findNumberedLoop(run);
  if (numbered) {
    const times = numbered.boundaries.find((known) => known !== null) as Float64Array;
    const { name, count } = numbered;
    const ticks = times[count] - times[0];
    return around({ name, callPath: ROOT, depth: 1, count, ticks, isMain: true, place: () => numbered }, ofCalls);
  }

  // The events are read again only if the calls do not explain the region that repeats.
  const regions = repeated.map((node) => run.callTree.region[node]);
  if (!entries || repeated.length === 0) return ofCalls;
  const [main] = ofCalls;
  const hasCalls = entries.some((count, node) => count >= entries[heaviest] && isCall(run, node) && isUnder(node));
  const isStage = entries[heaviest] <= MAX_STAGES * (main?.count + 1);
  if (main?.isMain && entries[heaviest] >= main.count && (hasCalls || isStage)) return ofCalls;
  const instances = await collectInstances(await run.corrected(), regions);
  const [outer, ...rest] = loopsIn(instances, null);
  if (!outer?.isMain || (main?.isMain && outer.ticks < main.ticks / 2)) return ofCalls;
  return rest.length > 0 ? [outer, ...rest] : around(outer, ofCalls);
}

/** Finds the nest of loops on one rank, and places the main one, or the one that the user chose, on all. */
export async function findLoops(run: Run): Promise<Loops> {
  const found = run.trace ? await allLoops(run) : [];
  const listed = [...found.filter(({ every }) => !every), ...found.filter(({ every }) => every)];
  const { loop } = run.settings;
  if (loop !== undefined && !listed[loop - 1]) {
    const known = listed.length > 0 ? `"rankscope phases" lists its ${listed.length}` : "None was found";
    throw new InputError(`${run.path}: there is no loop ${loop}. ${known}.`);
  }
  const index = loop === undefined ? (listed[0]?.isMain ? 0 : -1) : loop - 1;
  const steps = listed[index]?.place() ?? null;
  return { all: listed.map(({ place: _, isMain: __, ...rest }) => rest), chosen: steps ? index : -1, steps };
}
