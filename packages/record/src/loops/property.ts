import { CallKind, type Files } from "@rankscope/core";
import { callKindOf } from "@rankscope/core/internal";
import type { RawThread, RawTrace } from "../raw/decoder.js";
import { runTime } from "../raw/extent.js";
import { RecordKind } from "../raw/format.js";
import { Malformed, RecordReader } from "../raw/records.js";
import { callRegion } from "../raw/sites.js";
import { nestOf } from "./nest.js";
import type { Walk } from "./walk.js";

/** A rank with more calls, or a loop that takes more numbers to write down, is left to the pattern of calls. */
const [MAX_CALLS, MAX_NUMBERS] = [1 << 24, 1 << 17];

async function readWalk(
  { frames, end: traceEnd }: RawTrace,
  { path, sites, clock }: RawThread,
  calls: readonly string[],
  files: Files,
): Promise<Walk | undefined> {
  const kinds = calls.map((name) => callKindOf(callRegion(name)));
  const parent = [0, ...frames.parent.slice(1)];
  const key = frames.region.map((region, frame) => `${region} ${frames.position[frame]}`);
  const [leaves, times]: number[][] = [[], []];
  const leafOf = new Map<number, number>();
  let [time, frame, start] = [0, 0, 0];
  const take = (kind: number, fields: Float64Array): boolean => {
    if (kind === RecordKind.STACK) frame = sites.caller[fields[0]] ?? 0;
    if (kind > RecordKind.TEAM_END) return true;
    time += fields[0];
    if (runTime(clock, time) > traceEnd) return false;
    if (leaves.length === 0 && (kind === RecordKind.RETURN || start === 0)) start = time;
    if (kind === RecordKind.CALL) {
      const callKind = kinds[fields[1]];
      if (callKind === CallKind.Finalize) return false;
      // Polls are merged and one-sided calls thinned out, so neither can be counted.
      if (callKind >= CallKind.Send && callKind <= CallKind.File && callKind !== CallKind.Test) {
        const place = frame * calls.length + fields[1];
        if (!leafOf.has(place)) {
          leafOf.set(place, parent.push(frame) - 1);
          key.push(`${key[frame]} ${fields[1]}`);
        }
        leaves.push(leafOf.get(place) as number);
        times.push(time);
      }
    }
    if (kind === RecordKind.CALL || kind === RecordKind.FORK) frame = 0;
    return leaves.length <= MAX_CALLS;
  };
  try {
    await new RecordReader(files).read(path as string, { take });
  } catch (error) {
    // The decoder reports it.
    if (error instanceof Malformed) return undefined;
    throw error;
  }
  return leaves.length > MAX_CALLS ? undefined : { parent, key, leaves, times, start, end: time };
}

/** Rising numbers as pairs of a distance and how often in a row it comes. */
function strides(numbers: readonly number[]): number[] {
  const pairs: number[] = [];
  for (const [at, number] of numbers.entries()) {
    const stride = number - (numbers[at - 1] ?? 0);
    if (stride === pairs[pairs.length - 2]) pairs[pairs.length - 1]++;
    else pairs.push(stride, 1);
  }
  return pairs;
}

/**
 * Events name a call's callers but not their lines, so the loops that those show are worked out here, for one typical
 * rank. They become a property of that rank, which archives keep. docs/formats.md describes it.
 */
export async function loopProperty(
  trace: RawTrace,
  threads: readonly RawThread[],
  sizes: readonly number[],
  calls: readonly string[],
  files: Files,
): Promise<{ loopUsage?: (string | undefined)[] }> {
  const mains = [...threads.keys()].filter((at) => threads[at].isMain && sizes[at] > 0);
  const typical = threads[mains.sort((a, b) => sizes[a] - sizes[b])[mains.length >> 1]];
  const walk = typical && (await readWalk(trace, typical, calls, files));
  const nest = walk && nestOf(walk);
  if (!nest) return {};
  const rivals = nest.rivals.map(strides);
  const inner = nest.inner.map(({ depth, marks }) => ({ depth, marks: strides(marks) }));
  if (rivals.some(({ length }) => length > MAX_NUMBERS)) return {};
  const text = JSON.stringify({
    calls: walk.leaves.length,
    rivals,
    inner: inner.filter(({ marks }) => marks.length <= MAX_NUMBERS),
  });
  const ranks = threads[threads.length - 1].rank + 1;
  return { loopUsage: Array.from({ length: ranks }, (_, rank) => (rank === typical.rank ? text : undefined)) };
}
