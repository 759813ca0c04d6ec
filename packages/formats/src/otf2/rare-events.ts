import { CollectiveOp, type EventBatch, EventKind } from "@rankscope/core";
import type { LocationClock } from "./clock.js";
import { type Cursor, Malformed } from "./cursor.js";
import { eztraceFactors } from "./eztrace.js";
import type { LocationIds } from "./location-ids.js";
import { MatchedProbes } from "./matched-probes.js";
import { BLOCKING_REQUEST, ESCAPE, EventRecord, Mapping, ROOT_SELF, ValueType } from "./records.js";

const MEASUREMENT_ON = 1;
const EXCLUSIVE_LOCK = 0;
const PROCESS_SYNC = 1;
const IO_FLUSH = 2;
const bits = new DataView(new ArrayBuffer(8));

const BARE_RECORDS = new Map<number, EventKind>([
  [EventRecord.Enter, EventKind.Enter],
  [EventRecord.Leave, EventKind.Leave],
  [EventRecord.MpiIsendComplete, EventKind.IsendComplete],
  [EventRecord.MpiIrecvRequest, EventKind.IrecvRequest],
  [EventRecord.MpiRequestCancelled, EventKind.RequestCancelled],
  [EventRecord.OmpFork, EventKind.Fork],
  [EventRecord.MpiRequestTest, EventKind.Other],
  [EventRecord.OmpTaskCreate, EventKind.Other],
  [EventRecord.OmpTaskSwitch, EventKind.Other],
  [EventRecord.OmpTaskComplete, EventKind.Other],
]);

const peerAt = (peers: Int32Array, index: number): number => (index >= 0 && index < peers.length ? peers[index] : -1);

/** Request ids are often addresses. Their low 48 bits tell them apart, and fit a double. */
function requestId(record: Cursor): number {
  const size = record.bytes[record.at];
  return size < 7 || size === ESCAPE ? record.uint() : Number(BigInt.asUintN(48, record.bigUint()));
}

function metricValue(record: Cursor): number {
  const type = record.byte();
  if (type === ValueType.Int64) return Number(record.bigInt());
  if (type !== ValueType.Double) return record.uint();
  bits.setBigUint64(0, record.bigUint());
  return bits.getFloat64(0);
}

/** Decodes, for one location, every record that the decoder's inner loop leaves. */
export class RareEvents {
  /** The global id of the string that names the program. */
  program?: number;
  unknownRecords = 0;
  private probes?: MatchedProbes;
  private time = 0;
  private added = 0;
  private peer = -1;
  private launchCollective = -1;
  private contexts: number[] = [];
  private ioModes?: Map<string, number>;

  constructor(
    private readonly ids: LocationIds,
    private readonly clock: LocationClock,
    private readonly batch: EventBatch,
    private readonly flush: () => void,
  ) {}

  /** Adds one event or more, since even a record of no use tells the time. */
  decode(type: number, record: Cursor, time: number): void {
    this.time = time;
    this.added = 0;
    if (type >= EventRecord.RmaCollectiveBegin && type <= EventRecord.RmaAtomic) this.oneSided(type, record);
    else if (type >= EventRecord.CallingContextEnter && type <= EventRecord.CallingContextSample)
      this.unwind(type, record);
    else if (type < EventRecord.BufferFlush || type > EventRecord.MpiImrecv) this.unknownRecords++;
    else if (type >= EventRecord.MpiProbe) this.matchedProbe(type, record);
    else this.other(type, record);
    if (this.added === 0) this.add(EventKind.Other);
  }

  /** Takes a record that is one compressed integer, and so has no length. False for any other. */
  decodeBare(type: number, record: Cursor, time: number): boolean {
    const kind = BARE_RECORDS.get(type);
    if (kind === undefined) return false;
    this.time = time;
    const value = requestId(record);
    if (kind === EventKind.Enter || kind === EventKind.Leave) this.add(kind, this.ids.region(value));
    else this.add(kind, 0, -1, value, 0, 0, value);
    return true;
  }

  /** Samples leave their stack open at the end, which is no damage. */
  finish(): void {
    this.moveTo([], 0);
  }

  private other(type: number, record: Cursor): void {
    const { ids } = this;
    switch (type) {
      case EventRecord.MpiSend:
        this.message(EventKind.Send, record);
        break;
      case EventRecord.MpiRecv:
        this.message(EventKind.Recv, record);
        break;
      case EventRecord.MpiIsend:
        this.message(EventKind.Isend, record);
        break;
      case EventRecord.MpiIrecv:
        this.message(EventKind.Irecv, record);
        break;
      case EventRecord.MpiCollectiveBegin:
        this.add(EventKind.CollectiveBegin);
        break;
      case EventRecord.MpiCollectiveEnd:
        this.collective(EventKind.CollectiveEnd, record);
        break;
      case EventRecord.NonBlockingCollectiveComplete:
        this.collective(EventKind.CollectiveComplete, record);
        break;
      case EventRecord.NonBlockingCollectiveRequest: {
        const request = requestId(record);
        if (request === BLOCKING_REQUEST) this.add(EventKind.CollectiveBegin);
        else this.add(EventKind.CollectiveRequest, 0, -1, 0, 0, 0, request);
        break;
      }
      case EventRecord.BufferFlush:
        this.add(EventKind.BufferFlush, 0, -1, 0, Math.max(0, this.clock.ticksOf(record.fullUint64()) - this.time));
        break;
      case EventRecord.MeasurementOnOff:
        this.add(record.byte() === MEASUREMENT_ON ? EventKind.MeasurementOn : EventKind.MeasurementOff);
        break;
      case EventRecord.Metric:
        this.metric(record);
        break;
      case EventRecord.ThreadFork:
        record.byte();
        this.add(EventKind.Fork, 0, -1, record.uint());
        break;
      case EventRecord.OmpJoin:
      case EventRecord.ThreadJoin:
        this.add(EventKind.Join);
        break;
      case EventRecord.ThreadTeamBegin:
      case EventRecord.ThreadTeamEnd:
        this.add(
          type === EventRecord.ThreadTeamBegin ? EventKind.TeamBegin : EventKind.TeamEnd,
          ids.global(Mapping.Comm, record.uint()),
        );
        break;
      case EventRecord.ParameterInt:
        this.parameter(ids.global(Mapping.Parameter, record.uint()), record);
        break;
      case EventRecord.ParameterUnsignedInt:
        if (ids.global(Mapping.Parameter, record.uint()) !== ids.tables.peerBytesParameter) break;
        if (this.peer >= 0 && this.peer < ids.tables.ranks)
          this.add(EventKind.CollectiveShare, 0, this.peer, 0, record.uint());
        break;
      case EventRecord.IoOperationBegin:
      case EventRecord.IoOperationComplete:
        this.fileTransfer(type, record);
        break;
      case EventRecord.ProgramBegin:
        this.program = ids.global(Mapping.String, record.uint());
    }
  }

  private parameter(id: number, record: Cursor): void {
    const { tables } = this.ids;
    if (id === tables.peerParameter) this.peer = record.uint();
    else if (id === tables.launchCollectiveParameter) {
      this.launchCollective = record.uint();
      // No event may come between an Enter and its Launch.
      this.added++;
    } else if (id === tables.launchParameter) {
      this.add(EventKind.Launch, 0, -1, this.launchCollective, 0, 0, record.uint());
      this.launchCollective = -1;
    }
  }

  private message(kind: number, record: Cursor): void {
    const { ids } = this;
    const peer = record.uint();
    if (!ids.selectComm(record.uint())) throw new Malformed("a message record does not fit its definitions");
    const tag = record.uint();
    const bytes = record.uint();
    const request = kind >= EventKind.Isend ? requestId(record) : 0;
    // Some producers record MPI_PROC_NULL as a peer.
    this.add(kind, ids.communicator, peerAt(ids.peers, peer), tag, bytes, 0, request);
  }

  private matchedProbe(type: number, record: Cursor): void {
    this.probes ??= new MatchedProbes(this.ids, requestId);
    const receive = this.probes.decode(type, record);
    if (receive)
      this.add(receive.kind, receive.communicator, receive.peer, receive.tag, receive.bytes, 0, receive.request);
    else if (receive === undefined) this.unknownRecords++;
  }

  private collective(kind: number, record: Cursor): void {
    const { ids } = this;
    const operation = record.byte();
    if (!ids.selectComm(record.uint())) throw new Malformed("the communicator of a collective is not defined");
    const member = record.uint();
    const root = member === ROOT_SELF ? ids.rank : peerAt(ids.peers, member);
    let sent = record.uint();
    let received = record.uint();
    if (ids.tables.isEztrace) {
      const factors = eztraceFactors(operation, ids.peers.length, root === ids.rank);
      sent *= factors[0];
      received *= factors[1];
    }
    const request = kind === EventKind.CollectiveComplete ? requestId(record) : 0;
    if (request === BLOCKING_REQUEST)
      this.add(EventKind.CollectiveEnd, ids.communicator, root, operation, sent, received);
    else this.add(kind, ids.communicator, root, operation, sent, received, request);
  }

  private metric(record: Cursor): void {
    const members = this.ids.tables.metrics.get(this.ids.global(Mapping.Metric, record.uint())) ?? [];
    const count = record.byte();
    for (let k = 0; k < count; k++) {
      const value = metricValue(record) * members[k]?.scale;
      if (Number.isFinite(value) && members[k].counter >= 0)
        this.batch.bytes[this.add(EventKind.Counter, members[k].counter)] = value;
    }
  }

  private oneSided(type: number, record: Cursor): void {
    const { ids } = this;
    if (type === EventRecord.RmaCollectiveBegin) this.add(EventKind.CollectiveBegin);
    else if (type === EventRecord.RmaCollectiveEnd) {
      record.byte();
      const synchronises = (record.uint() & PROCESS_SYNC) !== 0;
      if (synchronises && ids.selectWindow(record.uint()))
        this.add(EventKind.CollectiveEnd, ids.communicator, -1, CollectiveOp.Barrier);
    } else if (type >= EventRecord.RmaPut) {
      if (!ids.selectWindow(record.uint())) return;
      const target = ids.peers[record.uint()] ?? -1;
      if (type === EventRecord.RmaAtomic) record.byte();
      this.add(EventKind.RmaTransfer, ids.communicator, target, type - EventRecord.RmaPut, record.uint());
    } else if (type === EventRecord.RmaRequestLock || type === EventRecord.RmaReleaseLock) {
      if (!ids.selectWindow(record.uint())) return;
      const [target] = [ids.peers[record.uint()] ?? -1, record.uint()];
      if (type === EventRecord.RmaReleaseLock) this.add(EventKind.Unlock, ids.communicator, target);
      else this.add(EventKind.Lock, ids.communicator, target, Number(record.byte() === EXCLUSIVE_LOCK));
    }
  }

  private fileTransfer(type: number, record: Cursor): void {
    const handle = this.ids.global(Mapping.IoHandle, record.uint());
    if (this.ids.tables.innerIoHandles.has(handle)) return;
    this.ioModes ??= new Map();
    if (type === EventRecord.IoOperationBegin) {
      const [mode] = [record.byte(), record.uint(), record.uint()];
      this.ioModes.set(`${handle} ${requestId(record)}`, mode);
      return;
    }
    const bytes = record.uint();
    const operation = `${handle} ${requestId(record)}`;
    const mode = this.ioModes.get(operation) ?? IO_FLUSH;
    this.ioModes.delete(operation);
    if (mode < IO_FLUSH) this.add(EventKind.FileTransfer, 0, -1, mode, bytes);
  }

  /** A trace with stack unwinding gives whole stacks, which become the enters and leaves between one and the next. */
  private unwind(type: number, record: Cursor): void {
    const { callingContexts } = this.ids.tables;
    const stack: number[] = [];
    for (
      let id = this.ids.global(Mapping.CallingContext, record.uint());
      id >= 0;
      id = callingContexts.get(id)?.parent ?? -1
    ) {
      if (stack.push(id) > callingContexts.size)
        throw new Malformed("a calling context is not defined, or calls itself");
    }
    stack.reverse();
    const newFrames = type === EventRecord.CallingContextLeave ? 0 : Math.max(0, record.uint() - 1);
    this.moveTo(stack, stack.length - newFrames);
    if (type === EventRecord.CallingContextLeave) this.moveTo(stack.slice(0, -1), stack.length);
  }

  private moveTo(stack: number[], keepAtMost: number): void {
    const { ids, contexts } = this;
    const regionOf = (context: number): number =>
      ids.regionOfGlobal(ids.tables.callingContexts.get(context)?.region ?? -1);
    const most = Math.min(keepAtMost, stack.length, contexts.length);
    let kept = 0;
    while (kept < most && regionOf(stack[kept]) === regionOf(contexts[kept])) kept++;
    for (const context of contexts.slice(kept).reverse()) this.add(EventKind.Leave, regionOf(context));
    for (const context of stack.slice(kept)) this.add(EventKind.Enter, regionOf(context));
    this.contexts = stack;
  }

  private add(kind: number, ref = 0, peer = -1, tag = 0, bytes = 0, received = 0, request = 0): number {
    const { batch } = this;
    if (batch.length === batch.kind.length) this.flush();
    const at = batch.length++;
    batch.kind[at] = kind;
    batch.time[at] = this.time;
    batch.ref[at] = ref;
    batch.peer[at] = peer;
    batch.tag[at] = tag;
    batch.bytes[at] = Math.max(0, bytes);
    batch.received[at] = Math.max(0, received);
    batch.request[at] = request;
    this.added++;
    return at;
  }
}
