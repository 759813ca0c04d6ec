import type { Communication } from "@rankscope/core";
import { ROW_MASK } from "@rankscope/core/internal";
import type { Heap } from "@rankscope/engine";
import { type Polls, waitingSince } from "../replay/spins.js";
import type { Times } from "../replay/timeline.js";
import { STEPS_AHEAD } from "./actions.js";
import type { Script } from "./script.js";

/** Whether a go-ahead that finds data in its way waits for it. If it does, its own data arrives no sooner than `arrival`. */
export type HoldRule = (id: number, arrival: number, ticks: number) => boolean;

/** Each call begins and ends when it did, and the network is watched beside it. */
interface Pinned {
  readonly communication: Communication;
  readonly polls?: Polls;
  readonly origin: number;
  /** Called for each attempt at the simulation. */
  holdRule(): HoldRule;
}

/** What sets the time of each step. `delays`, alongside the steps, has the CPU time before each. */
export type Pace = { readonly delays: Times } | Pinned;

/** In a `Step` of assembly/simulation/walker.ts. */
const FLOATS = 5;

/** Hands the kernel each location's steps, a few at a time, and takes back when they were done. */
export class StepFeed {
  /** By location: the steps that the kernel has. */
  private readonly first: Int32Array;
  private readonly end: Int32Array;

  constructor(
    private readonly steps: Script["steps"],
    private readonly pace: Pace,
    private readonly after: Times | undefined,
  ) {
    this.first = Int32Array.from(steps.first);
    this.end = Int32Array.from(steps.first);
  }

  /** `word` is the first step's place in `heap.floats`. Returns how many it wrote. */
  next(location: number, heap: Heap, word: number): number {
    const row = this.end[location];
    if (this.after && row > this.first[location]) takeTimes(this.after, this.first[location], row, heap.floats, word);
    const count = Math.min(STEPS_AHEAD, this.steps.end[location] - row);
    this.first[location] = row;
    this.end[location] = row + count;
    if (count === 0) return 0;
    this.writeSteps(row, count, heap, word);
    if ("delays" in this.pace) writeDelays(this.pace.delays, row, count, heap.floats, word);
    else this.writeCallTimes(this.pace, row, count, heap.floats, word);
    return count;
  }

  private writeSteps(row: number, count: number, { floats, ints }: Heap, first: number): void {
    const { steps } = this;
    const bytes = steps.bytes.page(row);
    const action = steps.action.page(row);
    const id = steps.id.page(row);
    const peer = steps.peer.page(row);
    const call = steps.call.page(row);
    for (let at = row & ROW_MASK, end = at + count, word = first; at < end; at++, word += FLOATS) {
      floats[word + 2] = bytes[at];
      ints[2 * word + 6] = action[at];
      ints[2 * word + 7] = id[at];
      ints[2 * word + 8] = peer[at];
      ints[2 * word + 9] = call[at];
    }
  }

  private writeCallTimes(
    { communication, polls, origin }: Pinned,
    row: number,
    count: number,
    floats: Float64Array,
    first: number,
  ): void {
    const call = this.steps.call.page(row);
    for (let at = row & ROW_MASK, end = at + count, word = first; at < end; at++, word += FLOATS) {
      // The kernel looks only at a call's first step.
      if (word > first && call[at] === call[at - 1]) continue;
      floats[word] = waitingSince(communication, polls, call[at]) - origin;
      floats[word + 1] = communication.calls.leave.get(call[at]) - origin;
    }
  }
}

function writeDelays(delays: Times, row: number, count: number, floats: Float64Array, first: number): void {
  const ticks = delays.ticks.page(row);
  for (let at = row & ROW_MASK, end = at + count, word = first; at < end; at++, word += FLOATS)
    floats[word] = ticks[at];
}

function takeTimes(after: Times, row: number, endRow: number, floats: Float64Array, first: number): void {
  const ticks = after.ticks.writablePage(row);
  for (let at = row & ROW_MASK, end = at + endRow - row, word = first; at < end; at++, word += FLOATS)
    ticks[at] = floats[word];
}
