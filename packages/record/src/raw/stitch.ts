import { firstWhere } from "@rankscope/core/internal";
import { RecordKind } from "./format.js";
import type { Counted, SievedHandler, Stretches } from "./sieve.js";

/** How the windows of a long run are put end to end. */
export interface Stitching {
  /** The first stretch is the start up to the end of MPI_Init, and the last begins with MPI_Finalize. */
  readonly stretches: Stretches;
  /** The share of the time between those two that the windows cover. Both are shortened to the same share. */
  readonly share: number;
}

/** By channel: the numbers that have all their partners, as first, last, first, last and so on. */
export type Paired = ReadonlyMap<string, readonly number[]>;

/** Maps times of the run, which must not fall, to those of the stitched trace. */
export function stitchedClock({ stretches, share }: Stitching): (time: number) => number {
  let [at, before] = [0, 0];
  const rate = (): number => (at === 0 || at === stretches.length - 2 ? share : 1);
  return (time) => {
    for (; time > stretches[at + 1]; at += 2) before += rate() * (stretches[at + 1] - stretches[at]);
    return Math.round(before + rate() * Math.max(0, time - stretches[at]));
  };
}

function includes(ranges: readonly number[] = [], number: number): boolean {
  return ranges[2 * firstWhere(0, ranges.length / 2, (range) => ranges[2 * range + 1] >= number)] <= number;
}

/** Leaves out what has a partner in a hole, and takes the holes out of the time. */
export class Stitcher implements SievedHandler {
  private readonly clock: (time: number) => number;
  /** Requests whose start was passed on. */
  private readonly started = new Set<number>();
  /** Receives that are open, and the stretch in which they were posted. */
  private readonly posted = new Set<number>();
  private seam = 0;
  private readonly stretches: Stretches;
  /** A fork is held until its team is known to stay. */
  private fork?: Float64Array;
  private isTeamDropped = false;
  private droppedRegion = 0;
  private previous = 0;

  constructor(
    stitching: Stitching,
    private readonly paired: Paired,
    private readonly next: (kind: number, fields: Float64Array, time: number) => boolean,
  ) {
    this.clock = stitchedClock(stitching);
    this.stretches = stitching.stretches;
  }

  take(given: number, fields: Float64Array, runTime: number, counted?: Counted): boolean {
    const isPaired = !counted || includes(this.paired.get(counted.channel), counted.number);
    const time = this.clock(runTime);
    const kind =
      given <= RecordKind.TEAM_END
        ? this.ofTeams(given, fields, isPaired, time)
        : this.ofRequests(given, fields, isPaired);
    this.previous = given;
    const isNewWindow = runTime > this.stretches[this.seam + 1];
    if (isNewWindow && (given === RecordKind.LEAVE || kind === RecordKind.RECEIVE_POST)) this.crossSeam(runTime, time);
    if (kind === RecordKind.RECEIVE_POST) this.posted.add(fields[0]);
    else if (given === RecordKind.RECEIVE_COMPLETE) this.posted.delete(fields[4]);
    else if (given === RecordKind.CANCELLED) this.posted.delete(fields[0]);
    return kind === 0 || this.next(kind, fields, time);
  }

  /** A receive that is still open may have ended in the hole. If it has not, its end stands for all of it. */
  private crossSeam(runTime: number, time: number): void {
    while (runTime > this.stretches[this.seam + 1]) this.seam += 2;
    for (const request of this.posted) {
      this.started.delete(request);
      this.next(RecordKind.CANCELLED, Float64Array.of(request), time);
    }
    this.posted.clear();
  }

  /** The kind to pass on, or 0. */
  private ofRequests(kind: number, fields: Float64Array, isPaired: boolean): number {
    const { started } = this;
    switch (kind) {
      case RecordKind.SEND_START:
      case RecordKind.RECEIVE_POST:
      case RecordKind.COLLECTIVE_START:
        if (isPaired) started.add(fields[kind === RecordKind.SEND_START ? 4 : 0]);
        return isPaired ? kind : 0;
      case RecordKind.SEND_COMPLETE:
      case RecordKind.CANCELLED:
      case RecordKind.COLLECTIVE_COMPLETE:
        return started.delete(fields[kind === RecordKind.COLLECTIVE_COMPLETE ? 5 : 0]) ? kind : 0;
      case RecordKind.RECEIVE_COMPLETE: {
        const wasPosted = started.delete(fields[4]);
        if (isPaired) return wasPosted ? kind : RecordKind.RECEIVE;
        fields[0] = fields[4];
        return wasPosted ? RecordKind.CANCELLED : 0;
      }
      default:
        return isPaired ? kind : 0;
    }
  }

  private ofTeams(kind: number, fields: Float64Array, isPaired: boolean, time: number): number {
    switch (kind) {
      case RecordKind.FORK:
        this.fork = fields.slice();
        this.isTeamDropped = true;
        return 0;
      case RecordKind.TEAM_BEGIN:
        this.isTeamDropped = !isPaired;
        if (isPaired && this.fork) this.next(RecordKind.FORK, this.fork, time);
        this.fork = undefined;
        return isPaired ? kind : 0;
      case RecordKind.REGION_ENTER:
        if (isPaired && !(this.isTeamDropped && this.previous === RecordKind.TEAM_BEGIN)) return kind;
        this.droppedRegion = fields[1];
        return 0;
      case RecordKind.REGION_LEAVE:
        if (fields[1] !== this.droppedRegion) return kind;
        this.droppedRegion = 0;
        return 0;
      case RecordKind.TEAM_END:
      case RecordKind.JOIN:
        this.droppedRegion = 0;
        return this.isTeamDropped ? 0 : kind;
      default:
        return kind;
    }
  }
}
