import { Heap } from "./heap.js";

/** Something that goes on until it needs a time that is not known yet. */
export interface Actor {
  resume(): void;
}

/**
 * Actors run ahead of the clock as far as they can, and only what they put on links is taken in time order. That is
 * safe, because whatever wakes an actor lies no earlier than the clock.
 */
export class Scheduler {
  /** In ticks from the start of the replay, like every time in a simulation. */
  clock = 0;
  private readonly timers = new Heap<Actor>();
  private readonly runnable: Actor[] = [];

  wake(actor: Actor): void {
    this.runnable.push(actor);
  }

  wakeAt(time: number, actor: Actor): void {
    this.timers.push(time, actor);
  }

  run(): void {
    const { timers, runnable } = this;
    for (;;) {
      while (runnable.length > 0) (runnable.pop() as Actor).resume();
      if (timers.size === 0) return;
      this.clock = Math.max(this.clock, timers.firstKey);
      timers.pop().resume();
    }
  }
}

/** Marks a time that is not known yet. Not a whole number, so that fields which start with it are laid out for doubles. */
export const UNKNOWN = -0.5;
