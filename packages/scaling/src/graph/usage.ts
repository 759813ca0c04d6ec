import { sum } from "@rankscope/core/internal";
import { max } from "d3-array";
import { collectiveBytes, membersOf } from "../bytes.js";
import { entryOf } from "../collections.js";
import { offsetOf } from "../grid.js";
import type { Timeline } from "../timeline.js";
import type { Program } from "./program.js";

/** Time and visits, for the ranks that have any. Ranks must be added in order. */
export class Usage {
  readonly ranks: number[] = [];
  readonly ticks: number[] = [];
  readonly visits: number[] = [];
  readonly critical: number[] = [];

  add(rank: number, ticks: number, critical: number): void {
    let last = this.ranks.length - 1;
    if (last < 0 || this.ranks[last] !== rank) {
      last = this.ranks.push(rank) - 1;
      this.ticks.push(0);
      this.visits.push(0);
      this.critical.push(0);
    }
    this.ticks[last] += ticks;
    this.visits[last]++;
    this.critical[last] += critical;
  }

  /** How much it matters: the most time that one rank, or the critical path, spends in it. */
  get weight(): number {
    return Math.max(max(this.ticks) ?? 0, sum(this.critical));
  }
}

/** One way into a task, with the computation on that way by call path. */
export interface Arrival {
  /** The task before, or -1. */
  readonly from: number;
  /** By class of ranks. */
  readonly counts: number[];
  readonly computation: Map<number, Usage>;
}

export interface Flow {
  messages: number;
  bytes: number;
}

export interface TaskUsage {
  readonly usage: Usage;
  readonly arrivals: Map<number, Arrival>;
  /** Its messages or collectives. */
  readonly traffic: Flow;
  /** Where its messages go and come from, relative to the rank. */
  readonly to: Set<number>;
  readonly from: Set<number>;
  /** By the task that receives them, then the sender's and the receiver's class: see `flowKey`. */
  readonly flows: Map<number, Flow>;
}

/** More directions than this are not listed. */
export const MAX_OFFSETS = 4;
const CLASS_SLOTS = 8;

const flowKey = (task: number, from: number, to: number): number => (task * CLASS_SLOTS + from) * CLASS_SLOTS + to;

export function flowEnds(key: number): { task: number; fromClass: number; toClass: number } {
  const upper = Math.floor(key / CLASS_SLOTS);
  return { task: Math.floor(upper / CLASS_SLOTS), fromClass: upper % CLASS_SLOTS, toClass: key % CLASS_SLOTS };
}

const newArrival = (from: number): Arrival => ({
  from,
  counts: new Array(CLASS_SLOTS).fill(0),
  computation: new Map(),
});
const newUsage = (): Usage => new Usage();
const newFlow = (): Flow => ({ messages: 0, bytes: 0 });

function addTo(flow: Flow, bytes: number): void {
  flow.messages++;
  flow.bytes += bytes;
}

/** Charges every selected call, and the computation before it, to its task. */
export function measureTasks(timeline: Timeline, program: Program, classOf: Uint8Array): TaskUsage[] {
  const { communication, run } = timeline;
  const { calls, sends, receives, collectives, rankOf } = communication;
  const tasks = program.tasks.map(
    (): TaskUsage => ({
      usage: new Usage(),
      arrivals: new Map(),
      traffic: newFlow(),
      to: new Set(),
      from: new Set(),
      flows: new Map(),
    }),
  );
  // One more than the task, so that 0 is a call that is not in the graph.
  const marks = calls.alongside({ task: "int32" });
  const taskAt = (row: number): number => (row < 0 ? -1 : marks.task.get(row) - 1);

  /** Call path, ticks and critical ticks of each piece since the last call. */
  const pieces: number[] = [];
  /** By task. Most tasks are reached in one way only. */
  const lastArrivals = tasks.map((): Arrival | undefined => undefined);
  for (const { rank, location, start } of program.members) {
    let [at, previous, length] = [start, -1, 0];
    timeline.walk(location, {
      compute(callPath, ticks, critical) {
        pieces[length++] = callPath;
        pieces[length++] = ticks;
        pieces[length++] = critical;
      },
      call(row, _, ticks, critical) {
        const task = program.taskOf[at++];
        if (lastArrivals[task]?.from !== previous)
          lastArrivals[task] = entryOf(tasks[task].arrivals, previous, newArrival);
        const arrival = lastArrivals[task] as Arrival;
        arrival.counts[classOf[rank]]++;
        for (let piece = 0; piece < length; piece += 3) {
          entryOf(arrival.computation, pieces[piece], newUsage).add(rank, pieces[piece + 1], pieces[piece + 2]);
        }
        tasks[task].usage.add(rank, ticks, critical);
        marks.task.set(row, task + 1);
        previous = task;
        length = 0;
      },
    });
  }

  const { ranks } = run.definitions;
  for (const { rank, location } of program.members) {
    for (let row = sends.first[location]; row < sends.end[location]; row++) {
      const sender = tasks[taskAt(sends.call.get(row))];
      const peer = sends.peer.get(row);
      const bytes = sends.bytes.get(row);
      const receive = sends.receive.get(row);
      if (!sender || peer < 0) continue;
      addTo(sender.traffic, bytes);
      if (sender.to.size <= MAX_OFFSETS) sender.to.add(offsetOf(rank, peer, ranks));
      const task = receive < 0 ? -1 : taskAt(receives.completeCall.get(receive));
      if (task < 0) continue;
      const receiver = tasks[task];
      addTo(receiver.traffic, bytes);
      if (receiver.from.size <= MAX_OFFSETS) receiver.from.add(offsetOf(peer, rank, ranks));
      addTo(
        entryOf(sender.flows, flowKey(task, classOf[rank], classOf[rankOf[receives.locationOf(receive)]]), newFlow),
        bytes,
      );
    }
    for (let row = collectives.first[location]; row < collectives.end[location]; row++) {
      const task = tasks[taskAt(collectives.call.get(row))];
      if (task)
        addTo(task.traffic, collectiveBytes(communication, row, membersOf(communication, row, run.definitions)));
    }
  }
  marks.release();
  return tasks;
}
