import {
  callPathNamer,
  type Finding,
  formatCallPath,
  formatList,
  formatPercent,
  formatSeconds,
  type Outcome,
  PROFILE,
  type Run,
  regionNameAt,
  shortName,
  table,
} from "@rankscope/core";
import { timeBreakdown } from "../breakdown.js";
import { largestFirst, sumProfile, type Totals } from "../profile/totals.js";
import { minShareOf } from "../run-time.js";
import { sum } from "../statistics.js";
import { TimeClass } from "../time-classes.js";
import { deviceWaitOf, hasDevices, isAsynchronousCopy } from "./calls.js";
import { kernelRegions, type Meanwhile, overlapWaits } from "./overlap.js";

/** Far above the few microseconds that it takes to queue a copy. */
const BLOCKED_CALL_SECONDS = 100e-6;

/** The host's waiting in one function, or at one call path. */
interface Wait {
  readonly region: string;
  readonly callPath: string[];
  readonly calls: number;
  readonly seconds: number;
  /** Null without a trace of the streams. */
  readonly meanwhile: Meanwhile | null;
}

function mergeMeanwhile(waits: readonly Wait[]): Meanwhile | null {
  const merged: Meanwhile = { kernels: new Map(), busy: 0 };
  for (const { meanwhile } of waits) {
    if (!meanwhile) return null;
    merged.busy += meanwhile.busy;
    for (const [region, seconds] of meanwhile.kernels)
      merged.kernels.set(region, (merged.kernels.get(region) ?? 0) + seconds);
  }
  return merged;
}

/** The heaviest call path of each function stands for all of them. */
function byFunction(waits: readonly Wait[]): Wait[] {
  return [...new Set(waits.map(({ region }) => region))]
    .map((region) => waits.filter((wait) => wait.region === region))
    .map((same) => ({
      ...same[0],
      calls: sum(same.map(({ calls }) => calls)),
      seconds: sum(same.map(({ seconds }) => seconds)),
      meanwhile: mergeMeanwhile(same),
    }))
    .sort((a, b) => b.seconds - a.seconds);
}

function longestKernels(run: Run, meanwhile: Meanwhile | null): [name: string, seconds: number][] {
  return [...(meanwhile?.kernels ?? [])]
    .filter(([, seconds]) => seconds > 0)
    .sort((a, b) => b[1] - a[1])
    .slice(0, 3)
    .map(([region, seconds]) => [run.definitions.regions[region].name, seconds]);
}

function findingOf(run: Run, { region, callPath, seconds, meanwhile }: Wait, share: number): Finding {
  const kernels = longestKernels(run, meanwhile).filter(([, spent]) => spent >= seconds / 50);
  const names = formatList(kernels.map(([name, spent]) => `${shortName(name)} (${formatSeconds(spent)})`));
  const isBusy = !meanwhile || meanwhile.busy >= seconds / 2;
  const ran = !meanwhile
    ? ""
    : isBusy && names
      ? ` Meanwhile it runs ${names}.`
      : ` Kernels run for ${formatPercent(meanwhile.busy / seconds)} of that time${names && `, chiefly ${names}`}.`;
  const where =
    callPath.length > 1 ? `, most of all under ${formatCallPath(callPath.slice(-3, -1).map(shortName))}` : "";
  return {
    id: "device-wait",
    title: `${formatPercent(share)} of the run is spent waiting for a device in ${region}${where}.${ran}`,
    advice: isBusy
      ? "The device sets the pace. Speed up its kernels, or give the host work or communication to do meanwhile."
      : deviceWaitOf(region) === "blocking copy"
        ? "The time goes into the copies. Copy less or in fewer pieces, from pinned memory, and asynchronously."
        : "The time goes into copies or into the calls themselves. Synchronise less often.",
    seconds,
    callPath,
  };
}

/** A copy that is asynchronous by name blocks all the same if the host's memory is not pinned. */
function slowCopyFindings(run: Run, onHost: Totals, runSeconds: number): Finding[] {
  const { regions } = run.definitions;
  return onHost.keys
    .filter((id) => isAsynchronousCopy(regions[id].name))
    .map((id) => ({ name: regions[id].name, seconds: onHost.exclusive[id], calls: onHost.calls[id] }))
    .filter(({ seconds, calls }) => seconds >= minShareOf(run) * runSeconds && seconds > BLOCKED_CALL_SECONDS * calls)
    .map(({ name, seconds, calls }) => ({
      id: "blocking-async-copy",
      title: `${formatPercent(seconds / runSeconds)} of the run is spent in ${name}, which should return at once but takes ${formatSeconds(seconds / calls)} a call. It is not counted as waiting for a device.`,
      advice: "Such a copy blocks when the host's buffer is not pinned. Allocate it as pinned memory.",
      seconds,
      callPath: [name],
    }));
}

export async function devicesOf(run: Run): Promise<Outcome> {
  const { locations, regions } = run.definitions;
  const hasStreams = locations.some(({ kind }) => kind === "device");
  const [profile, { timeClass, owner, ranks }, overlaps] = await Promise.all([
    run.get(PROFILE),
    timeBreakdown(run),
    run.trace && hasStreams ? overlapWaits(run) : null,
  ]);
  const ofKind = (wanted: string): Uint8Array => Uint8Array.from(locations, ({ kind }) => Number(kind === wanted));
  const onHost = sumProfile(run, profile.callPaths, ranks.length, {
    size: owner.length,
    keyOf: owner.map((node) => (timeClass[node] === TimeClass.deviceWait ? node : -1)),
    nested: Uint8Array.from(owner, (node, callPath) => Number(node !== callPath)),
    locations: ofKind("thread"),
  });
  const namesOf = callPathNamer(run);
  const waits = largestFirst(onHost, onHost.exclusive).map(
    (node): Wait => ({
      // Score-P names an OpenACC wait after its line, which the call path keeps.
      region: regionNameAt(run, node).replace(/@.*/s, ""),
      callPath: namesOf(node),
      calls: onHost.calls[node],
      seconds: onHost.exclusive[node],
      meanwhile: overlaps && (overlaps.get(node) ?? { kernels: new Map(), busy: 0 }),
    }),
  );
  const functions = byFunction(waits);
  const all = mergeMeanwhile(waits);
  const total = sum(waits.map(({ seconds }) => seconds));
  // A rank's run is as long as its main thread's, however many of its threads wait.
  const mainThreads = Uint8Array.from(locations, ({ rank }, location) =>
    Number(locations[location - 1]?.rank !== rank),
  );
  const runSeconds = sumProfile(run, profile.callPaths, ranks.length, {
    size: 1,
    keyOf: new Int32Array(owner.length),
    locations: mainThreads,
  }).exclusive[0];
  const byRegion = (kind: string): Totals =>
    sumProfile(run, profile.regions, ranks.length, { size: regions.length, locations: ofKind(kind) });
  const onStreams = byRegion("device");
  const isKernel = new Set(kernelRegions(run));
  const kernels = largestFirst(onStreams, onStreams.exclusive)
    .filter((id) => isKernel.has(id))
    .map((id) => ({
      kernel: regions[id].name,
      calls: onStreams.calls[id],
      seconds: onStreams.exclusive[id],
      awaitedSeconds: all && overlaps && (all.kernels.get(id) ?? 0),
    }));
  const cells = (wait: Wait): Omit<Wait, "meanwhile"> & { kind?: string; kernelSeconds?: number; kernel?: string } => ({
    ...wait,
    kind: deviceWaitOf(wait.region),
    kernelSeconds: wait.meanwhile?.busy,
    kernel: longestKernels(run, wait.meanwhile)[0]?.[0],
  });
  const columns = {
    kind: { unit: "text", detail: true },
    calls: "count",
    seconds: "seconds",
    kernelSeconds: { unit: "seconds", label: "Kernels ran", detail: !overlaps },
    kernel: { unit: "text", label: "Chiefly", detail: !overlaps },
  } as const;
  return {
    verdict:
      total > 0
        ? `The host waits for a device for ${formatSeconds(total)} over all ranks, ${formatPercent(Math.min(1, total / runSeconds))} of the run.`
        : hasDevices(run)
          ? "No waiting for a device was recorded."
          : "This run has no device streams, and no calls that wait for one.",
    tables: [
      table("deviceWaits", "Waiting for a device", { region: "text", ...columns }, functions.map(cells), {
        topRows: 3,
        detail: total === 0,
      }),
      table(
        "callPaths",
        "By call path",
        { callPath: "callPath", ...columns, kernel: { ...columns.kernel, detail: true } },
        waits.map(cells),
        { topRows: 5, detail: total === 0 },
      ),
      table(
        "kernels",
        "Kernels",
        {
          kernel: "text",
          calls: "count",
          seconds: "seconds",
          awaitedSeconds: { unit: "seconds", label: "Host waited", detail: !overlaps },
        },
        kernels,
        { detail: kernels.length === 0 },
      ),
    ],
    findings: [
      ...functions
        .filter(({ seconds }) => seconds > 0 && seconds >= minShareOf(run) * runSeconds)
        .map((wait) => findingOf(run, wait, Math.min(1, wait.seconds / runSeconds))),
      ...slowCopyFindings(run, byRegion("thread"), runSeconds),
    ],
    charts:
      kernels.length > 0
        ? [
            {
              kind: "bar",
              name: "kernels",
              title: "Kernels",
              table: "kernels",
              category: "kernel",
              values: ["seconds"],
            },
          ]
        : [],
  };
}
