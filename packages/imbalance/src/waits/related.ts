// Figures that Scalasca gives beside the patterns, and that are no further waiting.
import type { Communication, Run, Table, WaitStates } from "@rankscope/core";
import { CallKind, COMMUNICATION, portable, SCOPE, table } from "@rankscope/core";
import { Scope, type Task } from "@rankscope/core/internal";
import { type Band, bandsOf, completionOf, type InstanceEnds, runOnTables } from "@rankscope/engine";
import { Pattern } from "../patterns.js";
import { WAITING } from "./keys.js";
import { wrongOrder } from "./wrong-order.js";

interface Setup {
  readonly communication: Communication;
  readonly waits: WaitStates;
  readonly times: InstanceEnds & { readonly pattern: Uint8Array };
  readonly scope: Scope;
}

/** Of one location, in ticks. */
interface Related {
  readonly rank: number;
  readonly sameSource: number;
  readonly differentSource: number;
  readonly barrier: number;
  readonly nxn: number;
}

function completions({ communication, times, scope }: Setup, location: number): Pick<Related, "barrier" | "nxn"> {
  const { calls, collectives, rankOf } = communication;
  const ticks = new Float64Array(2);
  for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
    const which = times.pattern[collectives.instance.get(row)] - Pattern["wait-at-barrier"];
    const call = collectives.call.get(row);
    if (!(which === 0 || which === 1) || calls.kind.get(call) !== CallKind.Collective) continue;
    const finish = collectives.finish.get(row);
    const start = finish - completionOf(communication, times, row);
    ticks[which] += scope.clip(rankOf[location], calls.callPath.get(call), start, finish);
  }
  return { barrier: ticks[0], nxn: ticks[1] };
}

const task = portable<Task<Setup, Band, Related[]>>(import.meta.url, "imbalance/related", async (sent) => {
  const setup = { ...sent, scope: Scope.revived(sent.scope) };
  const { communication, waits, scope } = setup;
  return async ({ first, end }) => {
    const value: Related[] = [];
    for (let location = first; location < end; location++) {
      const rank = communication.rankOf[location];
      if (scope.ranks[rank] === 1)
        value.push({ rank, ...wrongOrder(communication, waits, scope, location), ...completions(setup, location) });
    }
    return { value };
  };
});

const SECONDS_PER_CALL = 30e-9;

export async function relatedTables(run: Run): Promise<Table[]> {
  const [communication, { waits, times }, scope] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(WAITING),
    run.get(SCOPE),
  ]);
  const { pattern, firstFinish, lastArrival } = times;
  const all: Related[] = [];
  await runOnTables(run.host, {
    task,
    shared: { communication, waits, times: { pattern, firstFinish, lastArrival }, scope },
    inputs: bandsOf(communication),
    estimatedSeconds: communication.calls.length * SECONDS_PER_CALL,
    onOutput(locations) {
      for (const related of locations) all.push(related);
    },
  });
  const seconds = (ticks: number): number => ticks / run.ticksPerSecond;
  return [
    table(
      "wrongOrder",
      "Late senders while an older message was there",
      { rank: "rank", sameSourceSeconds: "seconds", differentSourceSeconds: "seconds" },
      all
        .filter(({ sameSource, differentSource }) => sameSource + differentSource > 0)
        .map(({ rank, sameSource, differentSource }) => ({
          rank,
          sameSourceSeconds: seconds(sameSource),
          differentSourceSeconds: seconds(differentSource),
        })),
      { detail: true },
    ),
    table(
      "completion",
      "Time in a collective after its first member left",
      { rank: "rank", barrierSeconds: "seconds", nxnSeconds: { unit: "seconds", label: "N×N" } },
      all
        .filter(({ barrier, nxn }) => barrier + nxn > 0)
        .map(({ rank, barrier, nxn }) => ({ rank, barrierSeconds: seconds(barrier), nxnSeconds: seconds(nxn) })),
      { detail: true },
    ),
  ];
}
