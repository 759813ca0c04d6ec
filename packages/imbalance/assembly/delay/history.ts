// What each location did between the calls at which intervals begin or end: its exclusive time by call path, less waits.
import { integerOf } from "../../../engine/assembly/tables/arrays";
import { List } from "../../../engine/assembly/values";
import { PathTicks, Tally } from "./tally";

/** The `heldIn` of a location's start. */
export const START: i32 = -2;

/** The entry into a call, or a location's start. */
@unmanaged
export class Point {
  /** Its place in the entries, and the last checkpoint. */
  entry: i32;
  checkpoint: i32;
  enter: f64;
  leave: f64;
  /** The ticks of the waits before the call, of its own, and of the second of those. It has no more than two. */
  waited: f64;
  ownWaited: f64;
  secondWaited: f64;
  /** When the last wait before the call ended, and its caller if it was for a message and not long ago, or else -1. */
  released: f64;
  /** The ticks between calls since that one. */
  computed: f64;
  heldIn: i32;
  callPath: i32;
  /** The rows of its own waits. */
  wait: i32;
  endWait: i32;

  @inline get isStart(): bool {
    return this.heldIn === START;
  }
}

/** A location's totals up to some entry. */
@unmanaged
class Checkpoint {
  entry: i32;
  firstTotal: i32;
  endTotal: i32;
}

@unmanaged
export class History {
  readonly points: List<Point> = new List<Point>();
  /** For each point: what was spent since the one before. */
  private readonly entries: List<PathTicks> = new List<PathTicks>();
  /** They are as far apart as they are long, so an interval never costs more than a few times its call paths. */
  private readonly checkpoints: List<Checkpoint> = new List<Checkpoint>();
  private readonly totals: List<PathTicks> = new List<PathTicks>();
  /** Of the present location. */
  private readonly sinceStart: Tally = new Tally(integerOf("callPaths"));
  private hasCheckpoints: bool = false;

  constructor(waits: i32) {
    // Growing copies, and memory that stays unused costs nothing.
    this.points.reserve(3 * waits);
    this.entries.reserve(12 * waits);
  }

  beginLocation(hasCheckpoints: bool): void {
    this.hasCheckpoints = hasCheckpoints;
    this.sinceStart.clear();
    this.addCheckpoint();
  }

  /** Adds a point, with what was `spent` since the last. Its fields about the call are left to the caller. */
  @inline addPoint(spent: Tally): Point {
    const first = this.entries.length;
    spent.appendTo(this.entries);
    if (this.hasCheckpoints) this.keepTotals(first);
    const point = this.points.push();
    point.entry = this.entries.length;
    point.checkpoint = this.checkpoints.length - 1;
    return point;
  }

  /** Reads a little of a point, and of the entries around it. */
  @inline touch(number: i32): i32 {
    const point = this.points[number];
    return point.endWait + this.entries[point.entry].callPath + this.entries[max(0, point.entry - 4)].callPath;
  }

  /** Adds what was spent from one point to another. With `isTaken` it takes that from the call paths that are listed. */
  @inline addInterval(tally: Tally, from: Point, to: Point, isTaken: bool): void {
    if (from.checkpoint === to.checkpoint) this.add(tally, this.entries, from.entry, to.entry, 1, isTaken);
    else this.addByCheckpoints(tally, from, to, isTaken);
  }

  private addByCheckpoints(tally: Tally, from: Point, to: Point, isTaken: bool): void {
    const first = this.checkpoints[from.checkpoint];
    const last = this.checkpoints[to.checkpoint];
    if (last.entry - first.entry <= 2 * (from.entry - first.entry + last.endTotal - last.firstTotal)) {
      this.add(tally, this.entries, from.entry, to.entry, 1, isTaken);
      return;
    }
    this.add(tally, this.totals, last.firstTotal, last.endTotal, 1, isTaken);
    this.add(tally, this.entries, last.entry, to.entry, 1, isTaken);
    this.add(tally, this.totals, first.firstTotal, first.endTotal, -1, isTaken);
    this.add(tally, this.entries, first.entry, from.entry, -1, isTaken);
  }

  @inline private add(tally: Tally, list: List<PathTicks>, first: i32, end: i32, sign: f64, isTaken: bool): void {
    const all = list.all;
    if (isTaken) for (let at = first; at < end; at++) tally.change(all[at].callPath, -sign * all[at].ticks);
    else for (let at = first; at < end; at++) tally.add(all[at].callPath, sign * all[at].ticks);
  }

  private keepTotals(firstEntry: i32): void {
    const entries = this.entries;
    this.add(this.sinceStart, entries, firstEntry, entries.length, 1, false);
    if (entries.length - this.checkpoints[this.checkpoints.length - 1].entry > 2 * this.sinceStart.length)
      this.addCheckpoint();
  }

  private addCheckpoint(): void {
    const checkpoint = this.checkpoints.push();
    checkpoint.entry = this.entries.length;
    checkpoint.firstTotal = this.totals.length;
    this.sinceStart.appendTo(this.totals);
    checkpoint.endTotal = this.totals.length;
  }
}
