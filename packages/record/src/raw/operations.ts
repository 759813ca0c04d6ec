import { EventKind } from "@rankscope/core";
import type { LocalCommunicators } from "./communicators.js";
import { RecordKind, RootField, THINNED_SHARE } from "./format.js";
import type { EventOutput } from "./output.js";
import { Malformed } from "./records.js";
import { channelKey, type Direction, type Unpaired } from "./skipped.js";

/** Turns the records inside a thread's MPI calls into events, with the run's communicators and world ranks. */
export class Operations {
  /** Requests whose start was left out. */
  private readonly dropped = new Set<number>();
  private readonly unpaired: Unpaired;
  private weight = 1;
  // The communicator of the latest record.
  private localId = -1;
  private id = 0;
  private peers: Int32Array = new Int32Array(0);

  constructor(
    private readonly rank: number,
    private readonly groups: readonly (readonly Int32Array[])[],
    private readonly local: LocalCommunicators,
    unpaired: Unpaired | undefined,
    private readonly out: EventOutput,
  ) {
    this.unpaired = new Map(unpaired);
  }

  /** `enter` is the time at which the call began. */
  take(kind: number, fields: Float64Array, time: number, enter: number): void {
    const { out } = this;
    const { batch } = out;
    switch (kind) {
      case RecordKind.SEND:
        this.message(EventKind.Send, "send", fields, time);
        break;
      case RecordKind.RECEIVE:
        this.message(EventKind.Recv, "receive", fields, time);
        break;
      case RecordKind.SEND_START:
        if (!this.message(EventKind.Isend, "send", fields, time)) this.dropped.add(fields[4]);
        break;
      case RecordKind.RECEIVE_COMPLETE:
        if (!this.message(EventKind.Irecv, "receive", fields, time)) {
          this.request(EventKind.RequestCancelled, fields[4], time);
        }
        break;
      case RecordKind.RECEIVE_POST:
        this.request(EventKind.IrecvRequest, fields[0], time);
        break;
      case RecordKind.SEND_COMPLETE:
        this.request(EventKind.IsendComplete, fields[0], time);
        break;
      case RecordKind.CANCELLED:
        this.request(EventKind.RequestCancelled, fields[0], time);
        break;
      case RecordKind.COLLECTIVE_START:
        this.use(fields[1]);
        if (this.isUnpaired("collective")) this.dropped.add(fields[0]);
        else this.request(EventKind.CollectiveRequest, fields[0], time);
        break;
      case RecordKind.COLLECTIVE_END:
        this.use(fields[0]);
        if (this.isUnpaired("collective")) break;
        out.add(EventKind.CollectiveBegin, enter);
        this.collective(EventKind.CollectiveEnd, fields, time);
        break;
      case RecordKind.COLLECTIVE_COMPLETE:
        this.use(fields[0]);
        if (!this.dropped.delete(fields[5])) this.collective(EventKind.CollectiveComplete, fields, time);
        break;
      case RecordKind.SHARE:
        this.use(fields[0]);
        this.toPeer(EventKind.CollectiveShare, enter, this.peer(fields[1]), 0, fields[2]);
        break;
      case RecordKind.FILE: {
        const at = out.add(EventKind.FileTransfer, time);
        batch.tag[at] = Number(fields[0] !== 0);
        batch.bytes[at] = fields[1];
        break;
      }
      case RecordKind.RMA:
        this.use(fields[0]);
        for (; this.weight > 0; this.weight--) {
          this.toPeer(EventKind.RmaTransfer, time, this.peer(fields[1]), Math.min(fields[2], 2), fields[3]);
        }
        this.weight = 1;
        break;
      case RecordKind.WEIGHT:
        this.weight = Math.min(fields[0], THINNED_SHARE);
        break;
      case RecordKind.NUMBER:
        throw new Malformed("it has holes of which its definitions say nothing");
      default: {
        this.use(fields[0]);
        const target = fields[1] === 0 ? -1 : this.peer(fields[1] - 1);
        this.toPeer(kind === RecordKind.LOCK ? EventKind.Lock : EventKind.Unlock, time, target, fields[2], 0);
      }
    }
  }

  private use(localId: number): void {
    if (localId === this.localId) return;
    const id = this.local.ids.get(localId);
    if (id === undefined) throw new Malformed("it uses a communicator that was not defined");
    this.localId = localId;
    this.id = id;
    this.peers = this.groups[id][Number(this.local.peersInSecond.has(id))];
  }

  private peer(member: number): number {
    if (member >= this.peers.length) throw new Malformed("it names a rank outside its communicator");
    return this.peers[member];
  }

  private isUnpaired(direction: Direction, peer?: number, tag?: number): boolean {
    if (this.unpaired.size === 0) return false;
    const key = channelKey(direction, this.id, peer, tag);
    const count = this.unpaired.get(key) ?? 0;
    if (count > 1) this.unpaired.set(key, count - 1);
    else this.unpaired.delete(key);
    return count > 0;
  }

  private toPeer(kind: number, time: number, peer: number, tag: number, bytes: number): number {
    const { batch } = this.out;
    const at = this.out.add(kind, time, this.id);
    batch.peer[at] = peer;
    batch.tag[at] = tag;
    batch.bytes[at] = bytes;
    return at;
  }

  /** Returns false if the message is left out. */
  private message(kind: number, direction: Direction, fields: Float64Array, time: number): boolean {
    this.use(fields[0]);
    const peer = this.peer(fields[1]);
    if (peer < 0 || this.isUnpaired(direction, peer, fields[2])) return false;
    this.out.batch.request[this.toPeer(kind, time, peer, fields[2], fields[3])] = fields[4];
    return true;
  }

  private request(kind: number, id: number, time: number): void {
    if (this.dropped.size === 0 || !this.dropped.delete(id)) this.out.batch.request[this.out.add(kind, time)] = id;
  }

  private collective(kind: number, fields: Float64Array, time: number): void {
    const field = fields[2];
    const root =
      field === RootField.Own ? this.rank : field === RootField.None ? -1 : this.peer(field - RootField.First);
    const at = this.toPeer(kind, time, root, fields[1], fields[3]);
    this.out.batch.received[at] = fields[4];
    this.out.batch.request[at] = fields[5];
  }
}
