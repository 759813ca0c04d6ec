// Plans how a run that was traced in windows is read: which time all ranks kept, and what has its partners there.
import { CollectiveOp, type Files, formatPercent, formatSeconds, plural, type Warning } from "@rankscope/core";
import type { Communicators } from "./communicators.js";
import type { RawThread } from "./decoder.js";
import { type Clock, runTime } from "./extent.js";
import { RecordKind } from "./format.js";
import type { RankFiles } from "./ranks.js";
import { Malformed, RecordReader } from "./records.js";
import { type Counted, Sieve, type SievedHandler, type Stretches } from "./sieve.js";
import type { Paired, Stitching } from "./stitch.js";

const MAX_WINDOWS = 4096;
/** No member leaves these before all have come. */
const MEETINGS: ReadonlySet<number> = new Set([
  CollectiveOp.Barrier,
  CollectiveOp.Allreduce,
  CollectiveOp.Allgather,
  CollectiveOp.Alltoall,
]);

function intersection(one: readonly number[], other: readonly number[]): number[] {
  const both: number[] = [];
  for (let [a, b] = [0, 0]; a < one.length && b < other.length; ) {
    const [start, end] = [Math.max(one[a], other[b]), Math.min(one[a + 1], other[b + 1])];
    if (start <= end) both.push(start, end);
    if (one[a + 1] < other[b + 1]) a += 2;
    else b += 2;
  }
  return both;
}

const lengthOf = (stretches: Stretches): number =>
  stretches.reduce((sum, time, at) => sum + (at % 2 ? time : -time), 0);

/** The windows between `start` and `end` that every rank kept. */
function commonWindows(ranks: readonly RankFiles[], clocks: readonly Clock[], start: number, end: number): number[] {
  let common = [start, end];
  for (const [rank, { definitions }] of ranks.entries()) {
    const [period, length, shift] = definitions.numbers("windows").at(-1) ?? [];
    if (!(length > 0 && period > length && shift >= 0)) continue;
    const own: number[] = [];
    for (
      let close = period - shift;
      runTime(clocks[rank], close - length) < end && own.length < 2 * MAX_WINDOWS;
      close += period
    ) {
      own.push(runTime(clocks[rank], close - length), runTime(clocks[rank], close));
    }
    common = intersection(common, own);
  }
  return common;
}

async function scan(
  thread: RawThread,
  stretches: Stretches,
  reader: RecordReader,
  take: SievedHandler["take"],
): Promise<void> {
  const sieve = new Sieve(stretches, { clock: thread.clock, isBarrier: thread.sites.isBarrier }, { take });
  try {
    if (thread.path !== undefined) await reader.read(thread.path, sieve);
  } catch (error) {
    // The decoder will come to the same place, and say so.
    if (!(error instanceof Malformed)) throw error;
  }
  sieve.pass();
}

/** A wait that an edge cuts loses its cause, so each window shrinks to where all ranks meet, if that leaves half of it. */
async function betweenMeetings(
  windows: Stretches,
  thread: RawThread,
  { groups }: Communicators,
  ranks: number,
  reader: RecordReader,
): Promise<number[]> {
  const met = windows.map(() => Number.NaN);
  let at = 0;
  await scan(thread, [...windows, Number.MAX_VALUE, Number.POSITIVE_INFINITY], reader, (kind, fields, time) => {
    if (kind !== RecordKind.COLLECTIVE_END || !MEETINGS.has(fields[1])) return true;
    while (windows[at + 1] < time) at += 2;
    if (time >= windows[at] && groups[thread.communicators.ids.get(fields[0]) ?? -1]?.[0].length === ranks) {
      if (Number.isNaN(met[at])) met[at] = time;
      met[at + 1] = time;
    }
    return true;
  });
  return windows.map((time, edge) => {
    const start = edge - (edge % 2);
    return 2 * (met[start + 1] - met[start]) >= windows[start + 1] - windows[start] ? met[edge] : time;
  });
}

/** By channel, the numbers that a thread has in the stretches. */
async function numbersOf(
  thread: RawThread,
  stretches: Stretches,
  reader: RecordReader,
): Promise<Map<string, number[]>> {
  const present = new Map<string, number[]>();
  const add = ({ channel, number }: Counted): void => {
    const ranges = present.get(channel) ?? [];
    if (ranges.length === 0) present.set(channel, ranges);
    if (ranges.at(-1) === number - 1) ranges[ranges.length - 1] = number;
    else if (number > 0) ranges.push(number, number);
  };
  // A non-blocking collective counts once it is complete, which need not happen in order.
  const started = new Map<number, Counted>();
  await scan(thread, stretches, reader, (kind, fields, _, counted) => {
    if (kind === RecordKind.COLLECTIVE_START && counted) started.set(fields[0], counted);
    else if (counted) add(counted);
    else if (kind === RecordKind.COLLECTIVE_COMPLETE && started.has(fields[5])) {
      add(started.get(fields[5]) as Counted);
      started.delete(fields[5]);
    }
    return true;
  });
  const sorted = (ranges: number[]): number[] => Array.from(Float64Array.from(ranges).sort());
  return new Map([...present].map(([channel, ranges]) => [channel, sorted(ranges)]));
}

/** A channel as all its parties name it, which of them this thread is, and how many there must be. */
function partyOf(channel: string, { rank, communicators }: RawThread, thread: number, { groups }: Communicators) {
  const [kind, ...words] = channel.split(" ");
  const [local, member, tag] = words.map(Number);
  if (kind === "team" || kind === "barrier") return { key: `${channel} ${rank}`, party: thread, parties: local };
  const id = communicators.ids.get(local) ?? -1;
  if (kind === "collective") {
    const parties = groups[id]?.reduce((sum, members) => sum + members.filter((each) => each >= 0).length, 0);
    return { key: `${id}`, party: rank, parties };
  }
  const peer = groups[id]?.[Number(communicators.peersInSecond.has(id))][member];
  return {
    key: kind === "send" ? `${id} ${rank} ${peer} ${tag}` : `${id} ${peer} ${rank} ${tag}`,
    party: Number(kind === "send"),
    parties: 2,
  };
}

async function findPaired(
  ranks: readonly RankFiles[],
  threads: readonly RawThread[],
  stretches: Stretches,
  communicators: Communicators,
  reader: RecordReader,
): Promise<Paired[]> {
  const shared = new Map<string, { numbers: number[]; parties: Set<number> }>();
  const uses: { thread: number; channel: string; key: string; before: number; parties?: number }[] = [];
  for (const [index, thread] of threads.entries()) {
    // What the main thread did before --start-after comes first in the count.
    const lines = thread.isMain ? ranks[thread.rank].definitions.all("skipped") : [];
    const skipped = new Map(lines.map((line) => [line.replace(/ \d+$/, ""), Number(/\d+$/.exec(line))]));
    for (const [channel, own] of await numbersOf(thread, stretches, reader)) {
      const { key, party, parties } = partyOf(channel, thread, index, communicators);
      const before = skipped.get(channel) ?? 0;
      const numbers = own.map((number) => number + before);
      const known = shared.get(key) ?? { numbers, parties: new Set() };
      // Two threads that take turns on one channel cannot be counted.
      known.numbers = known.parties.has(party) ? [] : intersection(known.numbers, numbers);
      known.parties.add(party);
      shared.set(key, known);
      uses.push({ thread: index, channel, key, before, parties });
    }
  }
  const paired = threads.map(() => new Map<string, number[]>());
  for (const { thread, channel, key, before, parties } of uses) {
    const known = shared.get(key);
    if (known && known.parties.size === parties)
      paired[thread].set(
        channel,
        known.numbers.map((number) => number - before),
      );
  }
  return paired;
}

export interface WindowPlan {
  readonly stitching: Stitching;
  /** By thread. */
  readonly paired: readonly Paired[];
  readonly warning: Warning;
}

/** Undefined for a run that was traced whole. `last` is the end of the trace, if that is not the run's. */
export async function planWindows(
  ranks: readonly RankFiles[],
  threads: readonly RawThread[],
  clocks: readonly Clock[],
  communicators: Communicators,
  last: number,
  files: Files,
): Promise<WindowPlan | undefined> {
  if (ranks.every(({ definitions }) => definitions.text("windows") === undefined)) return undefined;
  const times = (key: string): number[] =>
    ranks.flatMap(({ definitions }, rank) =>
      definitions
        .numbers(key)
        .slice(0, 1)
        .map(([time]) => runTime(clocks[rank], time))
        .filter(Number.isFinite),
    );
  const opened = ranks.reduce(
    (most, { status }, rank) =>
      Math.max(most, status.number("from") ? runTime(clocks[rank], status.number("from") ?? 0) : 0),
    0,
  );
  const start = Math.min(
    last,
    Math.max(
      opened,
      times("started").reduce((a, b) => Math.min(a, b), Number.MAX_SAFE_INTEGER),
    ),
  );
  const end = Math.max(start, Number.isFinite(last) ? last : times("final-usage").reduce((a, b) => Math.max(a, b), 0));
  const reader = new RecordReader(files);
  const first = threads.find(({ path }) => path !== undefined) ?? threads[0];
  const windows = await betweenMeetings(
    commonWindows(ranks, clocks, start, end),
    first,
    communicators,
    ranks.length,
    reader,
  );
  const stretches = [0, start, ...windows, end, Number.POSITIVE_INFINITY];
  const share = lengthOf(windows) / (end - start) || 1;
  const message =
    `The whole trace would have exceeded --max-size, so it holds ${plural(windows.length / 2, "window")} spread evenly over ` +
    `the run: ${formatPercent(share, 1)} of its ${formatSeconds((end - start) / 1e9)}, with start-up and shutdown shortened alike. ` +
    `Shares stand for the whole run; multiply times and counts by ${(1 / share).toFixed(1)}. The profile of the ` +
    "whole run is the recording's raw/totals.json.";
  return {
    stitching: { stretches, share },
    paired: await findPaired(ranks, threads, stretches, communicators, reader),
    warning: { code: "recording-windows", message },
  };
}
