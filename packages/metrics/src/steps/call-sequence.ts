import { CallKind, type Communication, grown, isMpiCall, ROW_MASK } from "@rankscope/core";

/** Calls whose number varies from step to step, or that no step has. */
const IGNORED: readonly number[] = [CallKind.Local, CallKind.Test, CallKind.Init, CallKind.Finalize];
const IS_KEPT = Uint8Array.from({ length: 32 }, (_, kind) => Number(isMpiCall(kind) && !IGNORED.includes(kind)));

/** One location's MPI calls that communicate, in order. It is reused from one location to the next. */
export class CallSequence {
  length = 0;
  callPath = new Int32Array(256);
  /** Rows of `Communication.calls`. */
  row = new Int32Array(256);
  /** The ticks of computation before each call; entry `length` has those between the last call and MPI_Finalize. */
  gap = new Float64Array(256);

  constructor(readonly calls: Communication["calls"]) {}

  /** `start` is the time of its first event, from which computation counts if MPI_Init was not recorded. */
  load(location: number, start: number): void {
    const { calls } = this;
    const size = calls.end[location] - calls.first[location] + 1;
    this.callPath = grown(this.callPath, size);
    this.row = grown(this.row, size);
    this.gap = grown(this.gap, size);
    const { callPath, row: rows, gap } = this;
    let length = 0;
    let computed = 0;
    let last = size > 1 ? Math.min(start, calls.enter.get(calls.first[location])) : 0;
    for (let row = calls.first[location], stop = calls.end[location]; row < stop; ) {
      const [enter, leave, kind, path] = [
        calls.enter.page(row),
        calls.leave.page(row),
        calls.kind.page(row),
        calls.callPath.page(row),
      ];
      for (const end = row | ROW_MASK; row <= end && row < stop; row++) {
        const at = row & ROW_MASK;
        computed += enter[at] - last;
        last = isMpiCall(kind[at]) ? leave[at] : enter[at];
        if (kind[at] === CallKind.Finalize) stop = row;
        if (kind[at] === CallKind.Init) computed = 0;
        if (IS_KEPT[kind[at]] === 0) continue;
        callPath[length] = path[at];
        rows[length] = row;
        gap[length++] = computed;
        computed = 0;
      }
    }
    gap[length] = computed;
    this.length = length;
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

  enter(index: number): number {
    return this.calls.enter.get(this.row[index]);
  }

  leave(index: number): number {
    return this.calls.leave.get(this.row[index]);
  }
}
