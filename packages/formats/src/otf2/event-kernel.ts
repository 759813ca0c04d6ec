import type { EventBatch } from "@rankscope/core";
import { instantiate } from "@rankscope/core/internal";
import type { SharedBatch } from "@rankscope/engine";
import { kernel } from "../kernel.generated.js";
import type { LocationIds } from "./location-ids.js";

/** As in assembly/index.ts. */
interface Kernel {
  /** The address of room for the longest chunk and a record more, because one is read before its end is checked. */
  readonly CHUNK: WebAssembly.Global;
  begin(origin: bigint, withCollectives: boolean): void;
  decode(start: number, limit: number, row: number, time: number): number;
  stoppedAt(): number;
  timeAtStop(): number;
}

/** The decoder's inner loop, with the chunk that it reads. It fills the scanner's batch in place. */
export class EventKernel {
  readonly exports: Kernel;
  readonly chunk: Uint8Array;

  constructor(
    readonly batch: EventBatch,
    ids: LocationIds,
    chunkBytes: number,
  ) {
    const { memory } = batch as SharedBatch;
    this.exports = instantiate<Kernel>(kernel, memory, {
      regionOf: (id: number) => ids.region(id),
      communicatorOf: (id: number) => (ids.selectComm(id) ? ids.communicator : -1),
      rankOf: (id: number, member: number) =>
        ids.selectComm(id) && member < ids.peers.length ? ids.peers[member] : -1,
    });
    this.chunk = new Uint8Array(memory.buffer, this.exports.CHUNK.value, chunkBytes);
  }
}
