// Turns a location's events into rows of calls, sends, receives and collectives.
import { CANCELLED, CallKind, EventKind, Mark } from "../../core/src/model/kinds";
import { RequestOf } from "../src/collectors/request-of";
import { OPERATIONS_HEAP } from "../src/kernels/memory-map";
import { bytes, callPath, kind, mark, peer, received, ref, request, tag, time } from "./batch";
import { noteCall, noteOpen, noteOrphan, noteRecord } from "./host";
import { Calls, Collectives, Receives, ROOM, Sends } from "./operation-tables";
import { Requests } from "./requests";
import { beginHeapAt } from "./values";

/** As in core. */
const DESTROY_HANDLE: i32 = 18;

@unmanaged
class Operations {
  readonly requests: Requests = new Requests();
  private readonly calls: Calls = new Calls("calls", ROOM);
  private readonly sends: Sends = new Sends("sends", ROOM);
  private readonly receives: Receives = new Receives("receives", ROOM);
  private readonly collectives: Collectives = new Collectives("collectives", ROOM);
  /** A collective that lacks the record of its begin starts with its call. */
  private collectiveBegin: f64 = -Infinity;
  /** Of the last call. */
  private call: i32 = -1;
  private callKind: i32 = CallKind.None;
  private callPath: i32 = 0;

  add(start: i32, end: i32): void {
    const calls = this.calls;
    for (let at = start; at < end; at++) {
      const flags = i32(mark[at]);
      if (flags & Mark.Close) {
        calls.leave[calls.last] = time[at];
        if (this.callKind === CallKind.OneSided) this.callKind = CallKind.None;
      }
      if (flags & Mark.Open) this.openCall(calls, at, flags >> Mark.KindShift);
      const what = i32(kind[at]);
      if (what <= EventKind.Leave) continue;
      if (what > EventKind.CollectiveShare) {
        if (what !== EventKind.Counter) noteRecord(at, this.call, this.callKind);
      }
      // What a collective is made of is not the program's own communication.
      else if (this.callKind !== CallKind.Collective || callPath[at] === this.callPath) this.record(at, what);
    }
  }

  end(): void {
    this.requests.drain();
    this.calls.end();
    this.sends.end();
    this.receives.end();
    this.collectives.end();
    this.collectiveBegin = -Infinity;
    this.call = -1;
    this.callKind = CallKind.None;
  }

  @inline private openCall(calls: Calls, at: i32, callKind: i32): void {
    const row = calls.add();
    const now = time[at];
    calls.enter[row] = now;
    calls.leave[row] = now;
    calls.callPath[row] = this.callPath = callPath[at];
    calls.kind[row] = u8(callKind);
    this.call++;
    this.callKind = callKind;
    if ((1 << callKind) & ((1 << CallKind.Init) | (1 << CallKind.Finalize) | (1 << CallKind.OmpBarrier)))
      noteCall(at, this.call, callKind);
  }

  @inline private record(at: i32, what: i32): void {
    if (what === EventKind.Send || what === EventKind.Isend) this.send(at, what === EventKind.Send);
    else if (what === EventKind.IrecvRequest) this.start(request[at], this.postReceive() * 4 + RequestOf.Receive);
    else if (what === EventKind.Irecv || what === EventKind.Recv) {
      const row = what === EventKind.Recv ? -1 : this.finish(request[at], RequestOf.Receive);
      this.completeReceive(at, row < 0 ? this.postReceive() : row);
    } else if (what === EventKind.IsendComplete) {
      const row = this.finish(request[at], RequestOf.Send);
      if (row >= 0) this.sends.update(this.sends.completeCall, row, this.call);
    } else if (what === EventKind.CollectiveBegin) this.collectiveBegin = time[at];
    else if (what === EventKind.RequestCancelled) this.cancel(request[at]);
    else this.recordCollective(at, what);
  }

  private recordCollective(at: i32, what: i32): void {
    if (what === EventKind.CollectiveEnd) {
      // Init and Finalize are matched by their kind, and freeing a communicator waits for nobody.
      if (this.callKind === CallKind.Init || this.callKind === CallKind.Finalize || tag[at] === DESTROY_HANDLE) return;
      this.completeCollective(at, this.startCollective(max(this.collectiveBegin, this.calls.enter[this.calls.last])));
    } else if (what === EventKind.CollectiveRequest)
      this.start(request[at], this.startCollective(time[at]) * 4 + RequestOf.Collective);
    else if (what === EventKind.CollectiveComplete) {
      const row = this.finish(request[at], RequestOf.Collective);
      this.completeCollective(at, row < 0 ? this.startCollective(time[at]) : row);
    } else noteRecord(at, this.call, this.callKind);
  }

  @inline private start(id: f64, handle: i32): void {
    const displaced = this.requests.put(id, handle);
    if (displaced >= 0) noteOpen(id, displaced);
  }

  /** The row that a completion belongs to, or -1. */
  @inline private finish(id: f64, type: i32): i32 {
    const handle = this.requests.take(id);
    return handle >= 0 && (handle & 3) === type ? handle >> 2 : this.leaveToStageTwo(id, type, handle);
  }

  /** An orphan's handle holds the call that completes a send, or else the row that it is about to get. */
  private leaveToStageTwo(id: f64, type: i32, displaced: i32): i32 {
    if (displaced >= 0) noteOpen(id, displaced);
    const row = type === RequestOf.Receive ? this.receives.length : this.collectives.length;
    noteOrphan(id, (type === RequestOf.Send ? this.call : row) * 4 + type);
    return -1;
  }

  private cancel(id: f64): void {
    const handle = this.requests.take(id);
    if (handle < 0 || (handle & 3) === RequestOf.Collective) return;
    const table: Receives = (handle & 3) === RequestOf.Send ? this.sends : this.receives;
    table.update(table.peer, handle >> 2, CANCELLED);
  }

  @inline private send(at: i32, isBlocking: bool): void {
    const sends = this.sends;
    const row = sends.add();
    sends.call[row] = this.call;
    sends.completeCall[row] = isBlocking ? this.call : -1;
    sends.peer[row] = peer[at];
    sends.communicator[row] = ref[at];
    sends.tag[row] = tag[at];
    sends.bytes[row] = bytes[at];
    sends.time[row] = time[at];
    if (!isBlocking) this.start(request[at], (sends.length - 1) * 4 + RequestOf.Send);
  }

  @inline private postReceive(): i32 {
    const receives = this.receives;
    const row = receives.add();
    receives.call[row] = this.call;
    receives.completeCall[row] = -1;
    receives.peer[row] = -1;
    receives.communicator[row] = -1;
    receives.tag[row] = 0;
    receives.time[row] = 0;
    return receives.length - 1;
  }

  @inline private completeReceive(at: i32, row: i32): void {
    const receives = this.receives;
    receives.update(receives.completeCall, row, this.call);
    receives.update(receives.peer, row, peer[at]);
    receives.update(receives.communicator, row, ref[at]);
    receives.update(receives.tag, row, tag[at]);
    receives.update(receives.time, row, time[at]);
  }

  private startCollective(begin: f64): i32 {
    const collectives = this.collectives;
    const row = collectives.add();
    collectives.call[row] = this.call;
    collectives.enter[row] = this.calls.enter[this.calls.last];
    collectives.begin[row] = begin;
    collectives.finish[row] = begin;
    collectives.completeCall[row] = -1;
    collectives.communicator[row] = -1;
    collectives.root[row] = -1;
    collectives.operation[row] = 0;
    collectives.sent[row] = 0;
    collectives.received[row] = 0;
    return collectives.length - 1;
  }

  private completeCollective(at: i32, row: i32): void {
    const collectives = this.collectives;
    collectives.update(collectives.completeCall, row, this.call);
    collectives.update(collectives.communicator, row, ref[at]);
    collectives.update(collectives.operation, row, u8(tag[at]));
    collectives.update(collectives.root, row, peer[at]);
    collectives.update(collectives.sent, row, bytes[at]);
    collectives.update(collectives.received, row, received[at]);
    collectives.update(collectives.finish, row, time[at]);
  }
}

/** The other functions take what this returns. */
export function createOperations(): Operations {
  beginHeapAt(OPERATIONS_HEAP);
  return new Operations();
}

/** The bytes of tail that the next batch may need. */
export function bytesForRequests(operations: Operations): f64 {
  return operations.requests.bytesWanted;
}

export function addOperations(operations: Operations, start: i32, end: i32): void {
  operations.add(start, end);
}

export function endOperations(operations: Operations): void {
  operations.end();
}
