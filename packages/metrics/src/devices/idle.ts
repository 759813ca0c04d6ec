import { ROOT, type Run } from "@rankscope/core";
import { firstNear } from "@rankscope/core/internal";
import { TIME_CLASSES, TimeClass } from "../time-classes.js";
import { type Activity, eachStay } from "./activity.js";
import type { Device } from "./device.js";

/** What the host does while its device has no work. */
export const IDLE_CAUSES = [
  "host computation",
  "launching small kernels",
  "data loader",
  "MPI",
  "file I/O",
  "allocating memory",
  "synchronising and copying",
  "other calls of the runtime",
  "work already queued",
  "MPI start-up and shutdown",
  "measurement",
] as const;
export type IdleCause = (typeof IDLE_CAUSES)[number];
const causeNumber = (cause: IdleCause): number => IDLE_CAUSES.indexOf(cause);
const [COMPUTING, LAUNCHING, QUEUED, RUNTIME] = (
  ["host computation", "launching small kernels", "work already queued", "other calls of the runtime"] as const
).map(causeNumber);

/** In seconds. A gap is put down to launching if it is as short as a launch, or if it is short and follows a small kernel. */
const LAUNCH = 20e-6;
const SMALL_KERNEL = 200e-6;
const SHORT_GAP = 1e-3;
/** How far before an interval its device must be known, to tell the cause of its first gap. */
export const LOOK_BACK = SHORT_GAP + SMALL_KERNEL;

const LOADER = /DataLoader|\bdata_?load|IteratorGetNext/i;
const ALLOCATION = /^(cuda|cu|hip)(Host|Mem)?(Malloc|Alloc|Free|(Un)?[rR]egister)/;

function causeOfClass(timeClass: number): IdleCause | undefined {
  if (timeClass === TimeClass.initFinalize) return "MPI start-up and shutdown";
  if (TIME_CLASSES[timeClass].isMpi) return "MPI";
  if (timeClass === TimeClass.deviceWait) return "synchronising and copying";
  return timeClass === TimeClass.file ? "file I/O" : timeClass === TimeClass.measurement ? "measurement" : undefined;
}

/** Sums the devices' idle time by what their hosts did meanwhile. */
export class IdleTime {
  /** Ticks, by cause and then by call path. */
  readonly ticks: readonly Float64Array[];
  /** How many gaps are put down to launching. */
  launchGaps = 0;
  /** By call path. The outermost region that has a cause passes it on. */
  private readonly causeAt: Uint8Array;
  private readonly isInRuntime: Uint8Array;
  private lastLaunch = -1;

  constructor(
    private readonly run: Run,
    private readonly activity: Activity,
    timeClass: Uint8Array,
  ) {
    const { callTree, definitions } = run;
    const ofRegion = definitions.regions.map(({ name }): IdleCause | undefined =>
      LOADER.test(name) ? "data loader" : ALLOCATION.test(name) ? "allocating memory" : undefined,
    );
    this.causeAt = new Uint8Array(callTree.length);
    for (let node = ROOT + 1; node < callTree.length; node++) {
      const own = ofRegion[callTree.region[node]] ?? causeOfClass(timeClass[node]) ?? "host computation";
      this.causeAt[node] = this.causeAt[callTree.parent[node]] || causeNumber(own);
    }
    this.isInRuntime = callTree.under((region) => definitions.regions[region].paradigm === "device");
    this.ticks = IDLE_CAUSES.map(() => new Float64Array(callTree.length));
  }

  /** Adds the gaps of a device between two times. `threads` are those of its rank, the main one first. */
  add({ busy, opener, queued }: Device, threads: readonly number[], from: number, to: number): void {
    const { activity, causeAt, isInRuntime, ticks } = this;
    const { ticksPerSecond } = this.run;
    const [main] = threads;
    const launchers = threads.filter((thread) => activity.launches.end[thread] > activity.launches.first[thread]);
    let cause = COMPUTING;
    let thread = main;
    const charge = (callPath: number, start: number, end: number): void => {
      if (cause === QUEUED) ticks[QUEUED][ROOT] += end - start;
      else ticks[causeAt[callPath] || cause || (isInRuntime[callPath] ? RUNTIME : COMPUTING)][callPath] += end - start;
    };
    // A thread that is in no region waits to be given work, as PyTorch's does between two backward passes.
    const chargeOwnOrMain = (callPath: number, start: number, end: number): void => {
      if (callPath === ROOT && thread !== main) eachStay(activity, main, start, end, charge);
      else charge(callPath, start, end);
    };
    for (let next = busy.firstAfter(from); next <= busy.length; next++) {
      const start = next > 0 ? busy.end[next - 1] : Number.NEGATIVE_INFINITY;
      const end = next < busy.length ? busy.start[next] : Number.POSITIVE_INFINITY;
      if (start >= to) break;
      const gap = (end - start) / ticksPerSecond;
      const worked = (start - busy.start[next - 1]) / ticksPerSecond;
      cause = gap < LAUNCH || (gap < SHORT_GAP && worked < SMALL_KERNEL) ? LAUNCHING : COMPUTING;
      thread = main;
      const id = next < busy.length ? activity.work.launch.get(opener[next]) : -1;
      for (const launcher of id < 0 ? [] : launchers) {
        const time = this.launchTime(launcher, id);
        if (time === undefined) continue;
        thread = launcher;
        if (time < start - LAUNCH * ticksPerSecond) cause = QUEUED;
      }
      if (cause === QUEUED) queued.add(start, end);
      if (cause === LAUNCHING && start >= from) this.launchGaps++;
      eachStay(activity, thread, Math.max(from, start), Math.min(to, end), chargeOwnOrMain);
    }
  }

  /** A runtime numbers its calls in their order. */
  private launchTime(thread: number, id: number): number | undefined {
    const { launches } = this.activity;
    const row = firstNear(
      launches.first[thread],
      launches.end[thread],
      this.lastLaunch,
      (at) => launches.id.get(at) >= id,
    );
    this.lastLaunch = row;
    return row < launches.end[thread] && launches.id.get(row) === id ? launches.time.get(row) : undefined;
  }
}
