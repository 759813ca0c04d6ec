import { CallKind, COMMUNICATION, PROFILE, type ProfileTable, ROOT, type Run, SCOPE } from "@rankscope/core";
import { callKindOf, EXTENTS, firstLocations } from "@rankscope/core/internal";
import { byCallPath } from "@rankscope/engine";
import { GRAPH, IDEAL_TIMELINE } from "../keys.js";
import { Accounts, outsideMpiPaths, secondsOn } from "../replay/accounts.js";
import { Keeps } from "../replay/dependence.js";
import { idealTicks } from "../replay/ideal.js";
import { replayedTicks, spanOf } from "../replay/span.js";
import { type Efficiency, RankTimes } from "./efficiency.js";

/** The selected part of a run beside its ideal replay. */
export interface IdealTotals {
  readonly efficiency: Efficiency;
  /** By region. */
  readonly regions: ReadonlyMap<number, Efficiency>;
  /** By call path, for MPI calls, summed over locations. */
  readonly calls: Float64Array;
  readonly seconds: Float64Array;
  readonly idealSeconds: Float64Array;
  /** What no network and no partner has a part in. */
  readonly ownSeconds: Float64Array;
}

/** Gathers each region's ranks: its time from the profile, and the part of that in MPI from the accounts. */
class RegionTimes {
  readonly times = new Map<number, RankTimes>();
  private readonly recorded: Float64Array;
  private readonly replayed: Float64Array;
  private readonly countedFor: Int32Array;
  private readonly isLeftOut: Uint8Array;

  constructor(
    private readonly run: Run,
    private readonly profile: ProfileTable,
    isWholeRun: boolean,
  ) {
    const { callTree, definitions } = run;
    this.recorded = new Float64Array(definitions.regions.length);
    this.replayed = new Float64Array(definitions.regions.length);
    this.countedFor = new Int32Array(definitions.regions.length);
    this.isLeftOut = Uint8Array.from(definitions.regions, ({ paradigm }) => Number(paradigm === "mpi"));
    // The profile cannot tell which part of such a region lies between MPI_Init and MPI_Finalize.
    for (const [path, kind] of byCallPath(run, CallKind.None, callKindOf).entries()) {
      if (isWholeRun || (kind !== CallKind.Init && kind !== CallKind.Finalize)) continue;
      for (let node = path; node !== ROOT; node = callTree.parent[node]) this.isLeftOut[callTree.region[node]] = 1;
    }
  }

  add(location: number, accounts: Accounts): void {
    const { callTree, ticksPerSecond } = this.run;
    const { recorded, replayed, countedFor } = this;
    const regions: number[] = [];
    for (const callPath of accounts.touched) {
      for (let node = callPath; node !== ROOT; node = callTree.parent[node]) {
        const region = callTree.region[node];
        if (countedFor[region] === callPath) continue;
        if (countedFor[region] === 0) regions.push(region);
        countedFor[region] = callPath;
        recorded[region] += accounts.recorded[callPath] / ticksPerSecond;
        replayed[region] += accounts.replayed[callPath] / ticksPerSecond;
      }
    }
    const { first, id, seconds } = this.profile;
    for (let row = first[location]; row < first[location + 1]; row++) {
      const region = id[row];
      if (this.isLeftOut[region] === 1) continue;
      const useful = Math.max(0, (seconds?.inclusive[row] ?? 0) - recorded[region]);
      if (!this.times.has(region)) this.times.set(region, new RankTimes());
      this.times.get(region)?.add(useful, useful + recorded[region], useful + replayed[region]);
    }
    for (const region of regions) recorded[region] = replayed[region] = countedFor[region] = 0;
  }
}

export async function idealTotals(run: Run, wantsWholeRun: boolean): Promise<IdealTotals> {
  const [communication, extents, scope, timeline, profile, graph] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(EXTENTS),
    run.get(SCOPE),
    run.get(IDEAL_TIMELINE),
    run.get(PROFILE),
    run.get(GRAPH),
  ]);
  const { callTree, ticksPerSecond } = run;
  // A region counts with all that it holds.
  const isWholeRun = wantsWholeRun || scope.callPaths !== null;
  const accounts = new Accounts(communication, timeline, scope, callTree.length, graph);
  const [calls, seconds, idealSeconds, ownSeconds] = [0, 1, 2, 3].map(() => new Float64Array(callTree.length));
  const firstLocation = firstLocations(run.definitions);
  const outsideMpi = outsideMpiPaths(run);
  const ranks = new RankTimes();
  const regions = new RegionTimes(run, profile.regions, isWholeRun);
  let rankCount = 0;

  for (const [location, rank] of communication.rankOf.entries()) {
    const { start } = extents.locations[location];
    if (scope.ranks[rank] === 0 || Number.isNaN(start)) continue;
    accounts.read(location, start, isWholeRun);
    for (const callPath of accounts.touched) {
      calls[callPath] += accounts.calls[callPath];
      seconds[callPath] += accounts.recorded[callPath] / ticksPerSecond;
      idealSeconds[callPath] += accounts.replayed[callPath] / ticksPerSecond;
      if (graph.keeps[callPath] !== Keeps.OwnTime) continue;
      ownSeconds[callPath] += (accounts.recorded[callPath] - accounts.waiting[callPath]) / ticksPerSecond;
    }
    // Threads and GPU streams are not ranks: a rank is busy whenever its main thread is outside MPI.
    if (location !== firstLocation[rank]) continue;
    const useful = scope.callPaths
      ? secondsOn(profile.callPaths, location, outsideMpi)
      : accounts.recordedOutside / ticksPerSecond;
    const inMpi = (ticks: Float64Array): number => accounts.total(ticks) / ticksPerSecond;
    ranks.add(useful, useful + inMpi(accounts.recorded), useful + inMpi(accounts.replayed));
    regions.add(location, accounts);
    rankCount++;
  }

  const span = await spanOf(run, isWholeRun);
  return {
    efficiency: scope.isWhole
      ? ranks.efficiency(rankCount, span.ticks / ticksPerSecond, replayedTicks(span, timeline) / ticksPerSecond)
      : ranks.efficiency(rankCount),
    regions: new Map([...regions.times].map(([region, times]) => [region, times.efficiency(rankCount)])),
    calls,
    seconds,
    idealSeconds,
    ownSeconds,
  };
}

/** The efficiencies from the first event to the last. They need no timeline. */
export async function wholeRunEfficiency(run: Run): Promise<Efficiency> {
  const [communication, extents, profile, span] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(EXTENTS),
    run.get(PROFILE),
    spanOf(run, true),
  ]);
  const { calls } = communication;
  const insideMpi = outsideMpiPaths(run).map((isOutside) => 1 - isOutside);
  const ranks = new RankTimes();
  let rankCount = 0;
  for (const location of firstLocations(run.definitions).subarray(0, -1)) {
    const { start } = extents.locations[location];
    if (Number.isNaN(start)) continue;
    const [first, last] = [calls.first[location], calls.end[location] - 1];
    const ticks = calls.enter.get(last) - Math.min(start, calls.enter.get(first));
    ranks.add(Math.max(0, ticks / run.ticksPerSecond - secondsOn(profile.callPaths, location, insideMpi)), 0, 0);
    rankCount++;
  }
  return ranks.efficiency(
    rankCount,
    span.ticks / run.ticksPerSecond,
    (await idealTicks(run, span)) / run.ticksPerSecond,
  );
}
