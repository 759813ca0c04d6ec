import { CallKind, type Communication, type RowTable } from "@rankscope/core";
import { isMpiCall, ROW_MASK } from "@rankscope/core/internal";
import { type Polls, waitingSince } from "../replay/spins.js";
import { TIMES, Timeline, type Times } from "../replay/timeline.js";
import type { Gaps } from "../what-if/changes.js";
import { Action } from "./actions.js";
import type { Script } from "./script.js";

/** What a call did on the recorded network. One that `Works` does so whether or not it waited. */
enum State {
  Works = 0,
  Waited = 1,
  WasReady = 2,
  /** It and the gap after it are the next call's waiting. */
  Polls = 3,
}

/** Alongside the calls: the part of each that the recorded network does not explain, and its `State`. */
const OWN_TIMES = { ticks: "float64", state: "uint8" } as const;
export type OwnTimes = RowTable<typeof OWN_TIMES>;

/** The tick from which a simulation counts. */
export const originOf = ({ start }: Communication): number => start;

/** `after` is from a simulation pinned to the recording. `works` marks call paths that do work after waiting. */
export function ownTimesOf(
  communication: Communication,
  polls: Polls | undefined,
  { steps }: Script,
  after: Times,
  overhead: number,
  works: Uint8Array,
): OwnTimes {
  const { calls } = communication;
  const origin = originOf(communication);
  const own = calls.alongside(OWN_TIMES);
  for (let location = 0; location < calls.first.length; location++) {
    const end = calls.end[location];
    const endRow = steps.end[location];
    let row = steps.first[location];
    let nextCall = row < endRow ? steps.call.get(row) : end;
    for (let call = calls.first[location]; call < end; call++) {
      if (call < nextCall && polls?.isPoll.get(call)) {
        own.state.set(call, State.Polls);
        continue;
      }
      const enter = waitingSince(communication, polls, call);
      const leave = calls.leave.get(call);
      if (call < nextCall) {
        own.ticks.set(call, leave - enter);
        continue;
      }
      const firstRow = row;
      while (nextCall === call) nextCall = ++row < endRow ? steps.call.get(row) : end;
      const explained = after.ticks.get(row - 1) - (enter - origin);
      own.ticks.set(call, Math.max(0, leave - enter - explained));
      if (!isNetworkWait(steps.action.get(row - 1)) || works[calls.callPath.get(call)] === 1) continue;
      own.state.set(call, explained > (row - firstRow) * overhead + 0.5 ? State.Waited : State.WasReady);
    }
  }
  return own;
}

/** The own time of the MPI calls, apart from MPI_Init and MPI_Finalize. */
export function ownMpiTicks({ calls }: Communication, own: OwnTimes): number {
  let sum = 0;
  for (const [location, first] of calls.first.entries()) {
    for (let block = first; block < calls.end[location]; block += ROW_MASK + 1) {
      const kind = calls.kind.page(block);
      const ticks = own.ticks.page(block);
      for (let at = 0; at < kind.length; at++) {
        if (isMpiCall(kind[at]) && kind[at] !== CallKind.Init && kind[at] !== CallKind.Finalize) sum += ticks[at];
      }
    }
  }
  return sum;
}

function isNetworkWait(action: number): boolean {
  return action >= Action.AwaitSend && action <= Action.AwaitAccesses;
}

/** The CPU time of a replay: computation, and what is left of MPI calls. */
export interface Work {
  readonly own: OwnTimes;
  /** The recorded network's, in ticks. */
  readonly latency: number;
  /** Leave out the own time of calls that waited, to see how much the network explains by itself. */
  readonly isPlain?: boolean;
  readonly gaps?: Gaps;
}

/**
 * A measured latency includes the CPU time at both ends. A call that found its messages there spent that as its own
 * time, and must not pay twice when it has to wait for them. So this much of its own time passes while it waits.
 */
function overlapOf({ steps, collectives }: Script, lastRow: number, latency: number): number {
  if (steps.action.get(lastRow) !== Action.AwaitCollective) return latency;
  return latency * Math.ceil(Math.log2(collectives.ranksOf[collectives.communicator[steps.id.get(lastRow)]].length));
}

/** What a walk through the calls fills in: the delays before the steps, or all calls' times from those of the steps. */
type Output = { readonly delays: Times } | { readonly after: Times; readonly enters: Times; readonly leaves: Times };

function walk(communication: Communication, script: Script, work: Work, output: Output, location: number): void {
  const { calls } = communication;
  const { steps } = script;
  const { own, isPlain, gaps } = work;
  const delays = "delays" in output ? output.delays : undefined;
  const times = "after" in output ? output : undefined;
  const end = calls.end[location];
  const endRow = steps.end[location];
  let row = steps.first[location];
  let nextCall = row < endRow ? steps.call.get(row) : end;
  let change = gaps?.first[location] ?? 0;
  let lastLeave = originOf(communication);
  let time = 0;
  let isSpinning = false;
  for (let call = calls.first[location]; call < end; ) {
    const enter = calls.enter.page(call);
    const leave = calls.leave.page(call);
    const ownTicks = own.ticks.page(call);
    const state = own.state.page(call);
    for (let at = call & ROW_MASK; at < enter.length; at++, call++) {
      let gap = isSpinning ? 0 : enter[at] - lastLeave;
      isSpinning = state[at] === State.Polls;
      if (gaps && change < gaps.end[location] && gaps.call.get(change) === call) gap += gaps.ticks.get(change++);
      time += Math.max(0, gap);
      lastLeave = leave[at];
      times?.enters.ticks.set(call, time);
      let ticks = isPlain && state[at] === State.Waited ? 0 : ownTicks[at];
      if (call === nextCall) {
        const firstRow = row;
        while (nextCall === call) nextCall = ++row < endRow ? steps.call.get(row) : end;
        delays?.ticks.set(firstRow, time);
        if (state[at] === State.WasReady) {
          const overlap = Math.min(ticks, overlapOf(script, row - 1, work.latency));
          let waitRow = row - 1;
          while (waitRow > firstRow && isNetworkWait(steps.action.get(waitRow - 1))) waitRow--;
          delays?.ticks.set(waitRow, delays.ticks.get(waitRow) + overlap);
          ticks -= overlap;
        }
        time = times ? times.after.ticks.get(row - 1) : 0;
      }
      time += ticks;
      times?.leaves.ticks.set(call, time);
    }
  }
}

/** Alongside the steps: the CPU time before each. */
export function delaysOf(communication: Communication, script: Script, work: Work): Times {
  const delays = script.steps.alongside(TIMES);
  for (const location of script.rankOf.keys()) walk(communication, script, work, { delays }, location);
  return delays;
}

/** Every call's times, from those of the steps. */
export function timelineOf(communication: Communication, script: Script, work: Work, after: Times): Timeline {
  const times = { enters: communication.calls.alongside(TIMES), leaves: communication.calls.alongside(TIMES) };
  for (const location of script.rankOf.keys()) walk(communication, script, work, { after, ...times }, location);
  return new Timeline(communication, originOf(communication), times.enters, times);
}
