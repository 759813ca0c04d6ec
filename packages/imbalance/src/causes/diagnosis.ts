import {
  CallKind,
  COMMUNICATION,
  type Communication,
  callPathNamer,
  ROOT,
  type Run,
  SCOPE,
  type Scope,
} from "@rankscope/core";
import { callKindOf, functionPaths } from "@rankscope/core/internal";
import { CHARGES, GROUPS } from "../keys.js";
import { WAIT_TOTALS, WAITING, type Waiting } from "../waits/keys.js";
import type { WaitTotals } from "../waits/totals.js";
import { type Cause, causesOf } from "./causes.js";
import { type Chain, findChains } from "./chains.js";
import type { FiledCharges } from "./delay.js";
import type { Group, Groups } from "./groups.js";
import { Loads } from "./loads.js";
import { type Imbalance, imbalanceOf } from "./trend.js";

/** Everything that the tables and the findings of `causes` are made from, for the selected part of a run. */
export interface Diagnosis extends Groups, Waiting {
  readonly run: Run;
  readonly communication: Communication;
  readonly scope: Scope;
  readonly totals: WaitTotals;
  readonly costs: FiledCharges;
  readonly causes: readonly Cause[];
  readonly chains: readonly Chain[];
  /** Of all ranks and regions in the selected time, and of the selection itself. */
  readonly loads: Loads;
  readonly selected: Loads;
  readonly names: (callPath: number) => string[];
  /** By call path: that of the function which it counts for, its `CallKind`, and 1 if MPI is called in or below it. */
  readonly functions: Int32Array;
  readonly kinds: Uint8Array;
  readonly communicates: Uint8Array;
}

function callsOf({ callTree, definitions: { regions } }: Run): Pick<Diagnosis, "kinds" | "communicates"> {
  const ofRegion = regions.map(callKindOf);
  const kinds = new Uint8Array(callTree.length).fill(CallKind.None);
  const communicates = new Uint8Array(callTree.length);
  for (let node = callTree.length - 1; node > ROOT; node--) {
    kinds[node] = ofRegion[callTree.region[node]];
    if (regions[callTree.region[node]].paradigm === "mpi") communicates[node] = 1;
    communicates[callTree.parent[node]] |= communicates[node];
  }
  return { kinds, communicates };
}

export async function diagnose(run: Run): Promise<Diagnosis> {
  const [communication, waiting, scope, totals, costs, groups, selected] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(WAITING),
    run.get(SCOPE),
    run.get(WAIT_TOTALS),
    run.get(CHARGES),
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
    functions: functionPaths(run),
    ...callsOf(run),
  };
}

/** The program or role that most of a cause falls on. */
export function groupOf({ groups, groupOfRank }: Diagnosis, { byRank }: Cause): Group {
  return groups[groupOfRank[[...byRank].reduce((a, b) => (b[1] > a[1] ? b : a))[0]]];
}

/** A cause's imbalance, judged inside its group by the time in `callPaths`. */
export function judge(diagnosis: Diagnosis, cause: Cause, callPaths: readonly number[]): Imbalance {
  const { run, causes, loads, costs } = diagnosis;
  const own = new Set(callPaths);
  const elsewhere = causes.reduce(
    (sum, other) => sum + (own.has(other.callPath) && other.part !== cause.part ? other.ticks : 0),
    0,
  );
  return imbalanceOf(
    cause,
    own.size === 0 || elsewhere > cause.ticks / 5 ? null : loads.byRank(callPaths),
    groupOf(diagnosis, cause).ranks,
    costs.periods,
    run.ticksPerSecond,
  );
}
