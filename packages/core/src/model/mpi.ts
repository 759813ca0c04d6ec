import type { Region } from "./definitions.js";
import { CallKind } from "./kinds.js";

export function isMpiCall(kind: number): boolean {
  return kind !== CallKind.None && kind < CallKind.OmpBarrier;
}

/** Numbered as in OTF2. */
export const CollectiveOp = {
  Barrier: 0,
  Bcast: 1,
  Gather: 2,
  Gatherv: 3,
  Scatter: 4,
  Scatterv: 5,
  Allgather: 6,
  Allgatherv: 7,
  Alltoall: 8,
  Alltoallv: 9,
  Alltoallw: 10,
  Allreduce: 11,
  Reduce: 12,
  ReduceScatter: 13,
  Scan: 14,
  Exscan: 15,
  ReduceScatterBlock: 16,
  CreateHandle: 17,
  DestroyHandle: 18,
} as const;

const COLLECTIVES =
  "barrier|bcast|(all)?gatherv?|scatterv?|alltoall[vw]?|(all)?reduce|reduce_scatter(_block)?|(ex)?scan";

const KINDS_BY_NAME: readonly (readonly [RegExp, CallKind])[] = [
  [/^init(_thread)?$/, CallKind.Init],
  [/^finalize$/, CallKind.Finalize],
  [/^send$/, CallKind.Send],
  [/^ssend$/, CallKind.Ssend],
  [/^bsend$/, CallKind.Bsend],
  [/^rsend$/, CallKind.Rsend],
  [/^issend$/, CallKind.Issend],
  [/^ibsend$/, CallKind.Ibsend],
  [
    /^(ir?send|im?recv|isendrecv(_replace)?|start(all)?|([bsrp]?send|p?recv)_init|pready(_range|_list)?|cancel|request_free)$/,
    CallKind.Request,
  ],
  [/^m?recv$/, CallKind.Recv],
  [/^sendrecv(_replace)?$/, CallKind.Sendrecv],
  // The recorder makes one call of a loop of MPI_Parrived, which ends when the message is there.
  [/^(wait(all|any|some)?|parrived)$/, CallKind.Wait],
  [/^(test(all|any|some)?|im?probe|request_get_status)$/, CallKind.Test],
  [/^m?probe$/, CallKind.Probe],
  [new RegExp(`^(${COLLECTIVES})$`), CallKind.Collective],
  [new RegExp(`^(i(${COLLECTIVES})|comm_idup(_with_info)?)$`), CallKind.Icollective],
  [/^i?neighbor_/, CallKind.NeighborCollective],
  [
    /^(comm_(dup|split|create(?!_(keyval|errhandler))|spawn|accept|connect)|intercomm_|cart_(create|sub)|graph_create|dist_graph_create)/,
    CallKind.CommunicatorCreation,
  ],
  [/^file_/, CallKind.File],
  [/^(win_|r?(put|get|accumulate|get_accumulate)$|fetch_and_op|compare_and_swap)/, CallKind.OneSided],
];

function kindByName(name: string): CallKind | undefined {
  // Fortran bindings and large-count forms carry a suffix.
  const bare = name.toLowerCase().replace(/^p?mpix?_|(_c|_f|_f08|_f08ts)?_*$/g, "");
  return KINDS_BY_NAME.find(([pattern]) => pattern.test(bare))?.[1];
}

/** For formats that do not say which regions are MPI. A user's `mpi_setup` is not. */
export function isMpiName(name: string): boolean {
  return /^P?MPIX?_[A-Z][a-z0-9_]*$/.test(name) || (/^p?mpi_\w+$/i.test(name) && kindByName(name) !== undefined);
}

export function callKindOf({ name, paradigm, role }: Region): CallKind {
  if (paradigm === "mpi") return kindByName(name) ?? CallKind.Local;
  return paradigm === "openmp" && role === "barrier" ? CallKind.OmpBarrier : CallKind.None;
}
