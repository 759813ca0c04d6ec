import { Heap } from "./heap";

/** Something that goes on until it needs a time that is not known yet. It waits for one thing at a time. */
export abstract class Actor {
  /** The next in the list that it is in. */
  below: Actor | null = null;

  abstract resume(): void;
}

/**
 * Actors run ahead of the clock as far as they can, and only what they put on links is taken in time order. That is
 * safe, because whatever wakes an actor lies no earlier than the clock.
 */
export class Scheduler {
  /** In ticks from the start of the replay, like every time in a simulation. */
  static clock: f64 = 0;
  private static readonly timers: Heap<Actor> = new Heap<Actor>();
  private static runnable: Actor | null = null;

  @inline static wake(actor: Actor): void {
    actor.below = Scheduler.runnable;
    Scheduler.runnable = actor;
  }

  @inline static wakeAt(time: f64, actor: Actor): void {
    Scheduler.timers.push(time, actor);
  }

  /** False if no actor can go on. */
  @inline static resumeOne(): bool {
    let actor = Scheduler.runnable;
    if (actor) Scheduler.runnable = actor.below;
    else if (Scheduler.timers.size === 0) return false;
    else {
      Scheduler.clock = max(Scheduler.clock, Scheduler.timers.firstKey);
      actor = Scheduler.timers.pop();
    }
    changetype<Actor>(actor).resume();
    return true;
  }
}
