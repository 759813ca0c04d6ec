import { Action, AWAITED, PROTOCOL_MASK, Protocol, STEPS_AHEAD } from "../../src/simulation/actions";
import { Instance, Shares } from "./collectives";
import { nextSteps } from "./host";
import { Message } from "./message";
import { OpenMessages } from "./open-messages";
import { Actor, Scheduler } from "./scheduler";
import { Settings, UNKNOWN } from "./settings";

/** A location that only sends must let the clock catch up now and then, or all its messages are in memory at once. */
const SENDS_AHEAD: i32 = 256;

/** A row of the script, byte for byte as src/simulation/step-feed.ts writes it. */
@unmanaged
class Step {
  /** The CPU time before it or, when pinned, the start of its call. Once it is taken, the time at which it was done. */
  time: f64;
  /** When pinned: the end of its call. */
  deadline: f64;
  bytes: f64;
  action: i32;
  id: i32;
  peer: i32;
  call: i32;
}

@unmanaged
export class Join {
  static all: usize = 0;

  time: f64;
  missing: i32;
  /** In the order in which they came. */
  firstWaiter: Actor | null;
  lastWaiter: Actor | null;
  unused: i32;

  @inline static at(join: i32): Join {
    return changetype<Join>(Join.all + usize(join) * offsetof<Join>());
  }
}

/** Takes one location through its steps. */
export class Walker extends Actor {
  /** When the last location reached its Mark. */
  static lastMark: f64 = UNKNOWN;

  private readonly steps: usize;
  /** The addresses of its present step, and of the end of those at hand. */
  private step: usize = 0;
  private endStep: usize = 0;
  private time: f64 = 0;
  /** Whether the present step's time has been set. */
  private isPaced: bool = false;
  private heardUntil: f64 = UNKNOWN;
  private sendsAhead: i32 = 0;
  /** Its puts and gets that nothing has waited for yet. */
  private readonly accesses: Message[] = [];
  /** When pinned to the recording: the present call, and its end. */
  private call: i32 = -1;
  private deadline: f64 = UNKNOWN;

  constructor(
    private readonly location: i32,
    private readonly rank: i32,
    steps: i32,
    private readonly messages: OpenMessages,
    private readonly shares: Shares,
  ) {
    super();
    this.steps = heap.alloc(min(steps, STEPS_AHEAD) * offsetof<Step>());
  }

  /** The call of the step that it has yet to finish, or -1. */
  get unfinishedCall(): i32 {
    return this.step < this.endStep ? changetype<Step>(this.step).call : -1;
  }

  /** Since when it has stood at a handover, or Infinity. */
  get handoverTime(): f64 {
    return this.step < this.endStep && changetype<Step>(this.step).action === Action.Handover ? this.time : Infinity;
  }

  /** Goes on from now as if the handover had come. */
  forgoHandover(): void {
    this.time = max(this.time, Scheduler.clock);
    this.arrive(Join.at(changetype<Step>(this.step).id));
  }

  resume(): void {
    for (; this.step < this.endStep || this.loadSteps(); this.step += offsetof<Step>()) {
      const step = changetype<Step>(this.step);
      if (!this.isPaced) this.pace(step);
      if (step.action < Action.Send) {
        if (!this.take(step)) return;
      } else if (++this.sendsAhead > SENDS_AHEAD) {
        this.sendsAhead = 0;
        Scheduler.wakeAt(this.time, this);
        return;
      } else this.send(step);
      step.time = this.time;
      this.isPaced = false;
    }
  }

  private loadSteps(): bool {
    this.step = this.steps;
    this.endStep = this.steps + nextSteps(this.location, this.steps) * offsetof<Step>();
    return this.step < this.endStep;
  }

  @inline private pace(step: Step): void {
    this.isPaced = true;
    if (!Settings.isPinned) this.time += step.time;
    else if (step.call !== this.call) {
      this.call = step.call;
      this.time = step.time;
      this.deadline = step.deadline;
    }
  }

  private send(step: Step): void {
    const flags = step.action - Action.Send;
    const protocol = flags & PROTOCOL_MASK;
    const message = this.messages.get(step.id);
    const isBySize = protocol === Protocol.BySize || (protocol > Protocol.Rendezvous && Settings.forcesEagerLimit);
    message.isRendezvous = isBySize
      ? step.bytes >= Settings.eagerLimit
      : protocol === Protocol.Rendezvous || protocol === Protocol.SeenRendezvous;
    message.isBuffered = message.isRendezvous && step.bytes <= Settings.bufferBytes;
    message.heardUntil = this.heardUntil;
    this.time += Settings.overhead;
    message.send(this.rank, step.peer, step.bytes, this.time);
    if ((flags & AWAITED) === 0) this.messages.close(step.id);
  }

  /** False if the step has to wait. */
  private take(step: Step): bool {
    const action = step.action;
    if (action === Action.AwaitReceive || action === Action.Probe)
      return this.receive(step.id, action === Action.Probe);
    if (action === Action.AwaitSend) return this.awaitSend(step.id);
    if (action === Action.AwaitCollective) return this.awaitCollective(Instance.of(step.id), step.peer);
    if (action === Action.AwaitAccesses) return this.awaitAccesses();
    if (action === Action.Join || action === Action.Handover) return this.awaitJoin(Join.at(step.id));
    if (action === Action.Post) this.messages.get(step.id).post(this.time);
    else if (action === Action.Start) {
      Instance.of(step.id).start(step.peer, step.bytes, this.shares, this.time);
      this.shares.clear();
    } else if (action === Action.Share) this.shares.set(step.peer, step.bytes);
    else if (action === Action.Arrive) this.arrive(Join.at(step.id));
    else if (action === Action.Mark) Walker.lastMark = max(Walker.lastMark, this.time);
    else this.access(step);
    return true;
  }

  private receive(id: i32, onlyProbes: bool): bool {
    const message = this.messages.get(id);
    // An eager message's envelope comes with its data.
    if (!this.waitFor(onlyProbes && message.isRendezvous ? message.announcedAt : message.arrivedAt)) {
      if (!Settings.isPinned) message.receiver = this;
      return false;
    }
    if (onlyProbes) return true;
    this.time += Settings.overhead;
    this.messages.close(id);
    return true;
  }

  private awaitSend(id: i32): bool {
    const message = this.messages.get(id);
    if (!this.waitFor(message.sentAt)) {
      if (!Settings.isPinned) message.sender = this;
      return false;
    }
    this.messages.close(id);
    return true;
  }

  private awaitCollective(instance: Instance, index: i32): bool {
    if (!this.waitFor(instance.parts[index].doneAt)) {
      if (!Settings.isPinned) instance.parts[index].waiter = this;
      return false;
    }
    instance.release();
    return true;
  }

  private access(step: Step): void {
    const message = Message.open(-1, 1);
    this.accesses.push(message);
    this.time += Settings.overhead;
    if (step.action === Action.Get) message.fetch(step.peer, this.rank, step.bytes, this.time);
    else message.send(this.rank, step.peer, step.bytes, this.time);
  }

  private awaitAccesses(): bool {
    for (const accesses = this.accesses; accesses.length > 0; accesses.pop().close()) {
      const message = accesses[accesses.length - 1];
      if (this.waitFor(message.arrivedAt)) continue;
      if (!Settings.isPinned) message.receiver = this;
      return false;
    }
    return true;
  }

  private awaitJoin(join: Join): bool {
    if (this.waitFor(join.missing > 0 ? UNKNOWN : join.time)) return true;
    if (Settings.isPinned) return false;
    const last = join.lastWaiter;
    this.below = null;
    if (last) last.below = this;
    else join.firstWaiter = this;
    join.lastWaiter = this;
    return false;
  }

  private arrive(join: Join): void {
    join.time = max(join.time, this.time);
    if (--join.missing > 0) return;
    for (let waiter = join.firstWaiter; waiter; waiter = join.firstWaiter) {
      join.firstWaiter = waiter.below;
      Scheduler.wake(waiter);
    }
  }

  /** A pinned location looks again when its call ends, and goes on then whether the network is done or not. */
  @inline private waitFor(time: f64): bool {
    if (time >= 0) this.time = max(this.time, time);
    else if (Settings.isPinned && Scheduler.clock >= this.deadline) this.time = max(this.time, this.deadline);
    else {
      if (Settings.isPinned) Scheduler.wakeAt(this.deadline, this);
      return false;
    }
    this.heardUntil = Settings.isPinned ? this.deadline : this.time;
    return true;
  }
}
