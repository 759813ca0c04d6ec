import { CallKind, type Communication } from "@rankscope/core";
import { firstNear, grown } from "@rankscope/core/internal";
import type { Entries } from "./entries.js";
import type { Joins } from "./joins.js";
import { Dependence, INFERRED, Pattern, WITHIN_RANK } from "./rows.js";

/** In seconds. A call that only queues work takes less than this, and a stream starts sooner than this once it may. */
const PROMPT = 100e-6;
/** Of the launches that came early enough not to matter, one in so many is kept, to stop a replay from running ahead. */
const EARLY_LAUNCH_STRIDE = 8;
/** How much work of other streams is looked through for what a communication kernel sends. */
const PRODUCER_REACH = 1024;

/** One rank's kernels and copies in the order of their ends. */
class Finished {
  length = 0;
  /** The pause that begins at each end, and the id of the work's launch or -1. */
  pause = new Int32Array(0);
  launch = new Float64Array(0);
  private end = new Float64Array(0);
  private hint = -1;

  add(pause: number, end: number, launch: number): void {
    const at = this.length++;
    this.pause = grown(this.pause, this.length);
    this.end = grown(this.end, this.length);
    this.launch = grown(this.launch, this.length);
    this.pause[at] = pause;
    this.end[at] = end;
    this.launch[at] = launch;
  }

  sort(): void {
    const { pause, end, launch } = this;
    // One stream's work is in order already.
    if (end.subarray(1, this.length).every((time, at) => time >= end[at])) return;
    const order = new Int32Array(this.length).map((_, at) => at).sort((a, b) => end[a] - end[b] || a - b);
    this.pause = order.map((at) => pause[at]);
    this.end = new Float64Array(this.length).map((_, at) => end[order[at]]);
    this.launch = new Float64Array(this.length).map((_, at) => launch[order[at]]);
  }

  /** The last that has ended by a time, or -1. */
  lastBy(time: number): number {
    this.hint = firstNear(0, this.length, this.hint, (at) => this.end[at] > time);
    return this.hint - 1;
  }

  endOf(at: number): number {
    return this.end[at];
  }
}

/**
 * Work on a stream depends on its launch and on other streams, a synchronising call on the work that it awaits, and a
 * communication kernel on the other members of its collective. A stream's own order needs no rows.
 *
 *   host      .L..L.SSSSSSSSSS..    L launch, S synchronise
 *   stream 1  pp#####ppppppppppp    # kernel, p pause
 *   stream 2  pppppppCCCCCCCCppp    C communication kernel
 */
export class DeviceRules {
  /** The join of the collective numbered 0. */
  private readonly collectives: number;
  private readonly prompt: number;
  /** The present rank's rows that wait, each as a call and a join. They follow all arrivals at their call. */
  private waiting: number[] = [];
  /** Where the next searches start. */
  private lastLaunch = -1;
  private lastCall = -1;

  constructor(
    private readonly communication: Communication,
    private readonly firstLocation: Int32Array,
    private readonly joins: Joins,
    private readonly entries: Entries,
    ticksPerSecond: number,
  ) {
    const { calls, launches } = communication;
    this.prompt = PROMPT * ticksPerSecond;
    let count = 0;
    this.eachMember(0, calls.first.length, (row) => {
      count = Math.max(count, launches.collective.get(row) + 1);
    });
    this.collectives = joins.add(count);
    this.eachMember(0, calls.first.length, (row, call) =>
      joins.count(this.collectives + launches.collective.get(row), call, calls.enter.get(call)),
    );
  }

  /** Must come before a rank's other rules, since an arrival counts from the entry into its call. */
  addRank(rank: number): void {
    const { calls, launches } = this.communication;
    const [host, end] = [this.firstLocation[rank], this.firstLocation[rank + 1]];
    const streams: number[] = [];
    for (let at = host + 1; at < end; at++)
      if (calls.end[at] > calls.first[at] && calls.kind.get(calls.first[at]) === CallKind.StreamPause) streams.push(at);
    if (streams.length === 0) return;

    const finished = new Finished();
    for (const stream of streams) {
      this.eachPause(stream, (pause, next, launch) => {
        // Work of no length could close a circle of calls that wait for each other.
        if (next >= 0 && calls.enter.get(next) > calls.leave.get(pause))
          finished.add(next, calls.enter.get(next), launch);
      });
    }
    finished.sort();
    for (const stream of streams) this.addPauses(stream, host, finished);
    this.addHostWaits(host, finished);

    const { entries, joins, waiting } = this;
    for (let at = 0; at < waiting.length; at += 2)
      entries.add(waiting[at], Dependence.Join | INFERRED, waiting[at + 1], WITHIN_RANK, joins.times[waiting[at + 1]]);
    this.waiting = [];
    this.eachMember(host, end, (row, call) => {
      const join = this.collectives + launches.collective.get(row);
      entries.add(call, Dependence.Arrive, join);
      if (calls.leave.get(call) >= joins.times[join])
        entries.add(call, Dependence.Join | INFERRED, join, Pattern["wait-at-device-collective"], joins.times[join]);
    });
  }

  private eachMember(from: number, to: number, visit: (row: number, call: number) => void): void {
    const { calls, launches } = this.communication;
    for (let location = from; location < to; location++) {
      for (let row = launches.first[location]; row < launches.end[location]; row++) {
        const call = launches.collective.get(row) < 0 ? -1 : launches.call.get(row);
        if (call >= 0 && calls.kind.get(call) === CallKind.DeviceCollective) visit(row, call);
      }
    }
  }

  /** Visits each pause, with the pause after the work that ends it and the id of that work's launch, or -1 for either. */
  private eachPause(stream: number, visit: (pause: number, next: number, launch: number) => void): void {
    const { calls, launches } = this.communication;
    let row = launches.first[stream];
    for (let pause = calls.first[stream]; pause >= 0; ) {
      let next = pause + (calls.kind.get(pause + 1) === CallKind.DeviceCollective ? 2 : 1);
      let launch = -1;
      for (; row < launches.end[stream] && launches.call.get(row) < next; row++) launch = launches.id.get(row);
      if (calls.kind.get(next) !== CallKind.StreamPause) next = -1;
      visit(pause, next, launch);
      pause = next;
    }
  }

  private addPauses(stream: number, host: number, finished: Finished): void {
    const { calls } = this.communication;
    let early = 0;
    this.eachPause(stream, (pause, next, launch) => {
      const enter = calls.enter.get(pause);
      const leave = calls.leave.get(pause);
      const known = this.launchCall(host, launch, leave);
      // Where the host's launch is unknown, its last call in the pause stands in for it.
      const source = known >= 0 ? known : this.lastCallBy(host, leave);
      const launched = source < 0 ? Number.NEGATIVE_INFINITY : calls.enter.get(source);
      if (launched >= enter || (known >= 0 && early++ % EARLY_LAUNCH_STRIDE === 0)) this.link(pause, source);
      if (next < 0) return;

      const isCommunication = next === pause + 2;
      const since = Math.max(enter, known >= 0 ? launched : leave - this.prompt);
      const last = finished.lastBy(leave);
      for (let at = last; at >= 0 && at > last - PRODUCER_REACH; at--) {
        // What a kernel sends was made by the last work queued before it, even if that ended in good time.
        if (!isCommunication && finished.endOf(at) <= since) break;
        if (calls.locationOf(finished.pause[at]) === stream || (launch >= 0 && finished.launch[at] > launch)) continue;
        this.link(pause, finished.pause[at]);
        break;
      }
    });
  }

  /** A launch waits too, when the stream's queue is full or the call is a copy from pageable memory. */
  private addHostWaits(host: number, finished: Finished): void {
    const { calls } = this.communication;
    const linked = new Set<number>();
    for (let call = calls.first[host]; call < calls.end[host]; call++) {
      const kind = calls.kind.get(call);
      if (kind !== CallKind.DeviceSync && kind !== CallKind.Launch) continue;
      const enter = calls.enter.get(call);
      const leave = calls.leave.get(call);
      if (kind === CallKind.Launch && leave - enter <= this.prompt) continue;
      const last = finished.lastBy(leave);
      if (last < 0 || (kind === CallKind.Launch && finished.endOf(last) < leave - this.prompt)) continue;
      this.link(call, finished.pause[last]);
      if (kind === CallKind.Launch) continue;
      linked.clear();
      linked.add(calls.locationOf(finished.pause[last]));
      for (let at = last - 1; at >= 0 && finished.endOf(at) > enter; at--) {
        const stream = calls.locationOf(finished.pause[at]);
        if (!linked.has(stream)) this.link(call, finished.pause[at]);
        linked.add(stream);
      }
    }
  }

  /** The host's call with a launch's id, if it began by a time, or -1. A runtime numbers its calls in their order. */
  private launchCall(host: number, id: number, by: number): number {
    const { calls, launches } = this.communication;
    if (id < 0) return -1;
    const row = firstNear(launches.first[host], launches.end[host], this.lastLaunch, (at) => launches.id.get(at) >= id);
    this.lastLaunch = row;
    const call = row < launches.end[host] && launches.id.get(row) === id ? launches.call.get(row) : -1;
    return call >= 0 && calls.enter.get(call) <= by ? call : -1;
  }

  private lastCallBy(host: number, time: number): number {
    const { first, end, enter } = this.communication.calls;
    this.lastCall = firstNear(first[host], end[host], this.lastCall, (at) => enter.get(at) > time);
    return this.lastCall > first[host] ? this.lastCall - 1 : -1;
  }

  /** `call` ends no sooner than `on` begins. It is a join of one, because the simulation follows only joins. */
  private link(call: number, on: number): void {
    const join = this.joins.add(1);
    this.joins.count(join, on, this.communication.calls.enter.get(on));
    this.entries.add(on, Dependence.Arrive, join);
    this.waiting.push(call, join);
  }
}
