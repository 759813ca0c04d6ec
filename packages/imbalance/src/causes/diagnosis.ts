import { COMMUNICATION, type Communication, callPathNamer, type Run, SCOPE, type Scope } from "@rankscope/core";
import { DELAY_COSTS, GROUPS } from "../keys.js";
import { WAIT_TOTALS, WAITING, type Waiting } from "../waits/keys.js";
import type { WaitTotals } from "../waits/totals.js";
import { type Cause, causesOf } from "./causes.js";
import { type Chain, findChains } from "./chains.js";
import type { DelayCosts } from "./delay.js";
import type { Groups } from "./groups.js";
import { Loads } from "./loads.js";
import { type Imbalance, imbalanceOf } from "./trend.js";

/** Everything that the tables and the findings of `causes` are made from, for the selected part of a run. */
export interface Diagnosis extends Groups, Waiting {
  readonly run: Run;
  readonly communication: Communication;
  readonly scope: Scope;
  readonly totals: WaitTotals;
  readonly costs: DelayCosts;
  readonly causes: readonly Cause[];
  readonly chains: readonly Chain[];
  /** Of all ranks and regions in the selected time, and of the selection itself. */
  readonly loads: Loads;
  readonly selected: Loads;
  readonly names: (callPath: number) => string[];
}

export async function diagnose(run: Run): Promise<Diagnosis> {
  const [communication, waiting, scope, totals, costs, groups, selected] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(WAITING),
    run.get(SCOPE),
    run.get(WAIT_TOTALS),
    run.get(DELAY_COSTS),
    run.get(GROUPS),
    Loads.of(run),
  ]);
  // A cause may lie on a rank or in a region that is not selected.
  const { ranks, within, ...times } = run.selection;
  const loads = ranks || within !== undefined ? await Loads.of(run.whole.narrow(times)) : selected;
  const [causes, chains] = [causesOf(run, costs), await findChains(run)];
  return {
    run,
    communication,
    ...waiting,
    scope,
    totals,
    costs,
    ...groups,
    causes,
    chains,
    loads,
    selected,
    names: callPathNamer(run),
  };
}

/** A cause's imbalance, judged inside the program that most of it falls on. */
export function judge({ run, causes, loads, groups, groupOfRank, costs }: Diagnosis, cause: Cause): Imbalance {
  const [[worstRank]] = [...cause.byRank].sort((a, b) => b[1] - a[1]);
  const isMixed = causes.some(
    (other) => other.callPath === cause.callPath && other.part !== cause.part && other.ticks > cause.ticks / 5,
  );
  return imbalanceOf(
    cause,
    isMixed ? null : loads.byRank(cause.callPath),
    groups[groupOfRank[worstRank]].ranks,
    costs.periods,
    run.ticksPerSecond,
  );
}
