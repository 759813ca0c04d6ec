import { CallKind, type Communication, type RowTable, type Run } from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";
import { Dependence, type Dependences, hasCallsOf } from "@rankscope/engine";

/** Alongside the calls: 1 for a poll that found nothing, in a loop that only waits for the call that ends it. */
const POLLS = { isPoll: "uint8" } as const;
export type Polls = RowTable<typeof POLLS>;

/** The loop around a poll takes at most so many of the poll's lengths, and so many seconds. More is work. */
const [LOOP_LENGTHS, LOOP_SECONDS] = [10, 50e-6];
/** However long a poll is, this share of it beside it is no work to speak of. */
const LOOP_SHARE = 0.25;

const ENDS_SPIN: readonly number[] = [CallKind.Test, CallKind.Wait, CallKind.Probe];

/**
 * A spin is a wait that the program wrote out. A replay takes its polls, and the gaps after them, as the beginning of
 * the call that ends it. Undefined if the run has no spin.
 */
export function findPolls(run: Run, { calls }: Communication, { rows }: Dependences): Polls | undefined {
  if (!hasCallsOf(run, CallKind.Test)) return undefined;
  const longestLoop = LOOP_SECONDS * run.ticksPerSecond;
  const isPoll = (call: number): boolean => {
    if (calls.kind.get(call) !== CallKind.Test) return false;
    const leave = calls.leave.get(call);
    const length = leave - calls.enter.get(call);
    const loop = Math.max(LOOP_SHARE * length, Math.min(LOOP_LENGTHS * length, longestLoop));
    return calls.enter.get(call + 1) - leave <= loop;
  };
  let polls: Polls | undefined;
  for (const [location, first] of calls.first.entries()) {
    let previous = first - 1;
    for (let block = rows.first[location]; block < rows.end[location]; block += ROW_MASK + 1) {
      const [call, kind] = [rows.call.page(block), rows.kind.page(block)];
      for (let at = 0; at < call.length; previous = call[at++]) {
        const end = call[at];
        if (end - 1 <= previous || kind[at] === Dependence.Unknown || !isPoll(end - 1)) continue;
        if (!ENDS_SPIN.includes(calls.kind.get(end))) continue;
        polls ??= calls.alongside(POLLS);
        for (let poll = end - 1; poll > previous && isPoll(poll); poll--) polls.isPoll.set(poll, 1);
      }
    }
  }
  return polls;
}

export function followsPoll({ calls }: Communication, polls: Polls, call: number): boolean {
  // Locations begin at the start of a block.
  const isFirst = (call & ROW_MASK) === 0 && call === calls.first[calls.locationOf(call)];
  return !isFirst && polls.isPoll.get(call - 1) === 1;
}

/** When a call began to wait: at the first poll of the spin that it ends, or else as it began. */
export function waitingSince(communication: Communication, polls: Polls | undefined, call: number): number {
  let first = call;
  while (polls && followsPoll(communication, polls, first)) first--;
  return communication.calls.enter.get(first);
}
