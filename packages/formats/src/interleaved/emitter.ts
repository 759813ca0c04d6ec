import type { EventBatch } from "@rankscope/core";

/** Fills a decoder's batch event by event. */
export class Emitter {
  constructor(
    private readonly batch: EventBatch,
    readonly flush: () => void,
  ) {}

  /** The arguments are the columns of `EventBatch`. */
  add(kind: number, time: number, ref = 0, peer = -1, tag = 0, bytes = 0, request = 0, received = 0): void {
    const { batch } = this;
    const at = batch.length++;
    batch.kind[at] = kind;
    batch.time[at] = time;
    batch.ref[at] = ref;
    batch.peer[at] = peer;
    batch.tag[at] = tag;
    batch.bytes[at] = bytes;
    batch.request[at] = request;
    batch.received[at] = received;
    if (batch.length === batch.kind.length) this.flush();
  }
}
