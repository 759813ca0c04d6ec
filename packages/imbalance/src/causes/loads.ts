import { PROFILE, type Profile, ROOT, type Run, SCOPE } from "@rankscope/core";
import { functionPaths, streamWorkOf } from "@rankscope/core/internal";

/** A call path's exclusive time over some ranks. */
export interface Load {
  readonly mean: number;
  readonly max: number;
  /** The ranks that have at least a third of the largest excess over the mean. */
  readonly standouts: readonly number[];
}

export function loadOver(seconds: ArrayLike<number>, ranks: readonly number[]): Load {
  const mean = ranks.reduce((sum, rank) => sum + seconds[rank], 0) / ranks.length;
  const max = ranks.reduce((most, rank) => Math.max(most, seconds[rank]), 0);
  return {
    mean,
    max,
    standouts: ranks.filter((rank) => seconds[rank] > mean && seconds[rank] - mean >= (max - mean) / 3),
  };
}

/** The function in which some ranks' own threads, other than the main one and OpenMP's, spend longest. */
export async function busiestOnOtherThreads(
  run: Run,
  ranks: readonly number[],
): Promise<{ callPath: number; seconds: number } | undefined> {
  const {
    callTree,
    definitions: { locations, regions },
  } = run;
  if (locations.length === run.definitions.ranks) return undefined;
  const { first, id, seconds } = (await run.get(PROFILE)).callPaths;
  const isRuntime = callTree.under((region) => regions[region].paradigm !== "user");
  const [wanted, functions] = [new Set(ranks), functionPaths(run)];
  const sums = new Float64Array(callTree.length);
  for (const [location, { rank, kind }] of locations.entries()) {
    if (kind !== "thread" || locations[location - 1]?.rank !== rank || !wanted.has(rank)) continue;
    for (let row = first[location]; row < first[location + 1]; row++)
      if (id[row] !== ROOT && !isRuntime[id[row]]) sums[functions[id[row]]] += seconds?.exclusive[row] ?? 0;
  }
  const callPath = sums.reduce((best, own, node) => (own > sums[best] ? node : best), ROOT);
  return callPath === ROOT ? undefined : { callPath, seconds: sums[callPath] };
}

/** The selected profile, by call path. Threads, and the kernels and copies of streams, count for their rank. */
export class Loads {
  /** By call path: its seconds, and how many threads have it. */
  readonly total: Float64Array;
  readonly threads: Int32Array;
  /** The profile's rows by call path, from `first[callPath]` on, and each row's rank. */
  private readonly first: Int32Array;
  private readonly rows: Int32Array;
  private readonly rankOfRow: Int32Array;
  private readonly exclusive: Float64Array;

  private constructor(
    private readonly run: Run,
    { callPaths }: Profile,
    /** The selected ranks. */
    readonly ranks: readonly number[],
  ) {
    const { length } = run.callTree;
    const { id, first, seconds } = callPaths;
    this.exclusive = seconds?.exclusive ?? new Float64Array(id.length);
    this.total = new Float64Array(length);
    this.threads = new Int32Array(length);
    this.rankOfRow = new Int32Array(id.length).fill(-1);
    const hasStreams = run.definitions.locations.some(({ kind }) => kind === "device");
    const isKernel = run.definitions.regions.map(
      (region) => hasStreams && /kernel|copy/.test(streamWorkOf(region) ?? ""),
    );
    for (const [location, { rank, kind }] of run.definitions.locations.entries()) {
      const isMain = run.definitions.locations[location - 1]?.rank !== rank;
      for (let row = first[location]; row < first[location + 1] && kind !== "metric"; row++) {
        if (kind === "device" && !isKernel[run.callTree.region[id[row]]]) continue;
        // A worker thread outside all regions is idle.
        if (this.exclusive[row] === 0 || (id[row] === ROOT && !isMain)) continue;
        this.rankOfRow[row] = rank;
        this.total[id[row]] += this.exclusive[row];
        this.threads[id[row]]++;
      }
    }
    this.first = new Int32Array(length + 1);
    for (let node = 0; node < length; node++) this.first[node + 1] = this.first[node] + this.threads[node];
    this.rows = new Int32Array(this.first[length]);
    const filled = this.first.slice();
    for (let row = 0; row < id.length; row++) if (this.rankOfRow[row] >= 0) this.rows[filled[id[row]]++] = row;
  }

  static async of(run: Run): Promise<Loads> {
    const [profile, { ranks }] = await Promise.all([run.get(PROFILE), run.get(SCOPE)]);
    return new Loads(
      run,
      profile,
      [...ranks.keys()].filter((rank) => ranks[rank] === 1),
    );
  }

  /** Seconds by rank, summed over some call paths. */
  byRank(callPaths: readonly number[]): Float64Array {
    const seconds = new Float64Array(this.run.definitions.ranks);
    for (const callPath of callPaths) {
      for (let at = this.first[callPath]; at < this.first[callPath + 1]; at++)
        seconds[this.rankOfRow[this.rows[at]]] += this.exclusive[this.rows[at]];
    }
    return seconds;
  }

  /** The call paths that compute, by falling time. */
  computing(): number[] {
    const { callTree, definitions } = this.run;
    const isOverhead = callTree.under((region) => definitions.regions[region].paradigm === "mpi");
    const computes = (node: number): boolean =>
      this.total[node] > 0 && isOverhead[node] === 0 && definitions.regions[callTree.region[node]]?.role !== "barrier";
    return [...this.total.keys()].filter(computes).sort((a, b) => this.total[b] - this.total[a]);
  }
}
