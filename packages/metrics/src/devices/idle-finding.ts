import { callPathNamer, type Finding, formatPercent, formatSeconds, plural, ROOT, type Run } from "@rankscope/core";
import { OUTSIDE, shortName, sourceOf, sum } from "@rankscope/core/internal";
import type { DeviceAccount } from "./account.js";
import { IDLE_CAUSES, type IdleCause } from "./idle.js";

/** The idle time of one cause, and where the host spent most of it. */
export interface IdleRow {
  readonly cause: IdleCause;
  readonly seconds: number;
  readonly region: string;
  readonly regionSeconds: number;
  readonly callPath: string[];
  readonly source?: string;
}

/** A region stands for a cause if it holds this share of the cause's time. */
const TELLING = 1 / 3;
/** These are around everything, or say only how the host spent its time and not in which of its own code. */
const UNTELLING = /^(ProfilerStep#\d+|<built-in .*)$/;

/** The innermost region that holds much of the time, under whatever callers, or else the one that holds most. */
function placeOf(run: Run, ticks: Float64Array, total: number): { node: number; ticks: number } {
  const { callTree, definitions } = run;
  const below = ticks.slice();
  for (let node = callTree.length - 1; node > ROOT; node--) below[callTree.parent[node]] += below[node];
  const depth = new Int32Array(callTree.length);
  const byRegion = new Map<number, { node: number; ticks: number }>();
  for (let node = ROOT + 1; node < callTree.length; node++) {
    depth[node] = depth[callTree.parent[node]] + 1;
    const region = callTree.region[node];
    if (below[node] === 0 || UNTELLING.test(definitions.regions[region].name)) continue;
    let outer = callTree.parent[node];
    for (let steps = 0; steps < 100 && outer !== ROOT && callTree.region[outer] !== region; steps++)
      outer = callTree.parent[outer];
    if (outer !== ROOT && callTree.region[outer] === region) continue;
    const place = byRegion.get(region) ?? { node, ticks: 0 };
    byRegion.set(region, {
      node: below[node] > below[place.node] ? node : place.node,
      ticks: place.ticks + below[node],
    });
  }
  const places = [...byRegion.values()].sort((a, b) => b.ticks - a.ticks);
  const isInside = (node: number, outer: number): boolean => {
    let at = node;
    while (depth[at] > depth[outer]) at = callTree.parent[at];
    return at === outer;
  };
  let [place] = places;
  if (!place || place.ticks < ticks[ROOT]) return { node: ROOT, ticks: ticks[ROOT] };
  for (const other of places) {
    if (other.ticks >= TELLING * total && isInside(other.node, place.node)) place = other;
  }
  return place;
}

/** One row for each cause, the largest first. */
export function idleRows(run: Run, { idle }: DeviceAccount): IdleRow[] {
  const namesOf = callPathNamer(run);
  return IDLE_CAUSES.flatMap((cause, at) => {
    const total = sum(idle.ticks[at]);
    if (!(total > 0)) return [];
    const { node, ticks } = placeOf(run, idle.ticks[at], total);
    const region = node === ROOT ? undefined : run.definitions.regions[run.callTree.region[node]];
    const [seconds, regionSeconds] = [total / run.ticksPerSecond, ticks / run.ticksPerSecond];
    const place = {
      region: region?.name ?? OUTSIDE,
      callPath: region ? namesOf(node) : [],
      source: region?.paradigm === "user" ? sourceOf(region) : undefined,
    };
    return { cause, seconds, regionSeconds, ...place };
  }).sort((a, b) => b.seconds - a.seconds);
}

/** How a sentence that begins "the host" goes on, and what to do. */
const WORDS: Readonly<Record<IdleCause, readonly [doing: string, advice: string]>> = {
  "host computation": [
    "computes",
    "Move that work to the device, or queue the device's next work before it, so that the two overlap.",
  ],
  "launching small kernels": [
    "launches small kernels more slowly than the device runs them",
    "Launch fewer, larger kernels: fuse them, work on more data at a time, or replay them as a CUDA or HIP graph.",
  ],
  "data loader": [
    "waits for its data loader",
    "Load the next batch while the device works on this one: give the loader more workers, and let it prefetch.",
  ],
  MPI: ["is in MPI", "Queue the work that does not need the messages before those calls, so that the two overlap."],
  "file I/O": ["reads or writes files", "Do that less often, or in another thread while the device goes on."],
  "allocating memory": [
    "allocates or frees memory",
    "Allocate once and reuse the buffers. If this is the program's first call of the runtime, it starts the runtime, and a longer job would dwarf it.",
  ],
  "synchronising and copying": [
    "is in a call that synchronises or copies",
    "Synchronise less often, and queue the next work before waiting for the last. If this is the program's first call, it starts the runtime.",
  ],
  "work already queued": [
    "has queued the next work already, but the stream does not start it",
    "The stream waits for something that the trace does not show. Check that no other process uses the device, and that the profiler dropped no kernels.",
  ],
  "other calls of the runtime": [
    "is in the device's runtime",
    "The first calls start the runtime and load the kernels, which a longer job would dwarf. If these calls recur, make fewer.",
  ],
  "MPI start-up and shutdown": [
    "starts or stops MPI",
    "A longer job would dwarf that. Record more steps to judge the rest.",
  ],
  measurement: ["is held up by the profiler", "Record fewer events, or leave the first steps out of the recording."],
};

function clauseOf({ cause, seconds, region, regionSeconds, callPath, source }: IdleRow): string {
  const name = `${shortName(region)}${source ? ` (${source})` : ""}`;
  const how = regionSeconds > 0.8 * seconds ? "" : regionSeconds > seconds / 2 ? "mostly " : "most of all ";
  const outside = cause === "host computation" ? " in code that the trace does not name" : "";
  return `the host ${WORDS[cause][0]}${callPath.length > 0 ? `, ${how}in ${name}` : outside}`;
}

/** `share` is as in "77% of the run". */
export function idleFinding(run: Run, account: DeviceAccount, share: string): Finding {
  const rows = idleRows(run, account);
  const seconds = sum(rows.map((row) => row.seconds));
  const [first, ...others] = rows;
  const part = (row: IdleRow): string => formatPercent(row.seconds / seconds);
  const notable = others.filter((row) => row.seconds >= seconds / 10);
  const { launchGaps } = account.idle;
  const stops = `The device runs out of work ${plural(launchGaps, "time")} that way, for ${formatSeconds(first.seconds / launchGaps)} on average.`;
  return {
    id: "device-idle",
    title: `The device is idle for ${share}. For ${part(first)} of that time ${clauseOf(first)}.`,
    advice: WORDS[first.cause][1],
    seconds,
    ...(first.callPath.length > 0 && { callPath: first.callPath }),
    source: first.source,
    evidence: [
      ...(first.cause === "launching small kernels" ? [stops] : []),
      ...notable.map((row) => `For ${part(row)} of the idle time ${clauseOf(row)}.`),
    ],
  };
}
