// Follows a location from call to call, and writes its history.
import { arrayOf, integerOf } from "../../../engine/assembly/tables/arrays";
import { Calls } from "../../../engine/assembly/tables/calls";
import { nextBlock, Reader, search } from "../../../engine/assembly/tables/reader";
import { Values } from "../../../engine/assembly/values";
import { Trait } from "../../src/pattern-traits";
import { ByCall } from "./by-call";
import { History, Point, START } from "./history";
import { Part, Slab } from "./slab";
import { Tally } from "./tally";

/** Only a location with a longer interval gets checkpoints. */
const LONG_CALLS: i32 = 32;
const MAX_CALLS_IN_LINK: i32 = 64;

@unmanaged
class Segments extends Reader {
  readonly call: Values<i32> = this.column<i32>("call");
  readonly callPath: Values<i32> = this.column<i32>("callPath");
  readonly ticks: Values<f64> = this.column<f64>("ticks");
  /** Where the walk is. */
  row: i32 = 0;
  private endRow: i32 = 0;
  /** What `call` counts from. */
  private base: i32 = 0;

  @inline keyAt(at: i32): f64 {
    return this.call[at];
  }

  begin(location: i32, base: i32, call: i32, share: f64): void {
    this.base = base;
    this.row = search(this, location, call - base, share);
    this.endRow = this.end(location);
  }

  /** Moves to a row, and returns its call. */
  @inline moveTo(row: i32): i32 {
    this.row = row;
    return row < this.endRow ? this.base + this.call[this.seek(row)] : i32.MAX_VALUE;
  }
}

@unmanaged
export class Walk {
  private readonly calls: Calls = new Calls("calls");
  private readonly segments: Segments = new Segments("segments");
  private readonly starts: Values<f64> = arrayOf<f64>("locationStart");

  // Of the location that is being walked.
  private readonly sincePoint: Tally = new Tally(integerOf("callPaths"));
  private part: Part = changetype<Part>(0);
  private wait: i32 = 0;
  private endWait: i32 = 0;
  private leave: f64 = 0;
  private waited: f64 = 0;
  private released: f64 = 0;
  private computed: f64 = 0;
  private heldIn: i32 = -1;
  private heldCall: i32 = 0;

  constructor(
    private readonly slab: Slab,
    private readonly history: History,
    private readonly byCall: ByCall,
  ) {}

  /** Walks a location, and gives its ends their points. */
  record(location: i32): void {
    const ends = this.slab.ends;
    const part = this.slab.parts[location];
    if (part.firstEnd === part.endEnd) return;
    const firstCall = this.calls.first(location);
    let from = part.firstCall;
    let longest = 0;
    for (let at = part.firstEnd; at < part.endEnd; at++) {
      const mark = max(ends[at].mark, firstCall);
      from = min(from, mark);
      longest = max(longest, ends[at].call - mark);
    }
    // By call: first whether it needs a point, and then that point.
    const points = this.byCall.between(from, part.lastCall);
    points.from(from).fill(0, part.lastCall + 1 - from);
    for (let at = part.firstEnd; at < part.endEnd; at++) points[ends[at].call] = points[max(ends[at].mark, from)] = 1;

    const start = this.begin(location, from, longest > LONG_CALLS);
    for (let call = from; call <= part.lastCall; call = nextBlock(call))
      this.walk(call, min(part.lastCall + 1, nextBlock(call)), points);
    for (let at = part.firstEnd; at < part.endEnd; at++) {
      const end = ends[at];
      end.call = points[end.call];
      end.mark = end.mark < 0 ? start : points[end.mark];
    }
  }

  /** Returns the point of the location's start, which means something only if the walk begins there. */
  private begin(location: i32, from: i32, hasCheckpoints: bool): i32 {
    const share = this.calls.shareOf(location, from);
    this.segments.begin(location, this.calls.first(location), from, share);
    this.part = this.slab.parts[location];
    this.wait = this.part.firstRow;
    this.endWait = this.slab.reader.end(location);
    for (const first = this.slab.reader.first(location); this.wait > first && this.callOf(this.wait - 1) >= from; )
      this.wait--;
    while (this.callOf(this.wait) < from) this.wait++;
    this.leave = this.starts[location];
    this.waited = 0;
    this.heldIn = -1;
    this.sincePoint.clear();
    this.history.beginLocation(hasCheckpoints);
    const point = this.addPoint(from, this.leave, this.leave, 0);
    point.endWait = this.wait;
    point.heldIn = START;
    return this.history.points.length - 1;
  }

  @inline private callOf(wait: i32): i32 {
    const waits = this.slab.reader;
    return wait < this.endWait ? waits.call[waits.placeOf(this.part, wait)] : i32.MAX_VALUE;
  }

  /** Takes some calls of one block. */
  private walk(from: i32, to: i32, points: Values<i32>): void {
    const calls = this.calls;
    const segments = this.segments;
    const tally = this.sincePoint;
    let nextSegment = segments.moveTo(segments.row);
    let nextWait = this.callOf(this.wait);
    let leave = this.leave;
    let computed = this.computed;
    for (let call = from, at = calls.seek(from); call < to; call++, at++) {
      const enter = calls.enter[at];
      const callPath = calls.callPath[at];
      let gap = enter - leave;
      computed += gap;
      for (; nextSegment <= call; nextSegment = segments.moveTo(segments.row + 1)) {
        const segment = segments.seek(segments.row);
        tally.add(segments.callPath[segment], segments.ticks[segment]);
        gap -= segments.ticks[segment];
      }
      tally.add(this.slab.callers[callPath], gap);
      leave = calls.leave[at];
      let ticks = leave - enter;
      if (points[call] !== 0 || nextWait === call) {
        this.computed = computed;
        ticks -= this.stop(call, enter, leave, callPath, points);
        nextWait = this.callOf(this.wait);
        computed = this.computed;
      }
      tally.add(callPath, ticks);
    }
    this.leave = leave;
    this.computed = computed;
  }

  /** For a call that has a point, or waits. Returns the ticks that it waited. */
  private stop(call: i32, enter: f64, leave: f64, callPath: i32, points: Values<i32>): f64 {
    const waits = this.slab.reader;
    const hasPoint = points[call] !== 0;
    if (hasPoint) this.addPoint(call, enter, leave, callPath);
    let waited: f64 = 0;
    let second: f64 = 0;
    for (; this.callOf(this.wait) === call; this.wait++) {
      const at = waits.placeOf(this.part, this.wait);
      second = waits.ticks[at];
      waited += second;
      this.released = waits.start[at] + second;
      this.heldIn = this.slab.traits[waits.pattern[at]] & Trait.Message ? this.slab.callers[callPath] : -1;
      this.heldCall = call;
      this.computed = 0;
    }
    this.waited += waited;
    if (!hasPoint) return waited;
    const point = this.history.points[this.history.points.length - 1];
    point.ownWaited = waited;
    point.secondWaited = second;
    point.endWait = this.wait;
    points[call] = this.history.points.length - 1;
    return waited;
  }

  @inline private addPoint(call: i32, enter: f64, leave: f64, callPath: i32): Point {
    const point = this.history.addPoint(this.sincePoint);
    this.sincePoint.clear();
    point.enter = enter;
    point.leave = leave;
    point.waited = this.waited;
    point.ownWaited = 0;
    point.released = this.released;
    point.computed = this.computed;
    point.heldIn = call - this.heldCall <= MAX_CALLS_IN_LINK ? this.heldIn : -1;
    point.callPath = callPath;
    point.wait = this.wait;
    return point;
  }
}
