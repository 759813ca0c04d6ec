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
export const BATCH_CAPACITY = 2048;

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
