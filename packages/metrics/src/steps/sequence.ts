import { CallKind, type Communication, type Run } from "@rankscope/core";
import { callKindOf, ROW_MASK } from "@rankscope/core/internal";

/** Calls or regions of all locations, in time order. */
export type Rows = Pick<Communication["calls"], "first" | "end" | "enter" | "leave" | "callPath">;

/** Calls whose number depends on timing, or that no iteration has. */
const IGNORED: readonly number[] = [CallKind.Local, CallKind.Test, CallKind.Init, CallKind.Finalize];
/** The seconds of work that a call itself stands for, so that a loop that only communicates has some. */
const CALL_SECONDS = 5e-7;

/** What one location did between MPI_Init and MPI_Finalize: its calls in order, and the computation between them. */
export class Sequence {
  readonly length: number;
  readonly callPath: Int32Array;
  readonly row: Int32Array;
  /** The ticks of computation before each call, from the start. Entry `length` goes to the end. */
  readonly work: Float64Array;
  /** The `CallKind` of each call path. */
  readonly kinds: Uint8Array;
  /** The work that each call adds. */
  readonly callTicks: number;

  constructor(
    run: Run,
    readonly rows: Rows,
    readonly location: number,
    { init, finalize, calls, rankOf, locationStart }: Communication,
  ) {
    const regionKinds = run.definitions.regions.map(callKindOf);
    const { region, length: nodes } = run.callTree;
    this.kinds = Uint8Array.from(region.subarray(0, nodes), (id) => regionKinds[id] ?? CallKind.None);
    const size = rows.end[location] - rows.first[location];
    this.callPath = new Int32Array(size);
    this.row = new Int32Array(size);
    this.work = new Float64Array(size + 1);
    const [first, last] = [init[rankOf[location]], finalize[rankOf[location]]];
    const start = first < 0 ? locationStart[location] : calls.leave.get(first);
    // A location's last row of calls is its end. One without events has no rows.
    const isEmpty = calls.end[location] === calls.first[location];
    const end = isEmpty ? start : calls.enter.get(last < 0 ? calls.end[location] - 1 : last);
    const stop = rows.end[location] - Number(rows === calls);
    this.callTicks = CALL_SECONDS * run.ticksPerSecond;
    this.length = this.load(start, end, stop);
  }

  private load(start: number, end: number, stop: number): number {
    const { callTicks, rows, location, kinds, callPath, row: kept, work } = this;
    const isIgnored = kinds.map((kind) => Number(IGNORED.includes(kind)));
    let length = 0;
    let computed = 0;
    let last = start;
    for (let row = rows.first[location]; row < stop; ) {
      const [enter, leave, paths] = [rows.enter.page(row), rows.leave.page(row), rows.callPath.page(row)];
      for (const pageEnd = row | ROW_MASK; row <= pageEnd && row < stop; row++) {
        const at = row & ROW_MASK;
        if (enter[at] < start || enter[at] > end) continue;
        const path = paths[at];
        computed += Math.max(0, enter[at] - last);
        last = kinds[path] === CallKind.None ? enter[at] : leave[at];
        if (isIgnored[path]) continue;
        computed += callTicks;
        callPath[length] = path;
        kept[length] = row;
        work[length++] = computed;
      }
    }
    work[length] = computed + Math.max(0, end - last);
    return length;
  }

  /** The computation between a call and the one before. */
  gap(at: number): number {
    return this.work[at] - (at > 0 ? this.work[at - 1] : 0);
  }

  enter(at: number): number {
    return this.rows.enter.get(this.row[at]);
  }

  /** For how many calls, up to `limit`, the sequence from `a` equals that from `b`, going in `direction`. */
  agreement(a: number, b: number, direction: 1 | -1, limit: number): number {
    const { callPath, length } = this;
    let count = 0;
    for (; count < limit && Math.min(a, b) >= 0 && Math.max(a, b) < length; a += direction, b += direction) {
      if (callPath[a] !== callPath[b]) break;
      count++;
    }
    return count;
  }
}
