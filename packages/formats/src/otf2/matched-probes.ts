import { EventKind } from "@rankscope/core";
import type { Cursor } from "./cursor.js";
import type { LocationIds } from "./location-ids.js";
import { EventRecord } from "./records.js";

interface Envelope {
  readonly communicator: number;
  readonly peer: number;
  readonly tag: number;
}

export interface Receive extends Envelope {
  readonly kind: EventKind;
  readonly bytes: number;
  readonly request: number;
}

/** OTF2 3.2 gives the sender of a matched receive at its probe, which its later records refer to. */
export class MatchedProbes {
  private readonly byMessage = new Map<number, Envelope>();
  private readonly byRequest = new Map<number, Envelope>();

  constructor(
    private readonly ids: LocationIds,
    private readonly idIn: (record: Cursor) => number,
  ) {}

  /** The receive that a record stands for, null for a probe, and undefined for a record that does not fit. */
  decode(type: number, record: Cursor): Receive | null | undefined {
    const { ids, idIn } = this;
    if (type === EventRecord.MpiProbe) {
      const [sender, communicator, tag, message] = [record.uint(), record.uint(), record.uint(), idIn(record)];
      if (!ids.selectComm(communicator)) return undefined;
      this.byMessage.set(message, { communicator: ids.communicator, peer: ids.peers[sender] ?? -1, tag });
      return null;
    }
    const open = type === EventRecord.MpiImrecv ? this.byRequest : this.byMessage;
    const id = idIn(record);
    const envelope = open.get(id);
    open.delete(id);
    if (!envelope) return undefined;
    if (type === EventRecord.MpiMrecv) return { ...envelope, kind: EventKind.Recv, bytes: record.uint(), request: 0 };
    if (type === EventRecord.MpiImrecv)
      return { ...envelope, kind: EventKind.Irecv, bytes: record.uint(), request: id };
    const request = idIn(record);
    this.byRequest.set(request, envelope);
    return { ...envelope, kind: EventKind.IrecvRequest, bytes: 0, request };
  }
}
