// The numbers that OTF2 gives to its records and enumerations.

export { EventRecord, Marker } from "./event-records.js";

export const ANCHOR_MAGIC = "OTF2\0";
export const LITTLE_ENDIAN = 0x42;
export const BIG_ENDIAN = 0x23;
/** A marker, the byte order, and the numbers of the first and last event. */
export const CHUNK_HEADER_BYTES = 18;
export const LAST_EVENT_AT = 10;
/** As the size of a compressed integer it means "undefined"; as a record's length, that 8 bytes of length follow. */
export const ESCAPE = 0xff;

export const GlobalRecord = {
  ClockProperties: 5,
  IoParadigm: 8,
  String: 10,
  SystemTreeNode: 12,
  LocationGroup: 13,
  Location: 14,
  Region: 15,
  Group: 18,
  MetricMember: 19,
  MetricClass: 20,
  MetricInstance: 21,
  Comm: 22,
  Parameter: 23,
  RmaWin: 24,
  SystemTreeNodeDomain: 27,
  LocationGroupProperty: 28,
  CallingContext: 34,
  IoHandle: 40,
  InterComm: 43,
} as const;

export const LocalRecord = { MappingTable: 5, ClockOffset: 6 } as const;

export const Mapping = {
  String: 0,
  Region: 3,
  Metric: 5,
  Comm: 6,
  Parameter: 7,
  RmaWin: 8,
  CallingContext: 10,
  IoHandle: 13,
} as const;

export const Otf2Paradigm = {
  Unknown: 0,
  User: 1,
  Compiler: 2,
  OpenMP: 3,
  MPI: 4,
  CUDA: 5,
  Measurement: 6,
  SHMEM: 13,
  OpenACC: 18,
  OpenCL: 19,
  Sampling: 21,
  None: 22,
  HIP: 23,
} as const;

export const RegionRole = {
  Function: 1,
  Parallel: 5,
  Barrier: 15,
  ImplicitBarrier: 16,
  FileIo: 27,
  Artificial: 31,
} as const;
export const PHASE_FLAG = 2;
export const GroupType = { CommLocations: 4, CommGroup: 5, CommSelf: 6 } as const;
export const GLOBAL_MEMBERS_FLAG = 1;
export const LocationType = { Thread: 1, Stream: 2, Metric: 3 } as const;
export const ValueType = { Uint64: 4, Int64: 8, Double: 10, String: 11 } as const;
/** The root of a collective on an inter-communicator, as the root itself records it. */
export const ROOT_SELF = 0xfffffffe;

/** The parameters that carry a collective's bytes for one member, and the prefix of our anchor properties. */
export const PEER_PARAMETER = "peer";
export const PEER_BYTES_PARAMETER = "bytes to peer";
export const PROPERTY_PREFIX = "RANKSCOPE::";
/** The parameters that carry a launch: its collective, if it has one, and then its id. */
export const LAUNCH_COLLECTIVE_PARAMETER = "collective of launch";
export const LAUNCH_PARAMETER = "launch id";
export const CREATOR = "rankscope";
/** What we call a program whose name the run does not give. */
export const UNKNOWN_PROGRAM = "(unknown program)";
/**
 * The request of a non-blocking collective that stands for a blocking one. We write the creation of communicators,
 * windows and files so: Scalasca 2.6 aborts on it in a blocking record, and skips non-blocking ones.
 */
export const BLOCKING_REQUEST = 2 ** 48 - 1;
/**
 * Regions of no length that we write where a rank's events lack these calls, as a part of a run does. Scalasca needs
 * both, and goes by a region's canonical name.
 */
export const STAND_INS = { MPI_Init: "(start of the trace)", MPI_Finalize: "(end of the trace)" } as const;
