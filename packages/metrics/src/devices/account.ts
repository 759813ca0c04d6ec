import { type Run, SCOPE } from "@rankscope/core";
import { EXTENTS, firstLocations, streamWorkOf } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { TimeClass } from "../time-classes.js";
import { eachStay } from "./activity.js";
import { Coverage } from "./coverage.js";
import { Device, slicesOf } from "./device.js";
import { IdleTime, LOOK_BACK } from "./idle.js";
import { DEVICE_ACTIVITY } from "./keys.js";

/** One rank's time, from its first event to its last. Busy and idle add up to that; the others are parts of them. */
export interface RankAccount {
  readonly rank: number;
  busySeconds: number;
  idleSeconds: number;
  /** While a kernel other than a communication kernel ran. */
  kernelSeconds: number;
  communicationSeconds: number;
  /** While a communication kernel ran, and no other kernel. */
  exposedCommunicationSeconds: number;
  /** Idle before the device's first work and after its last. */
  idleAtEndsSeconds: number;
}

/** What the devices did while the host waited at one call path. Times are in seconds. */
export interface Meanwhile {
  /** By region. Kernels on different streams may overlap. */
  readonly kernels: Map<number, number>;
  /** While at least one kernel ran. A copy is no kernel. */
  busy: number;
  /** While only communication kernels ran, only copies, and nothing. */
  communicating: number;
  copying: number;
  idle: number;
  /** The part of `idle` in which a stream held work that did not start. */
  queued: number;
}

export const noMeanwhile = (): Meanwhile => ({
  kernels: new Map(),
  busy: 0,
  communicating: 0,
  copying: 0,
  idle: 0,
  queued: 0,
});

/** The selected part of a trace, as its devices saw it. */
export interface DeviceAccount {
  /** For the ranks whose streams have any work. */
  readonly ranks: readonly RankAccount[];
  readonly idle: Pick<IdleTime, "ticks" | "launchGaps">;
  /** By the call path of the wait. */
  readonly meanwhile: ReadonlyMap<number, Meanwhile>;
  /** By a stream's region: the seconds for which at least one thread waited while it ran. */
  readonly awaited: ReadonlyMap<number, number>;
  /** The seconds for which a main thread computed while its device only communicated, or held work that did not start. */
  readonly computing: Readonly<Pick<Meanwhile, "communicating" | "queued">>;
}

const addTo = (totals: Map<number, number>, key: number, value: number): unknown =>
  totals.set(key, (totals.get(key) ?? 0) + value);

function addSpan(account: RankAccount, device: Device, from: number, to: number, ticksPerSecond: number): void {
  const { busy } = device;
  const seconds = (coverage: Coverage): number => coverage.within(from, to) / ticksPerSecond;
  const inner = Math.max(0, Math.min(to, busy.end[busy.length - 1]) - Math.max(from, busy.start[0]));
  account.busySeconds += seconds(busy);
  account.idleSeconds += (to - from - busy.within(from, to)) / ticksPerSecond;
  account.kernelSeconds += seconds(device.kernels);
  account.communicationSeconds += seconds(device.communication);
  account.exposedCommunicationSeconds +=
    (device.kernelsOrCommunication.within(from, to) - device.kernels.within(from, to)) / ticksPerSecond;
  account.idleAtEndsSeconds += (to - from - inner) / ticksPerSecond;
}

type Stretch = readonly [from: number, to: number];

async function computeAccount(run: Run, stretch: Stretch | undefined, whole: Run): Promise<DeviceAccount> {
  const [activity, scope, extents, { timeClass, owner }] = await Promise.all([
    run.get(DEVICE_ACTIVITY),
    run.get(SCOPE),
    run.get(EXTENTS),
    timeBreakdown(whole),
  ]);
  const { definitions, ticksPerSecond } = run;
  const kinds = definitions.regions.map(streamWorkOf);
  const first = firstLocations(definitions);
  const idle = new IdleTime(run, activity, timeClass);
  const ranks: RankAccount[] = [];
  const meanwhile = new Map<number, Meanwhile>();
  const awaited = new Map<number, number>();
  const computing = { communicating: 0, queued: 0 };

  const addComputing = (
    { kernelsOrCommunication, kernels, communication, queued }: Device,
    main: number,
    from: number,
    to: number,
  ): void => {
    if (communication.length + queued.length === 0) return;
    eachStay(activity, main, from, to, (node, start, end) => {
      if (timeClass[node] !== TimeClass.computation || scope.callPaths?.[node] === 0) return;
      computing.communicating +=
        (kernelsOrCommunication.within(start, end) - kernels.within(start, end)) / ticksPerSecond;
      computing.queued += queued.within(start, end) / ticksPerSecond;
    });
  };

  const addWait = (device: Device, node: number, start: number, end: number): void => {
    const during = meanwhile.get(node) ?? noMeanwhile();
    meanwhile.set(node, during);
    const [any, all, kernels] = [device.busy, device.kernelsOrCommunication, device.kernels].map((coverage) =>
      coverage.within(start, end),
    );
    during.busy += all / ticksPerSecond;
    during.communicating += (all - kernels) / ticksPerSecond;
    during.copying += (any - all) / ticksPerSecond;
    during.idle += (end - start - any) / ticksPerSecond;
    during.queued += device.queued.within(start, end) / ticksPerSecond;
    device.eachWork(start, end, (region, ticks) => {
      if (kinds[region] !== "copy") addTo(during.kernels, region, ticks / ticksPerSecond);
    });
  };

  const addWaits = (device: Device, threads: readonly number[], from: number, to: number): void => {
    const [starts, ends]: number[][] = [[], []];
    for (const thread of threads) {
      eachStay(activity, thread, from, to, (node, start, end) => {
        if (timeClass[node] !== TimeClass.deviceWait || scope.callPaths?.[node] === 0) return;
        addWait(device, owner[node], start, end);
        starts.push(start);
        ends.push(end);
      });
    }
    // Pairing the k-th start with the k-th end leaves the union of the intervals as it is.
    const waiting = new Coverage();
    const sortedEnds = Float64Array.from(ends).sort();
    for (const [at, start] of Float64Array.from(starts).sort().entries()) waiting.add(start, sortedEnds[at]);
    for (let at = 0; at < waiting.length; at++) {
      device.eachWork(waiting.start[at], waiting.end[at], (region, ticks) =>
        addTo(awaited, region, ticks / ticksPerSecond),
      );
    }
  };

  for (let rank = 0; rank < definitions.ranks; rank++) {
    const locations = Array.from({ length: first[rank + 1] - first[rank] }, (_, k) => first[rank] + k);
    const streams = locations.filter((stream) => activity.work.end[stream] > activity.work.first[stream]);
    if (scope.ranks[rank] === 0 || streams.length === 0) continue;
    const threads = locations.filter((at) => at === first[rank] || definitions.locations[at].kind === "thread");
    const seen = [...threads, ...streams]
      .map((at) => extents.locations[at])
      .filter(({ start }) => !Number.isNaN(start));
    const earliest = seen.reduce((time, { start }) => Math.min(time, start), Number.POSITIVE_INFINITY);
    const latest = seen.reduce((time, { end }) => Math.max(time, end), earliest);
    const from = Math.max(earliest, scope.window?.from[rank] ?? earliest, stretch?.[0] ?? earliest);
    const to = Math.max(from, Math.min(latest, scope.window?.to[rank] ?? latest, stretch?.[1] ?? latest));
    const account: RankAccount = {
      rank,
      busySeconds: 0,
      idleSeconds: 0,
      kernelSeconds: 0,
      communicationSeconds: 0,
      exposedCommunicationSeconds: 0,
      idleAtEndsSeconds: 0,
    };
    ranks.push(account);
    for (const [start, end] of slicesOf(activity.work, streams, from, to)) {
      const device = new Device(activity.work, streams, kinds, start - LOOK_BACK * ticksPerSecond, end);
      // With --within, the device counts while the main thread is in that region.
      const spans = new Coverage();
      if (!scope.callPaths) spans.add(start, end);
      else eachStay(activity, threads[0], start, end, (node, ...stay) => scope.callPaths?.[node] && spans.add(...stay));
      for (let span = 0; span < spans.length; span++) {
        addSpan(account, device, spans.start[span], spans.end[span], ticksPerSecond);
        idle.add(device, threads, spans.start[span], spans.end[span]);
      }
      addWaits(device, threads, start, end);
      addComputing(device, threads[0], start, end);
    }
  }
  return { ranks, idle, meanwhile, awaited, computing };
}

const accounts = new WeakMap<Run, Promise<DeviceAccount>>();

/**
 * A wait is laid against every stream of its rank, as few traces say which it is for. `stretch` narrows the selection
 * further, in ticks. Calls are classed as in `whole`, which `run` is a part of.
 */
export function deviceAccountOf(run: Run, stretch?: Stretch, whole = run): Promise<DeviceAccount> {
  if (stretch || whole !== run) return computeAccount(run, stretch, whole);
  const account = accounts.get(run) ?? computeAccount(run, undefined, run);
  accounts.set(run, account);
  return account;
}
