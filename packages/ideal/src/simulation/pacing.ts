import { CallKind, type Communication, type RowTable } from "@rankscope/core";
import { TIMES, Timeline, type Times } from "../replay/timeline.js";
import type { Gaps } from "../what-if/changes.js";
import type { Script } from "./script.js";

/** Alongside the calls: the part of each that the recorded network does not explain, and whether the call waited. */
export const OWN_TIMES = { ticks: "float64", hasWaited: "uint8" } as const;
export type OwnTimes = RowTable<typeof OWN_TIMES>;

/** A failed test followed by another within this many of its lengths is part of a loop that only waits. */
const POLLING_GAP = 10;

/** The tick from which a simulation counts. */
export const originOf = ({ start }: Communication): number => start;

/** `after` is from a simulation pinned to the recording. `keepsOwnTime` marks call paths that do work after waiting. */
export function ownTimesOf(
  communication: Communication,
  { steps }: Script,
  after: Times,
  overhead: number,
  keepsOwnTime: Uint8Array,
): OwnTimes {
  const { calls } = communication;
  const origin = originOf(communication);
  const own = calls.alongside(OWN_TIMES);
  for (let location = 0; location < calls.first.length; location++) {
    const [end, endRow] = [calls.end[location], steps.end[location]];
    let row = steps.first[location];
    let nextCall = row < endRow ? steps.call.get(row) : end;
    for (let call = calls.first[location]; call < end; call++) {
      const [enter, leave] = [calls.enter.get(call), calls.leave.get(call)];
      if (call < nextCall) {
        const isPolling =
          calls.kind.get(call) === CallKind.Test &&
          calls.kind.get(call + 1) === CallKind.Test &&
          calls.enter.get(call + 1) - leave <= POLLING_GAP * (leave - enter);
        own.ticks.set(call, isPolling ? 0 : leave - enter);
        continue;
      }
      const firstRow = row;
      while (nextCall === call) nextCall = ++row < endRow ? steps.call.get(row) : end;
      const explained = after.ticks.get(row - 1) - (enter - origin);
      own.ticks.set(call, Math.max(0, leave - enter - explained));
      const hasWaited = explained > (row - firstRow) * overhead + 0.5;
      if (hasWaited && keepsOwnTime[calls.callPath.get(call)] === 0) own.hasWaited.set(call, 1);
    }
  }
  return own;
}

/** The CPU time of a replay: computation, and what is left of MPI calls. */
export interface Work {
  readonly own: OwnTimes;
  /** Leave out the own time of calls that waited, to see how much the network explains by itself. */
  readonly isPlain?: boolean;
  readonly gaps?: Gaps;
}

/** Goes through all calls, adding up CPU time. At a call's steps, `visit` says from what time to go on. */
function walk(
  communication: Communication,
  { steps }: Script,
  { own, isPlain, gaps }: Work,
  visit: (time: number, firstRow: number, lastRow: number) => number,
  times?: { readonly enters: Times; readonly leaves: Times },
): void {
  const { calls } = communication;
  for (let location = 0; location < calls.first.length; location++) {
    const [end, endRow] = [calls.end[location], steps.end[location]];
    let row = steps.first[location];
    let nextCall = row < endRow ? steps.call.get(row) : end;
    let change = gaps?.first[location] ?? 0;
    let lastLeave = originOf(communication);
    let time = 0;
    for (let call = calls.first[location]; call < end; call++) {
      let gap = calls.enter.get(call) - lastLeave;
      if (gaps && change < gaps.end[location] && gaps.call.get(change) === call) gap += gaps.ticks.get(change++);
      time += Math.max(0, gap);
      lastLeave = calls.leave.get(call);
      times?.enters.ticks.set(call, time);
      if (call === nextCall) {
        const firstRow = row;
        while (nextCall === call) nextCall = ++row < endRow ? steps.call.get(row) : end;
        time = visit(time, firstRow, row - 1);
      }
      if (!isPlain || own.hasWaited.get(call) === 0) time += own.ticks.get(call);
      times?.leaves.ticks.set(call, time);
    }
  }
}

/** Alongside the steps: the CPU time before each. */
export function delaysOf(communication: Communication, script: Script, work: Work): Times {
  const delays = script.steps.alongside(TIMES);
  walk(communication, script, work, (time, firstRow) => {
    delays.ticks.set(firstRow, time);
    return 0;
  });
  return delays;
}

/** Every call's times, from those of the steps. */
export function timelineOf(communication: Communication, script: Script, work: Work, after: Times): Timeline {
  const times = { enters: communication.calls.alongside(TIMES), leaves: communication.calls.alongside(TIMES) };
  walk(communication, script, work, (_, __, lastRow) => after.ticks.get(lastRow), times);
  return new Timeline(communication, originOf(communication), times.enters, times.leaves);
}
