import { CallKind, CollectiveOp, type EventBatch, EventKind, type Sink } from "@rankscope/core";
import { callKindOf, isMpiCall } from "@rankscope/core/internal";
import { BLOCKING_REQUEST, EventRecord, Marker, Otf2Paradigm, ValueType } from "../otf2/records.js";
import { ChunkWriter, UNDEFINED } from "./bytes.js";
import type { References } from "./references.js";

/** The smallest that OTF2 allows. Its tools hold one chunk for each location. */
export const EVENT_CHUNK_BYTES = 256 << 10;
export const PARAMETERS = { peer: 0, bytes: 1, extent: 2, launch: 3, launchCollective: 4 } as const;
export const FILE_HANDLE = 0;

/** A timestamp and the two records that one event may become. */
const MAX_EVENT_BYTES = 96;
const MEASUREMENT = { on: 1, off: 2 } as const;
const LOCK = { exclusive: 0, shared: 1 } as const;
const ACCUMULATE = 0;

const MESSAGE_RECORDS: Readonly<Record<number, number>> = {
  [EventKind.Send]: EventRecord.MpiSend,
  [EventKind.Recv]: EventRecord.MpiRecv,
  [EventKind.Isend]: EventRecord.MpiIsend,
  [EventKind.Irecv]: EventRecord.MpiIrecv,
};
const REQUEST_RECORDS: Readonly<Record<number, number>> = {
  [EventKind.IrecvRequest]: EventRecord.MpiIrecvRequest,
  [EventKind.IsendComplete]: EventRecord.MpiIsendComplete,
  [EventKind.RequestCancelled]: EventRecord.MpiRequestCancelled,
};

/** The calls whose collective records may create or destroy a handle. */
const HANDLE_CALLS: readonly number[] = [
  CallKind.Local,
  CallKind.Init,
  CallKind.Finalize,
  CallKind.CommunicatorCreation,
  CallKind.File,
  CallKind.OneSided,
];

const wholeBytes = (bytes: number): number => Math.max(0, Math.round(bytes));

/** Encodes the events of one location after another. */
export class EventWriter {
  /** By written location. */
  readonly counts: number[] = [];
  /** The range of the timestamps written. */
  earliest = Number.POSITIVE_INFINITY;
  latest = 0;
  private readonly out = new ChunkWriter(EVENT_CHUNK_BYTES);
  private rank = 0;
  private timestamp = -1;
  /** The time of the latest event, if that did nothing but tell the time. */
  private bareTime = Number.NaN;
  /** The string that names the program, on a rank's main thread. */
  private program?: number;
  /** By region. */
  private readonly callKinds: Uint8Array;
  private readonly usesMpi: boolean;
  /** The kinds of the open regions. */
  private openCalls: number[] = [];
  /** Which of MPI_Init and MPI_Finalize the location has yet to enter. */
  private lacks = { init: false, finalize: false };
  /** Whether the collective that has begun is written under `BLOCKING_REQUEST`. */
  private isHandleOperation?: boolean;

  /** `shift` is added to every time, to keep it from being negative. */
  constructor(
    private readonly references: References,
    private readonly shift: number,
  ) {
    this.callKinds = Uint8Array.from(references.definitions.regions, callKindOf);
    this.usesMpi = this.callKinds.some(isMpiCall);
  }

  begin(location: number, sink: Sink): void {
    const { locations } = this.references.definitions;
    const { rank } = locations[location];
    this.program = locations[location - 1]?.rank === rank ? undefined : this.references.program(rank);
    const needsBoth = this.usesMpi && this.program !== undefined;
    this.lacks = { init: needsBoth, finalize: needsBoth };
    this.openCalls = [];
    this.isHandleOperation = undefined;
    this.rank = this.references.rank(rank);
    this.timestamp = -1;
    this.bareTime = Number.NaN;
    this.out.startFile(sink);
  }

  write(events: EventBatch): void {
    const { length, kind, time, ref } = events;
    const { out } = this;
    if (out.events === 0 && length > 0 && this.program !== undefined) {
      this.stamp(time[0]);
      out.record(EventRecord.ProgramBegin).uint32(this.program).uint32(0).endRecord();
    }
    for (let at = 0; at < length; at++) {
      if (kind[at] === EventKind.Other) {
        // Marked ones were put in by the stack walk, which will do so again for whoever reads this.
        if (events.mark[at] === 0) this.passTime(time[at]);
        continue;
      }
      if (kind[at] === EventKind.Enter && this.lacks.finalize) this.followCall(this.callKinds[ref[at]], time[at]);
      this.stamp(time[at]);
      if (kind[at] === EventKind.Enter) {
        out.byte(EventRecord.Enter).uint32(ref[at]);
        this.openCalls.push(this.callKinds[ref[at]]);
      } else if (kind[at] === EventKind.Leave) {
        out.byte(EventRecord.Leave).uint32(ref[at]);
        this.openCalls.pop();
      } else if (kind[at] <= EventKind.Irecv) this.message(events, at);
      else if (kind[at] <= EventKind.RequestCancelled) out.byte(REQUEST_RECORDS[kind[at]]).uint64(events.request[at]);
      else if (kind[at] <= EventKind.CollectiveShare) this.collective(events, at);
      else if (kind[at] <= EventKind.FileTransfer) this.local(events, at);
      else if (kind[at] === EventKind.Launch) this.launch(events, at);
      else this.oneSided(events, at);
    }
  }

  end(): void {
    const isBare = !Number.isNaN(this.bareTime);
    if (this.program !== undefined && this.out.events > 0) {
      const time = isBare ? this.bareTime : this.timestamp - this.shift;
      if (this.lacks.init) this.standIn("init", time);
      if (this.lacks.finalize) this.standIn("finalize", time);
      this.stamp(time);
      this.out.record(EventRecord.ProgramEnd).uint64(UNDEFINED).endRecord();
    } else if (isBare) this.markExtent(this.bareTime);
    this.counts.push(this.out.events);
    this.latest = Math.max(this.latest, this.timestamp);
    this.out.finishFile();
  }

  private followCall(kind: number, time: number): void {
    if (kind === CallKind.Init) this.lacks.init = false;
    else if (this.lacks.init && kind > CallKind.Init && isMpiCall(kind)) this.standIn("init", time);
    if (kind === CallKind.Finalize) this.lacks.finalize = false;
  }

  private standIn(call: "init" | "finalize", time: number): void {
    this.lacks[call] = false;
    this.references.usesStandIns = true;
    for (const record of [EventRecord.Enter, EventRecord.Leave]) {
      this.stamp(time);
      this.out.byte(record).uint32(this.callKinds.length + Number(call === "finalize"));
    }
  }

  /** Of the events that only tell the time, a location's first and last matter: they are its extent. */
  private passTime(time: number): void {
    if (this.out.events > 0) this.bareTime = time;
    else this.markExtent(time);
  }

  /** Only a main thread may begin and end the program, so the others get a record that means nothing to other tools. */
  private markExtent(time: number): void {
    this.references.usesParameters = true;
    this.stamp(time);
    this.out.record(EventRecord.ParameterInt).uint32(PARAMETERS.extent).uint64(0).endRecord();
  }

  /** Starts an event. */
  private stamp(time: number): void {
    const { out } = this;
    const timestamp = Math.max(0, Math.round(time + this.shift), this.timestamp);
    if (out.reserve(MAX_EVENT_BYTES) || timestamp > this.timestamp) out.byte(Marker.Timestamp).fixed64(timestamp);
    if (out.events === 0) this.earliest = Math.min(this.earliest, timestamp);
    this.timestamp = timestamp;
    this.bareTime = Number.NaN;
    out.events++;
  }

  private message({ kind, ref, peer, tag, bytes, request }: EventBatch, at: number): void {
    const { out, references } = this;
    const communicator = references.communicator(ref[at]);
    out.record(MESSAGE_RECORDS[kind[at]]);
    out.uint32(references.communicators[communicator].peer(references.rank(peer[at])));
    out.uint32(communicator).uint32(tag[at]).uint64(wholeBytes(bytes[at]));
    if (kind[at] >= EventKind.Isend) out.uint64(request[at]);
    out.endRecord();
  }

  private collective({ kind, ref, peer, tag, bytes, received, request }: EventBatch, at: number): void {
    const { out, references } = this;
    if (kind[at] === EventKind.CollectiveBegin) {
      this.isHandleOperation = HANDLE_CALLS.includes(this.openCalls[this.openCalls.length - 1]);
      if (this.isHandleOperation) out.record(EventRecord.NonBlockingCollectiveRequest).uint64(BLOCKING_REQUEST);
      else out.record(EventRecord.MpiCollectiveBegin);
    } else if (kind[at] === EventKind.CollectiveRequest) {
      out.record(EventRecord.NonBlockingCollectiveRequest).uint64(request[at]);
    } else if (kind[at] === EventKind.CollectiveShare) {
      references.usesParameters = true;
      out.record(EventRecord.ParameterInt).uint32(PARAMETERS.peer).uint64(references.rank(peer[at])).endRecord();
      out.events++;
      out.record(EventRecord.ParameterUnsignedInt).uint32(PARAMETERS.bytes).uint64(wholeBytes(bytes[at]));
    } else {
      const isEnd = kind[at] === EventKind.CollectiveEnd;
      const isBlocking = isEnd && !(this.isHandleOperation ?? tag[at] >= CollectiveOp.CreateHandle);
      if (isEnd) this.isHandleOperation = undefined;
      const communicator = references.communicator(ref[at]);
      out.record(isBlocking ? EventRecord.MpiCollectiveEnd : EventRecord.NonBlockingCollectiveComplete);
      out.byte(tag[at]).uint32(communicator);
      out.uint32(references.communicators[communicator].root(references.rank(peer[at]), this.rank));
      out.uint64(wholeBytes(bytes[at])).uint64(wholeBytes(received[at]));
      if (!isBlocking) out.uint64(isEnd ? BLOCKING_REQUEST : request[at]);
    }
    out.endRecord();
  }

  private local({ kind, ref, tag, bytes }: EventBatch, at: number): void {
    const { out, references } = this;
    switch (kind[at]) {
      case EventKind.Fork:
        out.record(EventRecord.ThreadFork).byte(Otf2Paradigm.OpenMP).uint32(tag[at]);
        break;
      case EventKind.Join:
        out.record(EventRecord.ThreadJoin).byte(Otf2Paradigm.OpenMP);
        break;
      case EventKind.TeamBegin:
      case EventKind.TeamEnd:
        out.record(kind[at] === EventKind.TeamBegin ? EventRecord.ThreadTeamBegin : EventRecord.ThreadTeamEnd);
        out.uint32(references.team(this.rank, ref[at], this.counts.length));
        break;
      case EventKind.Counter:
        out.record(EventRecord.Metric).uint32(ref[at]).byte(1).byte(ValueType.Double).double(bytes[at]);
        break;
      case EventKind.BufferFlush:
        out.record(EventRecord.BufferFlush).fixed64(this.timestamp + Math.round(bytes[at]));
        break;
      case EventKind.FileTransfer: {
        const size = wholeBytes(bytes[at]);
        references.usesFiles = true;
        out.record(EventRecord.IoOperationBegin).uint32(FILE_HANDLE).byte(tag[at]).uint32(0).uint64(size).uint64(0);
        out.endRecord();
        out.events++;
        out.record(EventRecord.IoOperationComplete).uint32(FILE_HANDLE).uint64(size).uint64(0);
        break;
      }
      default:
        out.record(EventRecord.MeasurementOnOff);
        out.byte(kind[at] === EventKind.MeasurementOn ? MEASUREMENT.on : MEASUREMENT.off);
    }
    out.endRecord();
  }

  private launch({ tag, request }: EventBatch, at: number): void {
    const { out } = this;
    this.references.usesParameters = true;
    if (tag[at] >= 0) {
      out.record(EventRecord.ParameterInt).uint32(PARAMETERS.launchCollective).uint64(tag[at]).endRecord();
      out.events++;
    }
    out.record(EventRecord.ParameterInt).uint32(PARAMETERS.launch).uint64(request[at]).endRecord();
  }

  private oneSided({ kind, ref, peer, tag, bytes }: EventBatch, at: number): void {
    const { out, references } = this;
    const communicator = references.communicator(ref[at]);
    const lockRecord = kind[at] === EventKind.Lock ? EventRecord.RmaRequestLock : EventRecord.RmaReleaseLock;
    const record = kind[at] === EventKind.RmaTransfer ? EventRecord.RmaPut + tag[at] : lockRecord;
    out.record(record).uint32(references.window(communicator));
    out.uint32(references.communicators[communicator].peer(references.rank(peer[at])));
    if (record === EventRecord.RmaAtomic) out.byte(ACCUMULATE).uint64(wholeBytes(bytes[at])).uint64(0);
    else if (kind[at] === EventKind.RmaTransfer) out.uint64(wholeBytes(bytes[at]));
    // The id of the transfer or lock, which nothing else refers to.
    out.uint64(0);
    if (kind[at] === EventKind.Lock) out.byte(tag[at] ? LOCK.exclusive : LOCK.shared);
    out.endRecord();
  }
}
