import type { Region } from "@rankscope/core";
import { State, Type } from "./extrae.js";
import { Code, type Thread } from "./records.js";
import type { Vocabulary } from "./vocabulary.js";

/** Hears what happens on a thread, in time order. At each time, counters come before regions. */
export interface WalkListener {
  time?(time: number): void;
  counter?(time: number, counter: number, growth: number): void;
  enter(time: number, region: number): void;
  leave(time: number, region: number): void;
  /** `type` is one of `Type`, or `Code.RootPlace`. */
  attribute?(time: number, type: number, value: number): void;
  measurement?(time: number, isOn: boolean): void;
}

/** Makes one stack of a thread's event types and states, each of which changes on its own. */
class Walk {
  /** The open regions, and the code that opened each. */
  private readonly regions: number[] = [];
  private readonly codes: number[] = [];
  /** By code: how many of those it opened. */
  private readonly openCounts: Int32Array;
  /** The region of the present state, while no event says better what the thread does. It is always innermost. */
  private stateRegion = -1;
  private mpiDepth = 0;
  private runtimeDepth = 0;
  /** Pairs of code and value: at the present time, and those put off until an MPI call ends. */
  private readonly changes: number[] = [];
  private deferred: number[] = [];
  private time = -1;
  private state: number = State.Running;
  private stateEnd = 0;
  private isNewState = false;
  private isTracing = true;
  private isMeasuring = true;
  private readonly definitions: readonly Region[];

  constructor(
    private readonly vocabulary: Vocabulary,
    private readonly listener: WalkListener,
  ) {
    this.definitions = vocabulary.table.regions;
    this.openCounts = new Int32Array(vocabulary.meanings.length);
  }

  read(pairs: Float64Array): void {
    const { meanings } = this.vocabulary;
    for (let at = 0; at < pairs.length; at += 2) {
      const code = pairs[at];
      const value = pairs[at + 1];
      if (code === Code.Time) this.moveTo(value);
      else if (code === Code.State) {
        this.state = value;
        this.isNewState = true;
      } else if (code === Code.StateEnd) this.stateEnd = value;
      else if (code >= 0 && meanings[code].counter >= 0) {
        this.listener.counter?.(this.time, meanings[code].counter, value);
      } else this.changes.push(code, value);
    }
  }

  finish(end: number): void {
    if (this.time < 0) return;
    this.moveTo(Math.max(this.time, this.stateEnd, end));
    this.leaveState();
    // A value that no other follows holds to the end. Only a nested one is unfinished.
    while (this.codes.length > 0 && !this.vocabulary.meanings[this.codes[this.codes.length - 1]].nests) this.pop();
  }

  private moveTo(time: number): void {
    if (this.time >= 0) this.applyChanges();
    if (this.state !== State.Running && this.stateEnd <= time) {
      this.time = Math.max(this.time, this.stateEnd);
      this.state = State.Running;
      // At the end itself, counters must come first.
      if (this.stateEnd < time) this.settleState();
    }
    this.time = time;
    this.listener.time?.(time);
  }

  private applyChanges(): void {
    const { changes } = this;
    if (this.isNewState) this.leaveState();
    this.isNewState = false;
    for (let at = 0; at < changes.length; at += 2) {
      const code = changes[at];
      const meaning = code < 0 ? undefined : this.vocabulary.meanings[code];
      if (meaning?.regions) this.change(code, changes[at + 1]);
      else if (meaning?.type === Type.Tracing) this.isTracing = changes[at + 1] !== 0;
      else this.listener.attribute?.(this.time, meaning?.type ?? code, changes[at + 1]);
    }
    changes.length = 0;
    this.settleState();
  }

  private settleState(): void {
    const isMeasuring = this.isTracing && this.state !== State.TracingDisabled;
    if (isMeasuring !== this.isMeasuring) this.listener.measurement?.(this.time, isMeasuring);
    this.isMeasuring = isMeasuring;
    const region = this.runtimeDepth > 0 ? -1 : (this.vocabulary.stateRegions.get(this.state) ?? -1);
    if (region === this.stateRegion) return;
    this.leaveState();
    if (region < 0 || this.stateEnd <= this.time) return;
    this.stateRegion = region;
    this.listener.enter(this.time, region);
  }

  private leaveState(): void {
    if (this.stateRegion >= 0) this.listener.leave(this.time, this.stateRegion);
    this.stateRegion = -1;
  }

  private change(code: number, value: number): void {
    const { regions, nests } = this.vocabulary.meanings[code];
    const region = regions?.get(value) ?? -1;
    const place = this.openCounts[code] > 0 ? this.codes.lastIndexOf(code) : -1;
    const subject = region >= 0 ? region : this.regions[place];
    // Anything else would cut an MPI call in two.
    if (this.mpiDepth > 0 && this.definitions[subject]?.paradigm !== "mpi") {
      this.deferred.push(code, value);
      return;
    }
    this.leaveState();
    // No MPI function calls itself: old tracers mark the end of some by their value, not by 0.
    const leaves = region < 0 || (nests && this.mpiDepth > 0 && region === this.regions[place]);
    if (place >= 0 && (leaves || !nests)) this.close(place);
    if (!leaves) this.push(code, region);
    if (this.mpiDepth > 0 || this.deferred.length === 0) return;
    const { deferred } = this;
    this.deferred = [];
    for (let at = 0; at < deferred.length; at += 2) this.change(deferred[at], deferred[at + 1]);
  }

  /** Regions of other types that were entered later go on: they are left and entered again. */
  private close(place: number): void {
    if (place === this.codes.length - 1) {
      this.pop();
      return;
    }
    const [codes, regions] = [this.codes.slice(place + 1), this.regions.slice(place + 1)];
    while (this.codes.length > place) this.pop();
    for (const [at, code] of codes.entries()) this.push(code, regions[at]);
  }

  private push(code: number, region: number): void {
    this.codes.push(code);
    this.regions.push(region);
    this.count(code, region, 1);
    this.listener.enter(this.time, region);
  }

  private pop(): void {
    const region = this.regions.pop() as number;
    this.count(this.codes.pop() as number, region, -1);
    this.listener.leave(this.time, region);
  }

  private count(code: number, region: number, step: number): void {
    const { paradigm, role } = this.definitions[region];
    this.openCounts[code] += step;
    if (paradigm === "mpi") this.mpiDepth += step;
    if (paradigm !== "user" && role !== "parallel") this.runtimeDepth += step;
  }
}

/** Walks a thread from its first record to its last, or to `end` if that is later. */
export function walkThread(thread: Thread, vocabulary: Vocabulary, end: number, listener: WalkListener): void {
  Array.from(walkInPieces(thread, vocabulary, end, listener));
}

/** As `walkThread`, but the caller gets a turn after each piece. */
export function* walkInPieces(
  thread: Thread,
  vocabulary: Vocabulary,
  end: number,
  listener: WalkListener,
): Generator<void> {
  const walk = new Walk(vocabulary, listener);
  for (const pairs of thread.events.pieces()) {
    walk.read(pairs);
    yield;
  }
  walk.finish(end);
}
