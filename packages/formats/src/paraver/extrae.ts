// The numbers that Extrae gives to its states and event types.
import type { Paradigm } from "@rankscope/core";
import type { Labels } from "./labels.js";

export const State = { Idle: 0, Running: 1, NotCreated: 2, Io: 12, TracingDisabled: 14 } as const;

/** The MPI function behind a state, for traces that have messages but no MPI events. */
export const MPI_STATES: Readonly<Record<number, string>> = {
  3: "MPI_Recv",
  4: "MPI_Send",
  8: "MPI_Waitall",
  10: "MPI_Isend",
  11: "MPI_Irecv",
  16: "MPI_Sendrecv",
};
/** Test/Probe and Group Communication, which stand for several functions. */
export const VAGUE_MPI_STATES: readonly number[] = [6, 13];
/** Idle, Synchronization, and Scheduling and Fork/Join. */
export const THREAD_STATES: readonly number[] = [0, 5, 7];
export const SYNCHRONIZATION = 5;

export const Type = {
  Tracing: 40_000_012,
  TracingMode: 40_000_018,
  FileBytes: 50_000_110,
  Sent: 50_100_001,
  Received: 50_100_002,
  IsRoot: 50_100_003,
  Communicator: 50_100_004,
  Caller: 70_000_001,
  CallersCaller: 70_000_002,
  CallerLine: 80_000_001,
} as const;
export const BURST_MODE = 2;

export interface RegionType {
  readonly paradigm: Paradigm;
  /** Set if the values say only "begin" or the kind of construct, and name nothing. */
  readonly name?: string;
  readonly role?: "barrier" | "parallel";
  /** For values that have another meaning than the type's. */
  readonly values?: Readonly<Record<number, RegionType>>;
}

const types = (numbers: readonly number[], type: RegionType): [number, RegionType][] =>
  numbers.map((number) => [number, type]);

const construct = (name: string, role?: RegionType["role"]): RegionType => ({
  paradigm: "openmp",
  name: `!$omp ${name}`,
  role,
});
const TEAM = construct("team", "parallel");
const CRITICAL = construct("critical");

/** The types whose values enter a region, which 0 leaves. */
const REGION_TYPES: ReadonlyMap<number, RegionType> = new Map([
  ...types([40_000_002], { paradigm: "measurement", name: "Trace initialization" }),
  ...types([40_000_003], { paradigm: "measurement", name: "Flushing Traces" }),
  ...types([40_000_004, 40_000_005], { paradigm: "io" }),
  ...types([50_000_001, 50_000_002, 50_000_003, 50_000_004, 50_000_005], { paradigm: "mpi" }),
  ...types([60_000_001], { paradigm: "openmp", name: "!$omp parallel", role: "parallel" }),
  ...types([60_000_005], { paradigm: "openmp", name: "!$omp barrier", role: "barrier" }),
  ...types([60_000_016], { paradigm: "openmp", name: "!$omp implicit barrier", role: "barrier" }),
  ...types([60_000_022], { paradigm: "openmp", name: "!$omp taskwait" }),
  // Parallel, user, thread and task functions.
  ...types([60_000_018, 60_000_019, 60_000_020, 60_000_023], { paradigm: "user" }),
  // The same in Extrae's new OpenMP tracer. The forking thread has an odd value, and each thread of the team an even one.
  ...types([60_002], { ...construct("parallel", "parallel"), values: { 2: TEAM, 4: TEAM, 6: TEAM, 8: TEAM } }),
  ...types([60_004], {
    ...construct("synchronization"),
    values: {
      26: construct("barrier", "barrier"),
      27: construct("implicit barrier", "barrier"),
      28: construct("end nowait"),
      29: construct("atomic"),
      30: CRITICAL,
      31: CRITICAL,
      32: construct("ordered"),
      33: construct("taskgroup"),
      34: construct("taskwait"),
    },
  }),
  ...types([60_010], construct("target")),
  ...types([60_012, 60_018], { paradigm: "user" }),
  // HIP calls, copies and kernels.
  ...types([63_500_000, 63_500_001, 63_510_000, 63_500_006], { paradigm: "device" }),
  // CUDA calls and kernels in old and new numbering, OpenCL and OpenACC.
  ...types([63_000_000, 63_000_001, 63_100_000, 63_000_006, 64_000_000, 64_100_000, 66_000_000], {
    paradigm: "device",
  }),
]);

/** Extrae's types that add detail to events that are read, or describe the run, so that nothing is lost without them. */
const DETAIL: readonly (readonly [first: number, last: number])[] = [
  [60_000, 60_019],
  // Samples, the system and the tracer's own notes, and counters as absolute values.
  [30_000_000, 32_000_999],
  [40_000_000, 40_001_000],
  [41_000_000, 49_999_999],
  // MPI's parameters and statistics, and OpenMP's.
  [50_000_000, 50_001_999],
  [50_100_000, 50_100_099],
  [54_000_000, 54_000_199],
  [60_000_000, 60_000_299],
  [60_010_029, 60_010_029],
  [65_000_000, 65_000_099],
  // The parameters of CUDA, HIP, OpenCL and OpenACC.
  [63_000_002, 63_000_015],
  [63_500_002, 63_500_015],
  [64_099_999, 64_099_999],
  [64_200_000, 64_200_000],
  [64_300_000, 64_300_000],
  [66_000_001, 66_000_002],
  // Callers and their lines.
  [70_000_000, 70_000_100],
  [80_000_000, 80_000_100],
];

export const isDetailType = (type: number): boolean => DETAIL.some(([first, last]) => type >= first && type <= last);

/** A program's own events, as opposed to Extrae's. Programs had the numbers of the new OpenMP types first. */
export function isUserType(type: number, { types: named }: Labels): boolean {
  if (type >= 30_000_000) return type >= 81_000_000;
  const isOpenMp = (other: number): boolean => /OpenMP/.test(named.get(other)?.name ?? "");
  return !isDetailType(type) || !(named.size === 0 || isOpenMp(60_000) || isOpenMp(60_002));
}

export const regionTypeOf = (type: number, labels: Labels): RegionType | undefined =>
  isUserType(type, labels) ? undefined : REGION_TYPES.get(type);

/** The bytes of the heap that mallinfo reports. They share their range with counters outside the cores. */
export const isMemoryType = (type: number): boolean => type >= 46_000_000 && type <= 46_000_004;

/** Hardware counters, whose values are the growth since the thread's previous reading. */
export const isCounterType = (type: number): boolean => [42, 44, 46, 48].includes(Math.floor(type / 1_000_000));

/** The values of MPI events from 1 on, for a trace that came without its .pcf file. */
export const MPI_VALUES: readonly string[] = (
  "Send Recv Isend Irecv Wait Waitall Bcast Barrier Reduce Allreduce Alltoall Alltoallv Gather Gatherv Scatter " +
  "Scatterv Allgather Allgatherv Comm_rank Comm_size Comm_create Comm_dup Comm_split Comm_group Comm_free " +
  "Comm_remote_group Comm_remote_size Comm_test_inter Comm_compare Scan Init Finalize Bsend Ssend Rsend Ibsend " +
  "Issend Irsend Test Cancel Sendrecv Sendrecv_replace Cart_create"
).split(" ");
