import { CallKind, CollectiveOp, type Finding, formatCount } from "@rankscope/core";
import { callAt, namedCaller, regionNameAt, sourceOf, sum } from "@rankscope/core/internal";
import { PairTable, synchronises } from "@rankscope/engine";
import type { Diagnosis } from "../causes/diagnosis.js";
import { type ByPart, noneByPart, type Part, partAt } from "../causes/periods.js";
import { mainPart, type Suspect, stakeOf } from "./stake.js";

// Findings about how MPI is called, whoever is late. Each reads the calls only once the totals show time at stake.

/** A gap this short between two calls holds no work worth the name. */
export const NO_WORK_SECONDS = 20e-6;
/** A loop of tests spends up to this many times as long between them as in them. */
const POLLING_GAPS = 10;

export function located({ run, names }: Diagnosis, callPath: number): Pick<Finding, "callPath" | "source"> {
  return {
    callPath: names(callPath),
    source: sourceOf(run.definitions.regions[run.callTree.region[namedCaller(run, callPath)]]),
  };
}

/** The selected ticks in some call paths, less their waiting. */
function ownTicks({ run, selected, totals }: Diagnosis, accepts: (callPath: number) => boolean): number {
  const seconds = selected.total.reduce((sum, own, node) => sum + (own > 0 && accepts(node) ? own : 0), 0);
  return totals.symptoms.reduce(
    (sum, one) => sum - (accepts(one.callPath) ? one.ticks : 0),
    seconds * run.ticksPerSecond,
  );
}

/** The selected ticks in loops of tests, by part of the run, call path and rank. */
function pollingOf({
  run,
  communication,
  waits,
  scope,
  costs,
  groups,
  groupOfRank,
}: Diagnosis): Record<Part, PairTable> {
  const { calls, rankOf } = communication;
  const tables = { "start-up": new PairTable(1), steady: new PairTable(1), shutdown: new PairTable(1) };
  for (const [location, rank] of rankOf.entries()) {
    let wait = waits.first[location];
    for (let call = calls.first[location]; call < calls.end[location] && !groups[groupOfRank[rank]].isServer; call++) {
      if (calls.kind.get(call) !== CallKind.Test) continue;
      const [enter, callPath] = [calls.enter.get(call), calls.callPath.get(call)];
      const follows = call > calls.first[location] && calls.kind.get(call - 1) === CallKind.Test;
      const start =
        follows && enter - calls.leave.get(call - 1) < NO_WORK_SECONDS * run.ticksPerSecond
          ? calls.leave.get(call - 1)
          : enter;
      let ticks = scope.clip(rank, callPath, start, calls.leave.get(call));
      // A wait that was found inside a loop of tests has a cause of its own.
      for (; wait < waits.end[location] && waits.call.get(wait) <= call; wait++) {
        const from = waits.start.get(wait);
        if (waits.call.get(wait) === call) ticks -= scope.clip(rank, callPath, from, from + waits.ticks.get(wait));
      }
      const table = tables[partAt(costs.periods, rank, enter)];
      const at = table.at(callPath, rank);
      table.sums[at] += ticks;
    }
  }
  return tables;
}

export function pollingSuspects(diagnosis: Diagnosis): Suspect[] {
  const { run, kinds } = diagnosis;
  const inTests = ownTicks(diagnosis, (node) => kinds[node] === CallKind.Test);
  if (!(inTests > 0 && stakeOf(diagnosis, inTests * POLLING_GAPS).isSignificant)) return [];
  const tables = pollingOf(diagnosis);
  const ticksIn = (part: Part): number => sum([...tables[part].sums.subarray(0, tables[part].length)]);
  const part = mainPart(diagnosis, ticksIn);
  const [polling, ticks] = [tables[part], ticksIn(part)];
  const [byCallPath, byRank] = [new Map<number, number>(), new Map<number, number>()];
  for (let row = 0; row < polling.length; row++) {
    byCallPath.set(polling.first[row], (byCallPath.get(polling.first[row]) ?? 0) + polling.sums[row]);
    byRank.set(polling.second[row], (byRank.get(polling.second[row]) ?? 0) + polling.sums[row]);
  }
  const stake = stakeOf(diagnosis, ticks, { part });
  if (byCallPath.size === 0 || !stake.isSignificant) return [];
  const [callPath, most] = [...byCallPath].reduce((a, b) => (b[1] > a[1] ? b : a));
  const finding = {
    id: "polling",
    title: `${stake.share} is spent polling, ${most < 0.8 * ticks ? "mainly " : ""}in ${callAt(run, callPath)}.`,
    advice:
      "Do useful work between the tests, test less often, or block in MPI_Wait or MPI_Probe. A blocking call also shows whom the rank waits for.",
    ...stake.fields,
    ...located(diagnosis, callPath),
    ranks: [...byRank].filter(([, own]) => own >= ticks / byRank.size / 2).map(([rank]) => rank),
  };
  return [{ finding, causes: [] }];
}

/** A barrier is needless where, on every member, a collective that synchronises the same ranks follows at once. */
export function barrierSuspects(diagnosis: Diagnosis): Suspect[] {
  const { run, communication, times, scope, names, costs } = diagnosis;
  const { calls, collectives, instances, rankOf } = communication;
  // The waiting in a barrier would only move to the next call, so what is at stake is the rest of its time.
  const isBarrier = (node: number): boolean => /^p?mpi_barrier/i.test(regionNameAt(run, node));
  if (!stakeOf(diagnosis, ownTicks(diagnosis, isBarrier)).isSignificant) return [];
  const isFollowed = (row: number): boolean => {
    const call = collectives.call.get(row);
    if (row + 1 >= collectives.end[collectives.locationOf(row)] || collectives.completeCall.get(row + 1) !== call + 1)
      return false;
    const [next, isSame] = [
      collectives.instance.get(row + 1),
      collectives.communicator.get(row + 1) === collectives.communicator.get(row),
    ];
    const isAtOnce = calls.enter.get(call + 1) - calls.leave.get(call) < NO_WORK_SECONDS * run.ticksPerSecond;
    return isSame && isAtOnce && next >= 0 && synchronises(communication, times, next);
  };
  const tallies = new Map<number, { ticks: ByPart; needless: number; all: number; next: number }>();
  for (let instance = 0; instance < instances.length; instance++) {
    const first = instances.members[instances.first[instance]];
    if (
      instances.first[instance] === instances.first[instance + 1] ||
      collectives.operation.get(first) !== CollectiveOp.Barrier
    )
      continue;
    if (calls.kind.get(collectives.call.get(first)) !== CallKind.Collective) continue;
    const rows = instances.members.subarray(instances.first[instance], instances.first[instance + 1]);
    const callPath = calls.callPath.get(collectives.call.get(first));
    const tally = tallies.get(callPath) ?? { ticks: noneByPart(), needless: 0, all: 0, next: 0 };
    tallies.set(callPath, tally);
    tally.all++;
    if (rows.filter(isFollowed).length < rows.length * 0.75) continue;
    tally.needless++;
    tally.next = calls.callPath.get(collectives.call.get(rows.find(isFollowed) as number) + 1);
    for (const row of rows) {
      const [rank, call] = [rankOf[collectives.locationOf(row)], collectives.call.get(row)];
      const leave = calls.leave.get(call);
      tally.ticks[partAt(costs.periods, rank, calls.enter.get(call))] += scope.clip(
        rank,
        callPath,
        Math.min(times.last.time[instance], leave),
        leave,
      );
    }
  }
  return [...tallies].flatMap(([callPath, { ticks, needless, all, next }]) => {
    const part = mainPart(diagnosis, (one) => ticks[one]);
    const stake = stakeOf(diagnosis, ticks[part], { part });
    if (!stake.isSignificant) return [];
    const mostly = needless >= all * 0.9;
    const finding = {
      id: "needless-barrier",
      title: `Nothing needs ${callAt(run, callPath)}${mostly ? "" : ` in ${formatCount(needless)} of ${formatCount(all)} cases`}: ${regionNameAt(run, next)} follows at once and synchronises the same ranks.`,
      advice: "Remove the barrier.",
      evidence: [`Apart from waiting, which would move to that call, the barrier takes ${stake.share}.`],
      ...stake.fields,
      ...located(diagnosis, callPath),
      ...(mostly && { remedy: { kind: "remove", callPath: names(callPath) } as const }),
    };
    return { finding, causes: [], isDiffuse: true };
  });
}
