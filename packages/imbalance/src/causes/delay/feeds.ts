// Writes chunks of the run's tables for the kernel, byte for byte as assembly/rows.ts reads them.
import type { CallTree, Communication, Scope, WaitStates } from "@rankscope/core";
import { callerOf, ROW_MASK, type Segments } from "@rankscope/core/internal";
import {
  completionOf,
  type Heap,
  type InstanceEnds,
  type InstanceTimes,
  IS_MESSAGE,
  patternFlags,
} from "@rankscope/engine";
import { IS_THREAD, Pattern } from "../../patterns.js";

/** Writes `count` rows from `row` on, which lie in one block, at the byte `into`. */
type Write = (heap: Heap, into: number, row: number, count: number, location: number) => void;

export interface Feed {
  readonly table: { readonly first: readonly number[]; readonly end: readonly number[] };
  readonly write: Write;
}

/** These synchronise nobody, or all members of their collective anyway. */
const LEAVES_NO_MARK = patternFlags([
  "wait-at-barrier",
  "wait-at-nxn",
  "early-scan",
  "wait-at-omp-barrier",
  "idle-threads",
  "wait-at-device-collective",
]);
const ON_DEVICE = Pattern["wait-at-device-collective"];
/** By pattern: itself, with its `WaitFlag`s above it. */
const FLAGGED = Int32Array.from(
  LEAVES_NO_MARK,
  (leavesNoMark, pattern) =>
    pattern | ((IS_MESSAGE[pattern] | (IS_THREAD[pattern] << 1) | ((1 - leavesNoMark) << 2)) << 16),
);

function callFeed({ calls }: Communication, callers: Int32Array): Feed {
  const write: Write = ({ floats, ints }, into, row, count) => {
    const enter = calls.enter.page(row);
    const leave = calls.leave.page(row);
    const callPath = calls.callPath.page(row);
    for (let at = row & ROW_MASK, end = at + count, word = into >>> 3; at < end; at++, word += 3) {
      floats[word] = enter[at];
      floats[word + 1] = leave[at];
      ints[2 * word + 4] = callPath[at];
      ints[2 * word + 5] = callers[callPath[at]];
    }
  };
  return { table: calls, write };
}

function segmentFeed({ calls }: Communication, segments: Segments): Feed {
  const write: Write = ({ floats, ints }, into, row, count, location) => {
    const ticks = segments.ticks.page(row);
    const call = segments.call.page(row);
    const callPath = segments.callPath.page(row);
    const base = calls.first[location];
    for (let at = row & ROW_MASK, end = at + count, word = into >>> 3; at < end; at++, word += 2) {
      floats[word] = ticks[at];
      ints[2 * word + 2] = base + call[at];
      ints[2 * word + 3] = callPath[at];
    }
  };
  return { table: segments, write };
}

function waitFeed({ communication: { calls, rankOf }, waits, callers, scope }: FeedData): Feed {
  const causeEnters = new Float64Array(ROW_MASK + 1);
  const write: Write = ({ floats, ints }, into, row, count, location) => {
    const call = waits.call.page(row);
    const cause = waits.cause.page(row);
    const pattern = waits.pattern.page(row);
    const start = waits.start.page(row);
    const ticks = waits.ticks.page(row);
    const from = row & ROW_MASK;
    calls.enter.gather(cause.subarray(from), count, causeEnters);
    for (let at = from, word = into >>> 3; at < from + count; at++, word += 7) {
      const until = start[at] + ticks[at];
      const callPath = calls.callPath.get(call[at]);
      floats[word] = start[at];
      floats[word + 1] = ticks[at];
      floats[word + 2] = scope ? scope.clip(rankOf[location], callPath, start[at], until) : ticks[at];
      // Waits between devices are charged in devices.ts.
      if (pattern[at] === ON_DEVICE) floats[word + 2] = 0;
      floats[word + 3] = Math.max(until, causeEnters[at - from]);
      ints[2 * word + 8] = call[at];
      ints[2 * word + 9] = cause[at];
      ints[2 * word + 10] = calls.locationOf(cause[at]);
      ints[2 * word + 11] = FLAGGED[pattern[at]];
      ints[2 * word + 12] = callPath;
      ints[2 * word + 13] = callers[callPath];
    }
  };
  return { table: waits, write };
}

function collectiveFeed({ communication, held, ends }: FeedData): Feed {
  const { collectives, init } = communication;
  const write: Write = ({ floats, ints }, into, row, count) => {
    const call = collectives.call.page(row);
    const completeCall = collectives.completeCall.page(row);
    const instance = collectives.instance.page(row);
    const communicator = collectives.communicator.page(row);
    const block = row & ~ROW_MASK;
    for (let at = row & ROW_MASK, end = at + count, word = into >>> 3; at < end; at++, word += 4) {
      const members = instance[at] >= 0 && call[at] === completeCall[at] ? held[instance[at]] : 0;
      floats[word] = members > 0 ? completionOf(communication, ends, block + at) : 0;
      floats[word + 1] = members > 0 ? ends.lastArrival[instance[at]] : 0;
      ints[2 * word + 4] = call[at];
      ints[2 * word + 5] = members > 0 ? instance[at] : -1;
      ints[2 * word + 6] = members === init.length ? -1 : communicator[at];
    }
  };
  return { table: collectives, write };
}

function teamSyncFeed({ teamSyncs }: Communication): Feed {
  const write: Write = ({ ints }, into, row, count) => {
    for (let at = 0; at < count; at++) ints[(into >>> 2) + 8 * at + 4] = teamSyncs.call.get(row + at);
  };
  return { table: teamSyncs, write };
}

export interface Sources {
  readonly communication: Communication;
  readonly tree: CallTree;
  readonly segments: Segments;
  readonly waits: WaitStates;
  readonly times: InstanceTimes;
  readonly scope: Scope;
}

/** What the feeds read. */
export interface FeedData extends Pick<Sources, "communication" | "segments" | "waits"> {
  /** By call path. */
  readonly callers: Int32Array;
  /** By instance of a collective: how many it holds together. */
  readonly held: Int32Array;
  readonly ends: InstanceEnds;
  /** Only where a part of the run is selected. */
  readonly scope?: Scope;
}

export function feedDataOf({ communication, tree, segments, waits, times, scope }: Sources): FeedData {
  const { first } = communication.instances;
  return {
    communication,
    segments,
    waits,
    callers: Int32Array.from({ length: tree.length }, (_, node) => callerOf(tree, node)),
    held: Int32Array.from(times.pattern, (_, at) => (times.synchronises(at) ? first[at + 1] - first[at] : 0)),
    ends: { firstFinish: times.firstFinish, lastArrival: times.lastArrival },
    scope: scope.isWhole ? undefined : scope,
  };
}

/** In the order of the kernel's `Table`. */
export function feedsOf(data: FeedData): Feed[] {
  const { communication } = data;
  return [
    callFeed(communication, data.callers),
    segmentFeed(communication, data.segments),
    waitFeed(data),
    collectiveFeed(data),
    teamSyncFeed(communication),
  ];
}
