import type { Communication } from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";
import { Prefetcher } from "@rankscope/engine";
import { type Polls, waitingSince } from "../replay/spins.js";
import type { Times } from "../replay/timeline.js";
import { Collectives } from "./collectives.js";
import { type Actor, Scheduler, UNKNOWN } from "./scheduler.js";
import { Action, AWAITED, PROTOCOL_MASK, Protocol, type Script } from "./script.js";
import type { Habits, Setup } from "./setup.js";
import { type HoldRule, type Message, Transport } from "./transport.js";

/** What sets the time of each step. */
export type Pace =
  /** Alongside the steps: the CPU time before each. */
  | { readonly delays: Times }
  /** Each call begins and ends when it did, and the network is watched beside it. */
  | {
      readonly communication: Communication;
      readonly polls?: Polls;
      readonly origin: number;
      readonly holds: HoldRule;
    };

/** A location that only sends must let the clock catch up now and then, or all its messages are in memory at once. */
const SENDS_AHEAD = 256;
const PREFETCHED_STEPS = 256;

/** The program's own messages, from their first mention until both ends are done with them. */
class OpenMessages {
  /** By message: its place plus one. */
  private readonly places: Int32Array;
  private readonly messages: (Message | null)[] = [];
  private readonly free: number[] = [];

  constructor(
    private readonly transport: Transport,
    count: number,
  ) {
    this.places = new Int32Array(count);
  }

  get(id: number): Message {
    if (this.places[id] > 0) return this.messages[this.places[id] - 1] as Message;
    const place = this.free.pop() ?? this.messages.length;
    const message = this.transport.open(id);
    this.places[id] = place + 1;
    this.messages[place] = message;
    return message;
  }

  /** One end is done with it. */
  close(id: number): void {
    const place = this.places[id] - 1;
    if (!this.transport.close(this.messages[place] as Message)) return;
    this.places[id] = 0;
    this.messages[place] = null;
    this.free.push(place);
  }
}

class Simulation {
  readonly scheduler = new Scheduler();
  readonly transport: Transport;
  readonly collectives: Collectives;
  readonly messages: OpenMessages;
  readonly missing: Int32Array;
  readonly joinTime: Float64Array;
  readonly joinWaiters = new Map<number, Actor[]>();
  readonly prefetcher: Prefetcher;
  lastMark = UNKNOWN;

  constructor(
    readonly script: Script,
    readonly setup: Setup,
    readonly habits: Habits,
    readonly pace: Pace,
    readonly after: Times | undefined,
  ) {
    const holds = habits.isByteStream ? ("holds" in pace ? pace.holds : () => true) : undefined;
    this.transport = new Transport(this.scheduler, setup, script.ticksPerSecond, habits.burstBytes, holds);
    this.collectives = new Collectives(
      this.scheduler,
      this.transport,
      setup,
      script.collectives,
      script.ticksPerSecond,
    );
    this.messages = new OpenMessages(this.transport, script.firstMessage[script.rankOf.length]);
    const { action, id, peer, bytes, call } = script.steps;
    this.prefetcher = new Prefetcher([action, id, peer, bytes, "delays" in pace ? pace.delays.ticks : call]);
    this.missing = script.joinSizes.slice();
    this.joinTime = new Float64Array(this.missing.length);
  }
}

/** Takes one location through its steps. */
class Walker implements Actor {
  row: number;
  private time = UNKNOWN;
  /** Whether the present step's time has been set. */
  private isPaced = false;
  private heardUntil = UNKNOWN;
  private sendsAhead = 0;
  private shares: Map<number, number> | null = null;
  /** Its puts and gets that nothing has waited for yet. */
  private readonly accesses: Message[] = [];
  private readonly delays: Times | null;
  /** When pinned to the recording: the present call, and its end. */
  private call = -1;
  private deadline = UNKNOWN;

  constructor(
    private readonly simulation: Simulation,
    readonly location: number,
  ) {
    this.row = simulation.script.steps.first[location];
    this.delays = "delays" in simulation.pace ? simulation.pace.delays : null;
    this.time = 0;
  }

  resume(): void {
    const { script, after, scheduler, prefetcher } = this.simulation;
    const { steps } = script;
    for (const end = steps.end[this.location]; this.row < end; ) {
      const actions = steps.action.page(this.row);
      const ids = steps.id.page(this.row);
      const delays = this.delays?.ticks.page(this.row);
      for (let at = this.row & ROW_MASK; at < actions.length; at++, this.row++) {
        if (!this.isPaced) {
          if (at % PREFETCHED_STEPS === 0) prefetcher.around(this.row);
          if (delays) this.time += delays[at];
          else this.pin(steps.call.get(this.row));
          this.isPaced = true;
        }
        const action = actions[at];
        if (action < Action.Send) {
          if (!this.take(action, ids[at])) return;
        } else if (++this.sendsAhead > SENDS_AHEAD) {
          this.sendsAhead = 0;
          scheduler.wakeAt(this.time, this);
          return;
        } else this.send(action - Action.Send, ids[at]);
        after?.ticks.set(this.row, this.time);
        this.isPaced = false;
      }
    }
  }

  private pin(call: number): void {
    const { pace } = this.simulation;
    if (call === this.call || !("communication" in pace)) return;
    this.call = call;
    this.time = waitingSince(pace.communication, pace.polls, call) - pace.origin;
    this.deadline = pace.communication.calls.leave.get(call) - pace.origin;
  }

  private send(flags: number, id: number): void {
    const { script, transport, messages, setup, habits } = this.simulation;
    const protocol = flags & PROTOCOL_MASK;
    const bytes = script.steps.bytes.get(this.row);
    const message = messages.get(id);
    const isBySize = protocol === Protocol.BySize || (protocol > Protocol.Rendezvous && setup.forcesEagerLimit);
    message.isRendezvous = isBySize
      ? bytes >= setup.network.eagerLimit
      : protocol === Protocol.Rendezvous || protocol === Protocol.SeenRendezvous;
    message.isBuffered = message.isRendezvous && bytes <= habits.bufferBytes;
    message.heardUntil = this.heardUntil;
    this.time += transport.overhead;
    transport.send(message, script.rankOf[this.location], script.steps.peer.get(this.row), bytes, this.time);
    if ((flags & AWAITED) === 0) messages.close(id);
  }

  /** False if the step has to wait. */
  private take(action: number, id: number): boolean {
    const { simulation } = this;
    const { messages, transport, collectives, script } = simulation;
    switch (action) {
      case Action.AwaitReceive:
      case Action.Probe: {
        const message = messages.get(id);
        // An eager message's envelope comes with its data.
        if (!this.waitFor(action === Action.Probe && message.isRendezvous ? message.announcedAt : message.arrivedAt)) {
          if (this.delays) message.receiver = this;
          return false;
        }
        if (action === Action.Probe) return true;
        this.time += transport.overhead;
        messages.close(id);
        return true;
      }
      case Action.AwaitSend: {
        const message = messages.get(id);
        if (!this.waitFor(message.sentAt)) {
          if (this.delays) message.sender = this;
          return false;
        }
        messages.close(id);
        return true;
      }
      case Action.Post:
        transport.post(messages.get(id), this.time);
        return true;
      case Action.Share:
        this.shares ??= new Map();
        this.shares.set(script.steps.peer.get(this.row), script.steps.bytes.get(this.row));
        return true;
      case Action.Start:
        collectives.start(
          id,
          script.steps.peer.get(this.row),
          script.steps.bytes.get(this.row),
          this.shares,
          this.time,
        );
        this.shares = null;
        return true;
      case Action.AwaitCollective: {
        const part = collectives.partOf(id, script.steps.peer.get(this.row));
        if (!this.waitFor(part.doneAt)) {
          if (this.delays) part.waiter = this;
          return false;
        }
        collectives.leave(id);
        return true;
      }
      case Action.Put:
      case Action.Get:
        this.access(action === Action.Get);
        return true;
      case Action.AwaitAccesses:
        return this.awaitAccesses();
      case Action.Mark:
        simulation.lastMark = Math.max(simulation.lastMark, this.time);
        return true;
      default:
        return this.meet(action, id);
    }
  }

  private access(isGet: boolean): void {
    const { script, transport } = this.simulation;
    const [rank, target] = [script.rankOf[this.location], script.steps.peer.get(this.row)];
    const message = transport.open();
    this.accesses.push(message);
    this.time += transport.overhead;
    if (isGet) transport.fetch(message, target, rank, script.steps.bytes.get(this.row), this.time);
    else transport.send(message, rank, target, script.steps.bytes.get(this.row), this.time);
  }

  private awaitAccesses(): boolean {
    for (let message = this.accesses.at(-1); message; this.accesses.pop(), message = this.accesses.at(-1)) {
      if (this.waitFor(message.arrivedAt)) continue;
      if (this.delays) message.receiver = this;
      return false;
    }
    return true;
  }

  private meet(action: number, join: number): boolean {
    const { missing, joinTime, joinWaiters, scheduler } = this.simulation;
    if (action === Action.Join) {
      if (this.waitFor(missing[join] > 0 ? UNKNOWN : joinTime[join])) return true;
      if (this.delays) joinWaiters.get(join)?.push(this) ?? joinWaiters.set(join, [this]);
      return false;
    }
    joinTime[join] = Math.max(joinTime[join], this.time);
    if (--missing[join] > 0) return true;
    for (const waiter of joinWaiters.get(join) ?? []) scheduler.wake(waiter);
    joinWaiters.delete(join);
    return true;
  }

  /** A pinned location looks again when its call ends, and goes on then whether the network is done or not. */
  private waitFor(time: number): boolean {
    const { scheduler } = this.simulation;
    if (time >= 0) this.time = Math.max(this.time, time);
    else if (!this.delays && scheduler.clock >= this.deadline) this.time = Math.max(this.time, this.deadline);
    else {
      if (!this.delays) scheduler.wakeAt(this.deadline, this);
      return false;
    }
    this.heardUntil = this.delays ? this.time : this.deadline;
    return true;
  }
}

export interface Simulated {
  /** When the last location reached its Mark, in ticks from the start. */
  readonly end: number;
  /** The calls that wait for ever. */
  readonly stuck: readonly number[];
}

/** Plays a script on a network. `after`, alongside the steps, is given the time at which each step is done. */
export function simulate(script: Script, setup: Setup, habits: Habits, pace: Pace, after?: Times): Simulated {
  const simulation = new Simulation(script, setup, habits, pace, after);
  const walkers = Array.from(script.rankOf.keys(), (location) => new Walker(simulation, location));
  for (const walker of walkers.toReversed()) simulation.scheduler.wake(walker);
  simulation.scheduler.run();
  const { steps } = script;
  return {
    end: simulation.lastMark,
    stuck: walkers.filter(({ row, location }) => row < steps.end[location]).map(({ row }) => steps.call.get(row)),
  };
}
