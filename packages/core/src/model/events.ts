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

/**
 * Consecutive events of one location, by column. The arrays are reused, so copy what you keep.
 * A collector sees well-nested regions and times that never fall.
 */
export interface EventBatch {
  length: number;
  readonly kind: Uint8Array;
  /** Ticks since the trace's origin. */
  readonly time: Float64Array;
  readonly ref: Int32Array;
  /** A world rank, or -1. */
  readonly peer: Int32Array;
  readonly tag: Int32Array;
  readonly bytes: Float64Array;
  readonly received: Float64Array;
  readonly request: Float64Array;
  /** Filled by the stack walk: the call path that is current after the event. */
  readonly callPath: Int32Array;
  /** Filled by the stack walk: where rows of `Communication.calls` open and close. */
  readonly mark: Uint8Array;
}

/** Small enough that a batch stays in the processor's cache from the decoder to the last collector. */
const BATCH_CAPACITY = 2048;

export function createBatch(capacity: number = BATCH_CAPACITY): EventBatch {
  return {
    length: 0,
    kind: new Uint8Array(capacity),
    time: new Float64Array(capacity),
    ref: new Int32Array(capacity),
    peer: new Int32Array(capacity),
    tag: new Int32Array(capacity),
    bytes: new Float64Array(capacity),
    received: new Float64Array(capacity),
    request: new Float64Array(capacity),
    callPath: new Int32Array(capacity),
    mark: new Uint8Array(capacity),
  };
}

/** A view of some of a batch's events. */
export function sliceBatch(batch: EventBatch, start: number, end: number): EventBatch {
  return {
    length: end - start,
    kind: batch.kind.subarray(start, end),
    time: batch.time.subarray(start, end),
    ref: batch.ref.subarray(start, end),
    peer: batch.peer.subarray(start, end),
    tag: batch.tag.subarray(start, end),
    bytes: batch.bytes.subarray(start, end),
    received: batch.received.subarray(start, end),
    request: batch.request.subarray(start, end),
    callPath: batch.callPath.subarray(start, end),
    mark: batch.mark.subarray(start, end),
  };
}
