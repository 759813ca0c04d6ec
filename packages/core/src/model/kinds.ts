// The WebAssembly kernels import this file too, so it holds only what is also AssemblyScript.

/** The comment on each kind names the columns of `EventBatch` that it fills. */
export enum EventKind {
  /** A record that only tells the time. */
  Other = 0,
  /** ref: region */
  Enter = 1,
  Leave = 2,
  /** ref: communicator; peer, tag, bytes */
  Send = 3,
  Recv = 4,
  /** As Send, and request. An Irecv is the completion; its posting is an IrecvRequest. */
  Isend = 5,
  Irecv = 6,
  /** request */
  IrecvRequest = 7,
  IsendComplete = 8,
  RequestCancelled = 9,
  CollectiveRequest = 10,
  CollectiveBegin = 11,
  /** ref: communicator; tag: CollectiveOp; peer: root or -1; bytes (sent) and received, as Score-P counts them */
  CollectiveEnd = 12,
  /** As CollectiveEnd, and request. */
  CollectiveComplete = 13,
  /** peer, bytes: what the collective that this call starts sends to one member */
  CollectiveShare = 14,
  /** tag: threads requested */
  Fork = 15,
  Join = 16,
  /** ref: team */
  TeamBegin = 17,
  TeamEnd = 18,
  /** ref: counter; bytes: its value. It comes before the Enter or Leave at which it was read. */
  Counter = 19,
  MeasurementOff = 20,
  MeasurementOn = 21,
  /** bytes: ticks that the recorder spent writing its buffer */
  BufferFlush = 22,
  /** bytes; tag: 0 for a read, 1 for a write */
  FileTransfer = 23,
  /** ref: the window's communicator; peer: target; bytes; tag: 0 for a put, 1 for a get, 2 for an atomic operation */
  RmaTransfer = 24,
  /** ref: the window's communicator; peer: target, or -1 for all; tag: 1 if exclusive. At the request for the lock. */
  Lock = 25,
  /** ref and peer as Lock */
  Unlock = 26,
  /**
   * Follows the Enter of a host's call that queues work on a stream, and the Enter of that work. request: the id that
   * the two share within their rank, or -1. tag: for a communication kernel, its collective's number in the run, or -1.
   */
  Launch = 27,
}

/** Flags in `EventBatch.mark`, which apply in this order. The bits above them hold the opened call's `CallKind`. */
export enum Mark {
  Close = 1,
  Open = 2,
  Instant = 4,
  KindShift = 3,
}

/** What a call does, as far as waiting and replay care. At most 31, so that one fits in an event's mark. */
export enum CallKind {
  /** Not a call that communicates or synchronises. */
  None = 0,
  /** An MPI call that no other kind covers, such as MPI_Comm_rank. */
  Local = 1,
  Init = 2,
  Finalize = 3,
  Send = 4,
  Ssend = 5,
  Bsend = 6,
  Rsend = 7,
  /** MPI_Isend, MPI_Irecv, MPI_Start and the other calls that start or manage a point-to-point request. */
  Request = 8,
  Issend = 9,
  Ibsend = 10,
  Recv = 11,
  Sendrecv = 12,
  Wait = 13,
  /** MPI_Test in all its forms, MPI_Iprobe and MPI_Improbe. */
  Test = 14,
  Probe = 15,
  Collective = 16,
  NeighborCollective = 17,
  /** The start of a non-blocking collective. */
  Icollective = 18,
  CommunicatorCreation = 19,
  File = 20,
  OneSided = 21,
  // The kinds below are not MPI.
  OmpBarrier = 22,
  /** The instant at which a thread starts a team. */
  Fork = 23,
  /** A worker thread's time between two parallel regions. */
  Idle = 24,
  /** The instant of a location's last event; it is every location's last call. */
  End = 25,
  /** A host's call that queues work on a stream, and one that waits for such work. */
  Launch = 26,
  DeviceSync = 27,
  /** A stream's time before each kernel or copy and after its last, however short. */
  StreamPause = 28,
  /** A kernel of NCCL or RCCL. */
  DeviceCollective = 29,
}

/** The `peer` of an operation that was cancelled, and so takes no part in matching. */
export const CANCELLED = -2;

export function isSynchronous(kind: CallKind): boolean {
  return kind === CallKind.Ssend || kind === CallKind.Issend;
}

export function isBuffered(kind: CallKind): boolean {
  return kind === CallKind.Bsend || kind === CallKind.Ibsend;
}
