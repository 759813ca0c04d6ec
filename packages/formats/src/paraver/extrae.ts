// The numbers that Extrae gives to its states and event types.
import type { Paradigm } from "@rankscope/core";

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
}

const types = (numbers: readonly number[], type: RegionType): [number, RegionType][] =>
  numbers.map((number) => [number, type]);

/** The types whose values enter a region, which 0 leaves. */
export const REGION_TYPES: ReadonlyMap<number, RegionType> = new Map([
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
  // CUDA calls and kernels in old and new numbering, OpenCL and OpenACC.
  ...types([63_000_000, 63_000_001, 63_100_000, 63_000_006, 64_000_000, 64_100_000, 66_000_000], {
    paradigm: "device",
  }),
]);

/** A program's own events, as opposed to Extrae's. */
export const isUserType = (type: number): boolean => type < 30_000_000 || type >= 81_000_000;

/** Hardware counters, whose values are the growth since the thread's previous reading. */
export const isCounterType = (type: number): boolean => [42, 44, 46, 48].includes(Math.floor(type / 1_000_000));

/** The values of MPI events from 1 on, for a trace that came without its .pcf file. */
export const MPI_VALUES: readonly string[] = (
  "Send Recv Isend Irecv Wait Waitall Bcast Barrier Reduce Allreduce Alltoall Alltoallv Gather Gatherv Scatter " +
  "Scatterv Allgather Allgatherv Comm_rank Comm_size Comm_create Comm_dup Comm_split Comm_group Comm_free " +
  "Comm_remote_group Comm_remote_size Comm_test_inter Comm_compare Scan Init Finalize Bsend Ssend Rsend Ibsend " +
  "Issend Irsend Test Cancel Sendrecv Sendrecv_replace Cart_create"
).split(" ");
