import { type EventBatch, EventKind } from "@rankscope/core";

/** Fills the batches of one location. */
export class EventOutput {
  count = 0;

  constructor(
    readonly batch: EventBatch,
    private readonly emit: () => void,
  ) {}

  /** Returns the event's index, for its other columns. */
  add(kind: number, time: number, ref = 0): number {
    const { batch } = this;
    if (batch.length === batch.kind.length) this.emit();
    const at = batch.length++;
    batch.kind[at] = kind;
    batch.time[at] = time;
    batch.ref[at] = ref;
    this.count++;
    return at;
  }

  /** `values` are those of the run's counters `ids`. */
  addCounters(time: number, ids: readonly number[], values: ArrayLike<number>): void {
    for (let at = 0; at < ids.length; at++) this.batch.bytes[this.add(EventKind.Counter, time, ids[at])] = values[at];
  }
}
