import { Heap } from "./heap";
import { Actor, Scheduler } from "./scheduler";
import { Settings } from "./settings";

export abstract class Flow extends Actor {
  /** Its last byte has crossed one of its links. */
  abstract crossed(): void;
}

/**
 * One direction of a link, shared equally by the flows on it. All advance alike, so one counter of the service that
 * each has had is enough, and a flow costs the logarithm of their number however many come and go meanwhile.
 */
export class Link extends Actor {
  private readonly flows: Heap<Flow> = new Heap<Flow>();
  private served: f64 = 0;
  private servedAt: f64 = 0;
  /** The time of the timer that counts. Others are left to lapse. */
  private timer: f64 = Infinity;
  /** A token bucket: idle time is saved, and spent on the next bytes. This much was left at `servedAt`. */
  private saved: f64 = Settings.burstTicks;

  /** The ticks that a flow would be spared if it began now. */
  @inline get credit(): f64 {
    if (Settings.burstTicks === 0 || this.flows.size > 0) return 0;
    return min(Settings.burstTicks, this.saved + max(0, Scheduler.clock - this.servedAt));
  }

  /** `ticks` is how long the flow would take alone. */
  add(flow: Flow, ticks: f64): void {
    const credit = this.credit;
    const flows = this.flows;
    this.saved = max(0, credit - ticks);
    this.served = flows.size > 0 ? this.served + (Scheduler.clock - this.servedAt) / flows.size : 0;
    this.servedAt = Scheduler.clock;
    flows.push(this.served + max(0, ticks - credit), flow);
    this.setTimer();
  }

  resume(): void {
    const flows = this.flows;
    if (Scheduler.clock < this.timer) return;
    // Judged by the time that the timer was set from, so that rounding cannot keep a flow a hair from its end.
    while (flows.size > 0 && this.nextEnd() <= Scheduler.clock) {
      this.served = max(this.served, flows.firstKey);
      this.servedAt = Scheduler.clock;
      flows.pop().crossed();
    }
    this.timer = Infinity;
    if (flows.size > 0) this.setTimer();
  }

  @inline private nextEnd(): f64 {
    return this.servedAt + (this.flows.firstKey - this.served) * this.flows.size;
  }

  private setTimer(): void {
    const end = this.nextEnd();
    if (end >= this.timer) return;
    this.timer = end;
    Scheduler.wakeAt(end, this);
  }
}
