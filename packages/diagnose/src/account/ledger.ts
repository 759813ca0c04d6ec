import { CallKind, COMMUNICATION, PROFILE, ROOT, type Run, SCOPE, WAIT_STATES } from "@rankscope/core";
import { EXTENTS, firstLocations, firstWhere, SEGMENTS } from "@rankscope/core/internal";
import { Gaps } from "@rankscope/engine";
import { IS_THREAD, WAIT_TOTALS } from "@rankscope/imbalance/internal";
import { type TimeBreakdown, TimeClass } from "@rankscope/metrics/internal";
import type { Basis, Phase } from "./basis.js";
import { bookDevices } from "./devices.js";

/** How a thread's time counts for its rank, whose time is the mean over its threads. */
interface Share {
  readonly weight: number;
  /** The main thread of an OpenMP team stands for all of it while it is in MPI; its workers add only their work. */
  readonly role: "peer" | "leader" | "worker";
  /** An OpenMP worker that is in no region has nothing to do. */
  readonly idlesOutside: boolean;
}

/** The seconds of all ranks in one stretch of the run, by call path. */
export class Sheet {
  readonly seconds: Float64Array;
  /** The same without the threads' weights, and the waiting for other ranks in that. */
  readonly unweighted: Float64Array;
  readonly waited: Float64Array;
  /** Threads without work. */
  idle = 0;
  /** Hosts that computed while their device had no work. */
  idleDevices = 0;
  /** Ranks that had not begun or had ended. */
  absent = 0;

  constructor(private readonly breakdown: TimeBreakdown) {
    const { length } = breakdown.owner;
    [this.seconds, this.unweighted, this.waited] = [0, 1, 2].map(() => new Float64Array(length));
  }

  add({ weight, role, idlesOutside }: Share, callPath: number, seconds: number): void {
    const isOutside = idlesOutside && callPath === ROOT;
    const isWork = this.breakdown.timeClass[callPath] === TimeClass.computation && !isOutside;
    if (role === "worker" && !isWork) return;
    const counted = role === "leader" && !isWork ? seconds : seconds * weight;
    if (role === "leader") this.idle += seconds - counted;
    if (role === "worker") this.idle -= counted;
    if (isOutside) this.idle += counted;
    else this.seconds[this.breakdown.owner[callPath]] += counted;
    this.unweighted[this.breakdown.owner[callPath]] += seconds;
  }

  subtract(other: Sheet): void {
    for (const column of ["seconds", "unweighted", "waited"] as const)
      for (const [callPath, seconds] of other[column].entries()) this[column][callPath] -= seconds;
    this.idle -= other.idle;
    this.absent -= other.absent;
  }
}

export type Ledger = Readonly<Record<Phase, Sheet>>;

async function sharesOf(run: Run, { counted }: TimeBreakdown): Promise<(Share | undefined)[]> {
  const { first, id, seconds } = (await run.get(PROFILE)).callPaths;
  const { locations, regions, ranks } = run.definitions;
  const isOpenmp = run.callTree.under((region) => regions[region].paradigm === "openmp");
  const inTeam = (location: number): boolean =>
    id.subarray(first[location], first[location + 1]).some((node) => isOpenmp[node] === 1);
  const lifeOf = (location: number): number => {
    let life = 0;
    for (let row = first[location]; row < first[location + 1]; row++) life += seconds?.exclusive[row] ?? 0;
    return life;
  };
  const firstOf = firstLocations(run.definitions);
  const shares: (Share | undefined)[] = [];
  for (let rank = 0; rank < ranks; rank++) {
    const main = firstOf[rank];
    const others: number[] = [];
    for (let at = main + 1; at < firstOf[rank + 1]; at++) if (locations[at].kind === "thread") others.push(at);
    if (!counted[main]) continue;
    const peers = [main, ...others.filter((location) => counted[location])];
    const workers = peers.length > 1 ? [] : others.filter(inTeam);
    if (workers.length > 0) {
      const weight = 1 / (workers.length + 1);
      shares[main] = { weight, role: "leader", idlesOutside: false };
      for (const location of workers) shares[location] = { weight, role: "worker", idlesOutside: true };
      continue;
    }
    const weight = peers.length > 1 ? lifeOf(main) / peers.reduce((sum, peer) => sum + lifeOf(peer), 0) || 0 : 1;
    for (const peer of peers) shares[peer] = { weight, role: "peer", idlesOutside: peer !== main && inTeam(peer) };
  }
  return shares;
}

/** Books the time from `from` to `to`. It reads only the calls in that stretch, which are few outside the steps. */
async function readStretch(
  run: Run,
  shares: readonly (Share | undefined)[],
  sheet: Sheet,
  from: number,
  to: number,
): Promise<void> {
  const [communication, segments, waits, scope, { locations }] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SEGMENTS),
    run.get(WAIT_STATES),
    run.get(SCOPE),
    run.get(EXTENTS),
  ]);
  const { calls, rankOf } = communication;
  const gaps = new Gaps(run.callTree, communication, segments);
  const inside = (start: number, end: number): number =>
    Math.max(0, Math.min(end, to) - Math.max(start, from)) / run.ticksPerSecond;
  for (const [location, share] of shares.entries()) {
    if (!share || scope.ranks[rankOf[location]] === 0 || !(to > from)) continue;
    const add = (callPath: number, ticks: number): void => {
      if (scope.callPaths?.[callPath] !== 0) sheet.add(share, callPath, ticks / run.ticksPerSecond);
    };
    gaps.between(location, from, to, add, (call, ticks) =>
      add(calls.kind.get(call) === CallKind.Idle ? ROOT : calls.callPath.get(call), ticks),
    );
    const endOf = (wait: number): number => waits.start.get(wait) + waits.ticks.get(wait);
    let wait = firstWhere(waits.first[location], waits.end[location], (at) => endOf(at) > from);
    for (; wait < waits.end[location] && waits.start.get(wait) < to; wait++) {
      const callPath = calls.callPath.get(waits.call.get(wait));
      if (!IS_THREAD[waits.pattern.get(wait)] && scope.callPaths?.[callPath] !== 0)
        sheet.waited[callPath] += inside(waits.start.get(wait), endOf(wait));
    }
    if (rankOf[location - 1] !== rankOf[location] && !scope.callPaths)
      sheet.absent += inside(from, to) - (inside(locations[location].start, locations[location].end) || 0);
  }
}

/**
 * The selected time by phase and call path. The steady part is what the totals leave once start-up and shutdown are
 * taken out, so the bulk of a trace is not read again. `rankSeconds` is what all of it must add up to.
 */
export async function ledgerOf(run: Run, breakdown: TimeBreakdown, basis: Basis, rankSeconds: number): Promise<Ledger> {
  const { edges } = basis;
  const [shares, { callPaths }] = await Promise.all([sharesOf(run, breakdown), run.get(PROFILE)]);
  const [startUp, steady, shutdown] = [0, 1, 2].map(() => new Sheet(breakdown));
  for (const [location, share] of shares.entries()) {
    for (let row = callPaths.first[location]; share && row < callPaths.first[location + 1]; row++)
      steady.add(share, callPaths.id[row], callPaths.seconds?.exclusive[row] ?? 0);
  }
  steady.absent = rankSeconds - steady.idle - steady.seconds.reduce((a, b) => a + b, 0);
  if (run.trace) {
    for (const { callPath, pattern, ticks } of (await run.get(WAIT_TOTALS)).symptoms)
      if (!IS_THREAD[pattern]) steady.waited[callPath] += ticks / run.ticksPerSecond;
  }
  if (edges) {
    await readStretch(run, shares, startUp, edges.start, edges.from);
    await readStretch(run, shares, shutdown, edges.to, edges.end);
    // With some ranks selected, the time runs only from the first of their events to the last.
    const fits = Math.min(1, Math.max(0, steady.absent) / (startUp.absent + shutdown.absent)) || 0;
    for (const sheet of [startUp, shutdown]) {
      sheet.absent *= fits;
      steady.subtract(sheet);
    }
  }
  const ledger = { "start-up": startUp, steady, shutdown };
  await bookDevices(run, breakdown, basis, ledger);
  return ledger;
}
