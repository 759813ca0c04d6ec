import { EventKind, portable } from "@rankscope/core";
import { type Decoder, pause } from "@rankscope/core/internal";
import { Emitter } from "../interleaved/emitter.js";
import { type Call, callsOf } from "./calls.js";
import type { CollectiveEvent, Collectives } from "./collectives.js";
import { type MessageEvent, messageEvents } from "./messages.js";
import type { Thread } from "./records.js";
import type { Vocabulary } from "./vocabulary.js";
import { type WalkListener, walkInPieces } from "./walk.js";

/** What the threads of a trace share. It stays on the thread that read the file. */
export interface ParaverTrace {
  readonly vocabulary: Vocabulary;
  readonly collectives: Collectives;
  /** By region. */
  readonly callKinds: Uint8Array;
  /** Whether every thread starts at time 0, and the time up to which every thread lasts. */
  readonly startsAtZero: boolean;
  readonly end: number;
}

const WORLD = 0;

/** Adds messages and collectives to the calls of one thread. */
class ThreadDecoder implements WalkListener {
  private readonly calls: Call[];
  private readonly messages: MessageEvent[];
  private readonly totals: Float64Array;
  private call = 0;
  private message = 0;
  private mpiDepth = 0;
  private depth = 0;
  private stretch = -1;
  private collective?: CollectiveEvent;
  private start = 0;
  private now = -1;

  constructor(
    private readonly trace: ParaverTrace,
    thread: Thread,
    private readonly describe: (call: Call) => CollectiveEvent | undefined,
    private readonly out: Emitter,
  ) {
    const { vocabulary, callKinds, end } = trace;
    this.calls = callsOf(thread, vocabulary, end);
    const nameOf = (region: number): string => vocabulary.table.regions[region].name;
    this.messages = messageEvents(thread, this.calls, nameOf, (region) => callKinds[region]);
    this.totals = new Float64Array(vocabulary.counters.length);
  }

  time(time: number): void {
    if (this.now < 0) {
      this.start = time;
      if (this.trace.startsAtZero) this.out.add(EventKind.Other, 0);
      this.emitLooseMessages(time);
      this.out.add(EventKind.Other, time);
      this.openStretch(time);
    }
    this.now = time;
    this.emitLooseMessages(time);
  }

  counter(time: number, counter: number, growth: number): void {
    if (!this.trace.vocabulary.counters[counter].accumulated) this.totals[counter] = growth;
    // A thread's first reading covers time before the trace, which is long if the trace was cut from another.
    else if (time > this.start) this.totals[counter] += Math.max(0, growth);
    this.out.add(EventKind.Counter, time, counter, -1, 0, this.totals[counter]);
  }

  enter(time: number, region: number): void {
    const isCall = this.isMpi(region) && this.mpiDepth++ === 0;
    if (isCall) this.emitLooseMessages(Number.POSITIVE_INFINITY, true);
    this.depth++;
    this.out.add(EventKind.Enter, time, region);
    if (!isCall) return;
    this.collective = this.describe(this.calls[this.call]);
    if (this.collective) this.out.add(EventKind.CollectiveBegin, time);
    this.emitMessages(2 * this.call, time);
  }

  leave(time: number, region: number): void {
    const isCall = this.isMpi(region) && --this.mpiDepth === 0;
    if (isCall) this.endCall(time, region);
    this.depth--;
    this.out.add(EventKind.Leave, time, region);
    // A stretch can change only where nothing else is open.
    if (!isCall || this.depth > 0) return;
    if (this.stretch >= 0) this.out.add(EventKind.Leave, time, this.stretch);
    this.openStretch(time);
  }

  measurement(time: number, isOn: boolean): void {
    this.out.add(isOn ? EventKind.MeasurementOn : EventKind.MeasurementOff, time);
  }

  finish(): void {
    if (this.stretch >= 0 && this.depth === 0) this.out.add(EventKind.Leave, this.now, this.stretch);
    if (this.now >= 0) this.out.add(EventKind.Other, this.now);
    this.emitLooseMessages(Number.POSITIVE_INFINITY);
  }

  private isMpi(region: number): boolean {
    return this.trace.callKinds[region] !== 0 && this.trace.vocabulary.table.regions[region].paradigm === "mpi";
  }

  private openStretch(time: number): void {
    const { vocabulary } = this.trace;
    const next = vocabulary.namesStretches ? this.calls[this.call] : undefined;
    this.stretch = next ? vocabulary.stretch(next.caller, next.callersCaller, next.callerLine) : -1;
    if (this.stretch >= 0) this.out.add(EventKind.Enter, time, this.stretch);
  }

  private endCall(time: number, region: number): void {
    const { fileBytes } = this.calls[this.call];
    this.emitMessages(2 * this.call++ + 1, time);
    if (this.collective) {
      const { communicator, root, operation, sent, received } = this.collective;
      this.out.add(EventKind.CollectiveEnd, time, communicator, root, operation, sent, 0, received);
    }
    if (fileBytes === 0) return;
    const writes = /write/i.test(this.trace.vocabulary.table.regions[region].name);
    this.out.add(EventKind.FileTransfer, time, 0, -1, Number(writes), fileBytes);
  }

  private emitMessages(slot: number, time: number): void {
    while (this.messages[this.message]?.slot <= slot) this.emit(this.messages[this.message++], time);
  }

  /** Messages outside any MPI call keep their own times. */
  private emitLooseMessages(until: number, isEntering = false): void {
    if (this.mpiDepth > 0 && !isEntering) return;
    for (let next = this.messages[this.message]; next?.slot < 2 * this.call && next.time <= until; ) {
      this.emit(next, next.time);
      next = this.messages[++this.message];
    }
  }

  private emit({ kind, peer, tag, bytes, request }: MessageEvent, time: number): void {
    this.out.add(kind, time, WORLD, peer, tag, bytes, request);
  }
}

const decodeParaver: Decoder<ParaverTrace, Thread> = (trace) => {
  // A rank's threads are decoded one after the other, its first one first, and count its collectives together.
  let counts = new Map<number, number>();
  let last: Thread | undefined;
  return async (thread, batch, emit) => {
    if (!last || thread.rank !== last.rank || thread.place <= last.place) counts = new Map();
    last = thread;
    const decoder = new ThreadDecoder(
      trace,
      thread,
      trace.collectives.describer(thread.rank, counts),
      new Emitter(batch, emit),
    );
    for (const _ of walkInPieces(thread, trace.vocabulary, trace.end, decoder)) await pause();
    decoder.finish();
    emit();
    return { records: thread.records };
  };
};

export const paraverDecoder = portable(import.meta.url, "formats/paraver", decodeParaver);
