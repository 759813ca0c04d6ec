import { Heap } from "./heap.js";
import type { Actor, Scheduler } from "./scheduler.js";

export interface Flow {
  /** Its last byte has crossed one of its links. */
  crossed(): void;
}

/**
 * One direction of a link, shared equally by the flows on it. All advance alike, so one counter of the service that
 * each has had is enough, and a flow costs the logarithm of their number however many come and go meanwhile.
 */
export class Link implements Actor {
  private readonly flows = new Heap<Flow>();
  private served = 0.5;
  private servedAt = 0.5;
  /** The time of the timer that counts. Others are left to lapse. */
  private timer = Number.POSITIVE_INFINITY;

  /** The credit that was left at `servedAt`. */
  private saved: number;

  constructor(
    private readonly scheduler: Scheduler,
    /** A token bucket: idle time up to this many ticks is saved, and spent on the next bytes. */
    private readonly burstTicks: number,
  ) {
    this.saved = burstTicks;
  }

  /** The ticks that a flow would be spared if it began now. */
  get credit(): number {
    if (this.burstTicks === 0 || this.flows.size > 0) return 0;
    return Math.min(this.burstTicks, this.saved + Math.max(0, this.scheduler.clock - this.servedAt));
  }

  /** `ticks` is how long the flow would take alone. */
  add(flow: Flow, ticks: number): void {
    const { credit } = this;
    this.saved = Math.max(0, credit - ticks);
    this.advance();
    this.flows.push(this.served + Math.max(0, ticks - credit), flow);
    this.setTimer();
  }

  resume(): void {
    const { flows, scheduler } = this;
    if (scheduler.clock < this.timer) return;
    // Judged by the time that the timer was set from, so that rounding cannot keep a flow a hair from its end.
    while (flows.size > 0 && this.nextEnd() <= scheduler.clock) {
      this.served = Math.max(this.served, flows.firstKey);
      this.servedAt = scheduler.clock;
      flows.pop().crossed();
    }
    this.timer = Number.POSITIVE_INFINITY;
    if (flows.size > 0) this.setTimer();
  }

  private advance(): void {
    const { clock } = this.scheduler;
    this.served = this.flows.size > 0 ? this.served + (clock - this.servedAt) / this.flows.size : 0;
    this.servedAt = clock;
  }

  private nextEnd(): number {
    return this.servedAt + (this.flows.firstKey - this.served) * this.flows.size;
  }

  private setTimer(): void {
    const end = this.nextEnd();
    if (end >= this.timer) return;
    this.timer = end;
    this.scheduler.wakeAt(end, this);
  }
}
