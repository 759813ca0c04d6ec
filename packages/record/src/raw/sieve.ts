// The reader's half of a run that was traced in windows; native/runtime/sieve.c is the recorder's.

import { type Clock, runTime } from "./extent.js";
import { MAX_COUNTERS, RecordKind } from "./format.js";
import type { RecordHandler } from "./records.js";

/** Stretches of the run's time, in order, as start, end, start, end and so on. */
export type Stretches = readonly number[];

export interface SievedThread {
  readonly clock: Clock;
  /** 1 for the site of an OpenMP barrier. */
  readonly isBarrier: Uint8Array;
}

/** Partners have the same number in their channel. That is named as the rank names it. */
export interface Counted {
  readonly channel: string;
  /** From 1, or 0 if the recorder lost count. */
  readonly number: number;
}

export interface SievedHandler {
  /** `time` is the run's, and a record's step is of no use. */
  take(kind: number, fields: Float64Array, time: number, counted?: Counted): boolean;
}

const WIDTH = 3 + MAX_COUNTERS;
const OPENERS: Readonly<Record<number, number>> = {
  [RecordKind.LEAVE]: RecordKind.CALL,
  [RecordKind.JOIN]: RecordKind.FORK,
  [RecordKind.REGION_LEAVE]: RecordKind.REGION_ENTER,
  [RecordKind.TEAM_END]: RecordKind.TEAM_BEGIN,
};
const OPENS = new Set(Object.values(OPENERS));

/** Passes on the records that touch a stretch. A call, region or team goes as a whole, so it is held until that is known. */
export class Sieve implements RecordHandler {
  private ownTime = 0;
  private time = Number.NEGATIVE_INFINITY;
  private stretch = 0;
  private isKept = true;
  private team = 0;
  private number = -1;
  private readonly counts = new Map<string, number>();
  // Each held record is its kind, its time and its fields.
  private held = new Float64Array(64 * WIDTH);
  private readonly counted: (Counted | undefined)[] = [];
  private length = 0;
  private notes = 0;
  private readonly open: { kind: number; site: number; length: number }[] = [];
  private readonly fields = new Float64Array(WIDTH - 2);

  constructor(
    private readonly stretches: Stretches,
    private readonly thread: SievedThread,
    private readonly next: SievedHandler,
  ) {}

  take(kind: number, fields: Float64Array): boolean {
    if (kind === RecordKind.NUMBER) {
      this.number = fields[0];
      return true;
    }
    const isTimed = kind <= RecordKind.TEAM_END;
    if (isTimed) this.advance(fields[0]);
    this.hold(kind, fields);
    if (!isTimed && kind !== RecordKind.LEAVE) return true;

    const { open } = this;
    if (this.isKept) return this.pass();
    const level = this.closedBy(kind, fields[1]);
    if (OPENS.has(kind)) open.push({ kind, site: fields[1], length: this.notes });
    else if (kind === RecordKind.SAMPLE || kind === RecordKind.TIME) this.length = this.notes;
    else if (level >= 0) this.length = open.splice(level)[0].length;
    else if (kind !== RecordKind.RETURN) return this.pass();
    this.notes = this.length;
    return true;
  }

  /** Passes on what is held, such as the call in which a job died. */
  pass(): boolean {
    const { held, fields } = this;
    let wantsMore = true;
    for (let row = 0; row < this.length && wantsMore; row++) {
      for (let field = 0; field < fields.length; field++) fields[field] = held[row * WIDTH + 2 + field];
      wantsMore = this.next.take(held[row * WIDTH], fields, held[row * WIDTH + 1], this.counted[row]);
    }
    this.length = this.notes = 0;
    if (this.open.length > 0) this.open.length = 0;
    return wantsMore;
  }

  private advance(step: number): void {
    const { stretches } = this;
    while (stretches[this.stretch + 1] < this.time) this.stretch += 2;
    this.ownTime += step;
    this.time = runTime(this.thread.clock, this.ownTime);
    this.isKept = this.time >= stretches[this.stretch];
  }

  private hold(kind: number, fields: Float64Array): void {
    if (this.held.length === this.length * WIDTH) {
      const grown = new Float64Array(2 * this.held.length);
      grown.set(this.held);
      this.held = grown;
    }
    const at = this.length * WIDTH;
    this.held[at] = kind;
    this.held[at + 1] = this.time;
    this.held.set(fields, at + 2);
    const channel = this.channelOf(kind, fields);
    const number = this.number >= 0 || !channel ? this.number : (this.counts.get(channel) ?? 0) + 1;
    if (channel && this.number < 0) this.counts.set(channel, number);
    this.counted[this.length++] = channel ? { channel, number } : undefined;
    this.number = -1;
  }

  private channelOf(kind: number, fields: Float64Array): string | undefined {
    switch (kind) {
      case RecordKind.SEND:
      case RecordKind.SEND_START:
        return `send ${fields[0]} ${fields[1]} ${fields[2]}`;
      case RecordKind.RECEIVE:
      case RecordKind.RECEIVE_COMPLETE:
        return `receive ${fields[0]} ${fields[1]} ${fields[2]}`;
      case RecordKind.COLLECTIVE_END:
      case RecordKind.COLLECTIVE_START:
        return `collective ${fields[Number(kind === RecordKind.COLLECTIVE_START)]} 0 0`;
      case RecordKind.TEAM_BEGIN:
        this.team = fields[1];
        return `team ${this.team}`;
      case RecordKind.REGION_ENTER:
        return this.thread.isBarrier[fields[1]] ? `barrier ${this.team}` : undefined;
      default:
        return undefined;
    }
  }

  /** The opening that a record ends, or -1. A team's end is also that of its region, and of a barrier in that. */
  private closedBy(kind: number, site: number): number {
    const { open } = this;
    let top = open.length - 1;
    while (kind === RecordKind.TEAM_END && open[top]?.kind === RecordKind.REGION_ENTER) top--;
    const isSame =
      top >= 0 && open[top].kind === OPENERS[kind] && (kind !== RecordKind.REGION_LEAVE || open[top].site === site);
    return isSame ? top : -1;
  }
}
