import { Spool, type SpoolTable } from "../interleaved/spool.js";
import { NO_NOTE } from "./notes.js";
import { ROW_FIELDS, type Spans } from "./spans.js";

/** More calls than this that overlap at once without nesting are cut to fit the last lane. */
const MAX_LANES = 64;

/** In the place of a region: the pair holds the note of the call that was just entered. */
export const NOTE = Number.POSITIVE_INFINITY;

interface OpenCall {
  readonly start: number;
  end: number;
  readonly region: number;
  readonly note: number;
  /** How many calls begin before it ends, where the file's order tells. */
  readonly closeOrder?: number;
}

/** Calls that nest, as pairs of a time and a region: as it is for an Enter, and its complement for a Leave. */
export class Lane {
  readonly events: Spool;
  /** The time that calls lost to make them nest, and the time in outermost calls. */
  trimmed = 0;
  busy = 0;
  private readonly stack: OpenCall[] = [];

  constructor(table: SpoolTable) {
    this.events = new Spool(table);
  }

  /** Adds a call if it nests, give or take `slack`. */
  tryAdd(call: OpenCall, index: number, slack: number): boolean {
    const { stack } = this;
    for (let top = stack.at(-1); top; top = stack.at(-1)) {
      const hasEnded =
        top.closeOrder === undefined ? top.end <= call.start : top.closeOrder <= index || top.end < call.start;
      if (!hasEnded && call.end <= top.end) break;
      const [early, late] = [top.end - call.start, call.end - top.end];
      if (!hasEnded && Math.min(early, late) > slack) return false;
      if (!hasEnded && (late < early || slack === Number.POSITIVE_INFINITY)) {
        // An unfinished call has no length to lose.
        if (Number.isFinite(late)) this.trimmed += late;
        call.end = top.end;
        break;
      }
      if (!hasEnded && Number.isFinite(early)) this.trimmed += early;
      top.end = Math.min(top.end, call.start);
      this.leave();
    }
    this.emit(call.start, call.region);
    if (call.note !== NO_NOTE) this.emit(call.note, NOTE);
    // Copies of one event would otherwise nest without end.
    if (this.isRepeat(call)) this.emit(call.start, ~call.region);
    else stack.push(call);
    return true;
  }

  finish(): void {
    while (Number.isFinite(this.stack.at(-1)?.end)) this.leave();
  }

  private isRepeat({ start, end, region, closeOrder }: OpenCall): boolean {
    const { stack } = this;
    const farthest = closeOrder === undefined ? Math.max(0, stack.length - MAX_LANES) : stack.length;
    for (let at = stack.length - 1; at >= farthest && stack[at].start === start && stack[at].end === end; at--) {
      if (stack[at].region === region) return true;
    }
    return false;
  }

  private leave(): void {
    const { start, end, region } = this.stack.pop() as OpenCall;
    if (this.stack.length === 0 && Number.isFinite(end)) this.busy += end - start;
    this.emit(end, ~region);
  }

  private emit(time: number, code: number): void {
    this.events.push(time);
    this.events.push(code);
  }
}

/** Nests a track's next calls. One that overlaps another by more than `slack` goes to a further lane; returns how many did. */
export function addToLanes(
  lanes: Lane[],
  { order, rows, closeOrder }: Spans,
  slack: number,
  table: SpoolTable,
): number {
  let overlaps = 0;
  for (let index = 0; index < order.length; index++) {
    const at = order[index] * ROW_FIELDS;
    const call = {
      start: rows[at],
      end: rows[at] + rows[at + 1],
      region: rows[at + 2],
      note: rows[at + 3],
      closeOrder: closeOrder?.[order[index]],
    };
    let lane = 0;
    while (!lanes[lane].tryAdd(call, index, lane === MAX_LANES - 1 ? Number.POSITIVE_INFINITY : slack)) {
      if (++lane === lanes.length) lanes.push(new Lane(table));
    }
    if (lane > 0) overlaps++;
  }
  return overlaps;
}
