/** Who a region belongs to. `device` is the host side of CUDA, HIP, OpenCL or OpenACC, and their kernels. */
export type Paradigm = "user" | "mpi" | "openmp" | "device" | "io" | "measurement";

/** A function or marked stretch of code. Names are unique within a run. */
export interface Region {
  readonly name: string;
  readonly paradigm: Paradigm;
  readonly role?: "barrier" | "parallel" | "phase";
  /** It is known only from sampled stacks, so its "calls" are runs of samples and not worth showing. */
  readonly isSampled?: boolean;
  readonly file?: string;
  readonly line?: number;
}

/** One sequence of events: a thread, a GPU stream or a source of counter values. */
export interface Location {
  readonly name: string;
  readonly kind: "thread" | "device" | "metric";
  /** The rank in MPI_COMM_WORLD, or the number of the process when there is no MPI. */
  readonly rank: number;
}

export interface Communicator {
  readonly name: string;
  /** The world rank of each member. Empty for MPI_COMM_SELF and its like. */
  readonly ranks: Int32Array;
  /** The second group of an inter-communicator. */
  readonly remoteRanks?: Int32Array;
}

export interface Counter {
  readonly name: string;
  readonly unit?: string;
  /** Whether a trace's values only grow, so that differences between them can be charged to call paths. */
  readonly accumulated: boolean;
}

/** The system tree, reduced to what analyses use: the node that each rank ran on. */
export interface SystemTree {
  readonly nodes: readonly string[];
  /** An index into `nodes` for each rank, or -1 where unknown. */
  readonly nodeOfRank: Int32Array;
}

export interface Definitions {
  readonly ranks: number;
  /** Sorted by rank. Every rank has at least one, and its first is its main thread. */
  readonly locations: readonly Location[];
  readonly regions: readonly Region[];
  readonly communicators: readonly Communicator[];
  readonly counters: readonly Counter[];
  readonly system: SystemTree;
  /**
   * What is known of each rank, by name: "executable", "affinity" (a list of CPUs such as "0-3,8") and "threads".
   * Our own recordings add the process's "cpuSeconds" and "peakMemoryBytes" and, for its main thread between MPI_Init
   * and MPI_Finalize, "mainWallSeconds", "mainCpuSeconds" and "mainQueuedSeconds" (ready to run, but without a core).
   */
  readonly rankProperties?: Readonly<Record<string, readonly (string | undefined)[]>>;
}

/** Rank r's locations run from `first[r]` up to `first[r + 1]`. */
export function firstLocations({ ranks, locations }: Pick<Definitions, "ranks" | "locations">): Int32Array {
  const first = new Int32Array(ranks + 1);
  for (const { rank } of locations) first[rank + 1]++;
  for (let rank = 0; rank < ranks; rank++) first[rank + 1] += first[rank];
  return first;
}

export function communicatorSize({ ranks, remoteRanks }: Communicator): number {
  return Math.max(1, ranks.length + (remoteRanks?.length ?? 0));
}

/** Gives each name one id, however often and under whatever ids a file defines it. */
export class RegionTable {
  readonly regions: Region[] = [];
  private readonly ids = new Map<string, number>();

  add(region: Region): number {
    let id = this.ids.get(region.name);
    if (id === undefined) {
      id = this.regions.push(region) - 1;
      this.ids.set(region.name, id);
    }
    return id;
  }
}
