import { BatchKernel, TAIL } from "@rankscope/engine";
import { kernel } from "../kernel.generated.js";
import type { LocationIds } from "./location-ids.js";

/** As in assembly/index.ts. */
interface Kernel {
  begin(originHigh: number, originLow: number, withCollectives: boolean): void;
  decode(start: number, limit: number, row: number, time: number): number;
  stoppedAt(): number;
  timeAtStop(): number;
}

/** Room after a chunk, so that the kernel may read a whole record before it checks where that ends. */
const SLACK_BYTES = 512;

/** The decoder's inner loop, with the chunk that it reads and the batch that it fills. */
export class EventKernel extends BatchKernel<Kernel> {
  readonly chunk: Uint8Array;

  constructor(ids: LocationIds, chunkBytes: number) {
    const host = {
      regionOf: (id: number) => ids.region(id),
      communicatorOf: (id: number) => (ids.selectComm(id) ? ids.communicator : -1),
      rankOf: (id: number, member: number) =>
        ids.selectComm(id) && member < ids.peers.length ? ids.peers[member] : -1,
    };
    super(kernel, host, chunkBytes + SLACK_BYTES);
    this.chunk = new Uint8Array(this.buffer, TAIL, chunkBytes);
  }
}
