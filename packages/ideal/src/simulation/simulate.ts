import { type Heap, runKernel } from "@rankscope/engine";
import { kernel as module } from "../kernel.generated.js";
import type { Times } from "../replay/timeline.js";
import { Collectives } from "./collectives.js";
import { Routes } from "./routes.js";
import type { Schedule } from "./schedule.js";
import type { Script } from "./script.js";
import type { Habits, Setup } from "./setup.js";
import { type Pace, StepFeed } from "./step-feed.js";

/** As in assembly/simulation/simulation.ts. */
interface Kernel {
  setLibrary(overhead: number, eagerLimit: number, isForced: boolean, bufferBytes: number, isByteStream: boolean): void;
  setLinks(longestRoute: number, hasBursts: boolean, burstTicks: number, negligibleTicks: number): void;
  setCast(
    isPinned: boolean,
    locations: number,
    ranks: number,
    messages: number,
    instances: number,
    joins: number,
  ): void;
  setMeeting(join: number, size: number): void;
  addWalker(location: number, rank: number, steps: number): void;
  allocate(bytes: number): number;
  createSchedule(size: number, steps: number, contention: number, ...arrays: number[]): number;
  play(actors: number): number;
  lastMark(): number;
  unfinishedCall(location: number): number;
}

export interface Simulated {
  /** When the last location reached its Mark, in ticks from the start. */
  readonly end: number;
  /** The calls that wait for ever. */
  readonly stuck: readonly number[];
}

/** A message that holds a link for less than this share of the latency, with a whole node sending, meets no contention. */
const NEGLIGIBLE = 0.05;
/** The engine swaps in optimised code only between calls. */
const ACTORS_IN_A_CALL = 4096;

/** What the kernel asks in assembly/simulation/host.ts. Some answers are built with its own functions. */
function hostOf(
  heap: () => Heap,
  exports: () => Kernel,
  script: Script,
  setup: Setup,
  routes: Routes,
  pace: Pace,
  after?: Times,
): WebAssembly.ModuleImports {
  const copy = (array: Int32Array | Float64Array | Uint8Array): number => {
    const address = exports().allocate(array.byteLength) >>> 0;
    heap().bytes.set(new Uint8Array(array.buffer, array.byteOffset, array.byteLength), address);
    return address;
  };
  const install = (size: number, contention: number, schedule: Schedule | undefined): number => {
    if (!schedule) return exports().createSchedule(size, -1, contention);
    const { first, target, targetStep, share, receives } = schedule;
    return exports().createSchedule(
      size,
      target.length,
      contention,
      ...[first, target, targetStep, share, receives].map(copy),
    );
  };
  const collectives = new Collectives(script.collectives, setup, install, copy);
  const feed = new StepFeed(script.steps, pace, after);
  return {
    nextSteps: (location: number, into: number) => feed.next(location, heap(), into >>> 3),
    linksBetween: (source: number, target: number, into: number) =>
      routes.links(source, target, heap().ints.subarray(into >>> 2, (into >>> 2) + routes.longest)),
    latencyBetween: (source: number, target: number) => routes.latency(source, target),
    ticksPerByteBetween: (source: number, target: number) => routes.ticksPerByte(source, target),
    isHeld: "holdRule" in pace ? pace.holdRule() : () => true,
    scheduleFor: (instance: number) => collectives.scheduleFor(instance),
    ranksOf: (instance: number) => collectives.ranksOf(instance),
    rootOf: (instance: number) => script.collectives.root[instance],
    closedFormTicks: (instance: number) => collectives.closedFormSeconds(instance) * script.ticksPerSecond,
  };
}

/** Plays a script on a network. `after`, alongside the steps, is given the time at which each step is done. */
export function simulate(script: Script, setup: Setup, habits: Habits, pace: Pace, after?: Times): Simulated {
  const { steps, ticksPerSecond, rankOf, firstMessage, joinSizes, collectives } = script;
  const { network, nodeOfRank, forcesEagerLimit = false } = setup;
  const { bufferBytes, isByteStream, burstBytes } = habits;
  const routes = new Routes(setup, ticksPerSecond);
  const locations = [...rankOf.keys()];
  let current: Kernel;
  const host = (heap: () => Heap): WebAssembly.ModuleImports =>
    hostOf(heap, () => current, script, setup, routes, pace, after);
  return runKernel(module, { inputs: {}, host }, (kernel: Kernel) => {
    current = kernel;
    const negligibleTicks = (NEGLIGIBLE * network.latency * ticksPerSecond) / network.ranksPerNode;
    kernel.setLibrary(
      network.overhead * ticksPerSecond,
      network.eagerLimit,
      forcesEagerLimit,
      bufferBytes,
      isByteStream,
    );
    kernel.setLinks(routes.longest, burstBytes > 0, (burstBytes * ticksPerSecond) / network.bandwidth, negligibleTicks);
    const [messages, instances] = [firstMessage[locations.length], collectives.root.length];
    kernel.setCast("holdRule" in pace, locations.length, nodeOfRank.length, messages, instances, joinSizes.length);
    for (let join = 0; join < joinSizes.length; join++) kernel.setMeeting(join, joinSizes[join]);
    for (const at of locations.toReversed()) kernel.addWalker(at, rankOf[at], steps.end[at] - steps.first[at]);
    while (kernel.play(ACTORS_IN_A_CALL));
    return {
      end: kernel.lastMark(),
      stuck: locations.map((at) => kernel.unfinishedCall(at)).filter((call) => call >= 0),
    };
  });
}
