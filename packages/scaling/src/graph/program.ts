import { CallKind, type CallTree, type Profile, ROOT } from "@rankscope/core";
import { firstLocations, grown } from "@rankscope/core/internal";
import type { Timeline } from "../timeline.js";
import { Folder, type Step, type Task } from "./fold.js";
import { Slices } from "./slices.js";

/** The call site of a rank's end, which stands after its last computation. Other sites are call paths. */
export const END = -1;
/** Ranks that make the same calls in the same order are stored once. This many calls take 1.5 GB. */
const MAX_CALLS = 2 ** 27;

export interface Member {
  readonly rank: number;
  /** Its main thread. */
  readonly location: number;
  /** Where its calls begin in `taskOf`. */
  readonly start: number;
  /** The same for ranks that use the same call sites. */
  readonly role: number;
}

/** The loops and tasks that all ranks share. */
export interface Program {
  readonly steps: readonly Step[];
  readonly tasks: readonly Task[];
  readonly taskOf: Int32Array;
  readonly members: readonly Member[];
  /** Ranks that did not fit the limit. */
  readonly omitted: readonly number[];
}

function mix(value: number): number {
  const spread = Math.imul(value + 0x9e37, 0x45d9f3b);
  return Math.imul(spread ^ (spread >>> 15), 0x2c1b3c6d);
}

function commonCaller({ parent }: CallTree, sites: readonly number[]): number {
  return sites.reduce((first, second) => {
    let [a, b] = [first, second];
    while (a !== b && a > ROOT && b > ROOT) [a, b] = a > b ? [parent[a], b] : [a, parent[b]];
    return a === b ? a : ROOT;
  });
}

interface Sequence {
  readonly start: number;
  readonly end: number;
  readonly role: number;
  ranks: number;
}

export function programOf(timeline: Timeline, { callPaths }: Profile): Program {
  const { run, communication, scope } = timeline;
  const { calls, sends } = communication;
  const { ranks } = run.definitions;
  const first = firstLocations(run.definitions);
  const sequences = new Map<number, Sequence[]>();
  const entered = new Float64Array(run.callTree.length);
  const [members, omitted]: [Member[], number[]] = [[], []];
  let [sites, directions] = [new Int32Array(1024), new Int32Array(1024)];
  let used = 0;
  for (let rank = 0; rank < ranks; rank++) {
    const location = first[rank];
    const rows = calls.end[location] - calls.first[location];
    if (scope.ranks[rank] === 0 || rows === 0) continue;
    sites = grown(sites, used + rows);
    directions = grown(directions, used + rows);
    const isReported = timeline.selector(location);
    let [end, hash, send] = [used, 0, sends.first[location]];
    for (let row = calls.first[location]; row < calls.end[location]; row++) {
      let direction = 0;
      for (; send < sends.end[location] && sends.call.get(send) <= row; send++) {
        direction += mix(mix(sends.peer.get(send)) + rank);
      }
      if (!isReported(row)) continue;
      sites[end] = calls.kind.get(row) === CallKind.End ? END : calls.callPath.get(row);
      hash = (Math.imul(hash, 31) + sites[end]) | 0;
      directions[end++] = direction;
    }
    const own = sites.subarray(used, end);
    const alike = sequences.get(hash) ?? [];
    let sequence = alike.find(
      (other) => other.end - other.start === own.length && own.every((site, at) => site === sites[other.start + at]),
    );
    if (sequence) {
      for (let at = 0; at < own.length; at++) directions[sequence.start + at] += directions[used + at];
    } else if (end > MAX_CALLS && used > 0) {
      omitted.push(rank);
      continue;
    } else {
      sequence = {
        start: used,
        end,
        ranks: 0,
        role: [...new Set(own)].reduce((sum, site) => (sum + mix(site)) | 0, 0),
      };
      sequences.set(hash, [...alike, sequence]);
      used = end;
    }
    sequence.ranks++;
    members.push({ rank, location, start: sequence.start, role: sequence.role });
    for (let row = callPaths.first[location]; row < callPaths.first[location + 1]; row++) {
      entered[callPaths.id[row]] += callPaths.calls[row];
    }
  }

  const whole = new Slices();
  for (const { start, end, ranks: count } of [...sequences.values()].flat()) whole.add(start, end, count);
  const folder = new Folder({
    sites: sites.subarray(0, used),
    directions,
    callsAround: (group) => entered[commonCaller(run.callTree, group)],
  });
  return { steps: folder.fold(whole), tasks: folder.tasks, taskOf: folder.taskOf, members, omitted };
}
