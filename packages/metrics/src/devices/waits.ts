import { callPathNamer, PATTERNS, PROFILE, ROOT, type Run } from "@rankscope/core";
import { firstLocations, isCommunicationKernel, regionNameAt, shortName, sum } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { largestFirst, sumProfile, type Totals } from "../profile/totals.js";
import { TimeClass } from "../time-classes.js";
import { waitingBy } from "../waiting.js";
import { type DeviceAccount, deviceAccountOf, type Meanwhile, noMeanwhile } from "./account.js";
import { hasStreams } from "./keys.js";
import { partProfile } from "./part-profile.js";

/** The host's waiting in one function, or at one call path. */
export interface Wait {
  readonly region: string;
  readonly callPath: string[];
  readonly calls: number;
  readonly seconds: number;
  /** Null without a trace of the streams. */
  readonly meanwhile: Meanwhile | null;
}

/** What hosts and devices did in the selected part of a run. */
export interface DeviceUse {
  /** By call path and by function, the longest first. */
  readonly waits: readonly Wait[];
  readonly functions: readonly Wait[];
  /** Null without a trace of the streams. */
  readonly account: DeviceAccount | null;
  /** The seconds that communication kernels wait for other ranks, where no kernel overlaps that. */
  readonly waitedOnDevice: number;
  /** By region. */
  readonly onStreams: Totals;
  /** The share of the run spent waiting in a function, or in all. Each rank's thread that waits longest stands for it. */
  shareOf(region?: string): number;
}

function mergeMeanwhile(waits: readonly Wait[]): Meanwhile | null {
  const merged = noMeanwhile();
  for (const { meanwhile } of waits) {
    if (!meanwhile) return null;
    for (const part of ["busy", "communicating", "copying", "idle", "queued"] as const) merged[part] += meanwhile[part];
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

/** Of a run, or of a part of `whole`. A part's calls may be left uncounted. */
export async function deviceUseOf(run: Run, whole = run): Promise<DeviceUse> {
  const { locations, regions } = run.definitions;
  const isTraced = run.trace !== undefined && hasStreams(run);
  const [profile, { timeClass, owner, ranks }, account] = await Promise.all([
    isTraced && run !== whole ? partProfile(run) : run.get(PROFILE),
    timeBreakdown(whole),
    isTraced ? deviceAccountOf(run, undefined, whole) : null,
  ]);
  const ofKind = (wanted: string): Uint8Array => Uint8Array.from(locations, ({ kind }) => Number(kind === wanted));
  const waitOf = owner.map((node) => (timeClass[node] === TimeClass.deviceWait ? node : -1));
  const waiting = sumProfile(run, profile.callPaths, ranks.length, {
    size: owner.length,
    keyOf: waitOf,
    nested: Uint8Array.from(owner, (node, callPath) => Number(node !== callPath)),
    locations: ofKind("thread"),
  });
  // Score-P names an OpenACC wait after its line, which the call path keeps.
  const functionAt = new Map(waiting.keys.map((node) => [node, regionNameAt(run, node).replace(/@.*/s, "")]));
  const namesOf = callPathNamer(run);
  const waits = largestFirst(waiting, waiting.exclusive).map(
    (node): Wait => ({
      region: functionAt.get(node) as string,
      callPath: namesOf(node),
      calls: waiting.calls[node],
      seconds: waiting.exclusive[node],
      meanwhile: account && (account.meanwhile.get(node) ?? noMeanwhile()),
    }),
  );

  const { first, id, seconds } = profile.callPaths;
  const firstOfRank = firstLocations(run.definitions);
  const secondsIn = (location: number, isWanted: (node: number) => boolean): number => {
    let total = 0;
    for (let row = first[location]; row < first[location + 1]; row++) {
      if (isWanted(id[row])) total += seconds?.exclusive[row] ?? 0;
    }
    return total;
  };
  // A rank's run is as long as its main thread's time, however many of its threads wait.
  const runSeconds = sum(ranks.map((rank) => secondsIn(firstOfRank[rank], () => true)));
  const shareOf = (region?: string): number => {
    const isWanted = (node: number): boolean =>
      waitOf[node] > ROOT && (region === undefined || functionAt.get(waitOf[node]) === region);
    const longest = new Float64Array(run.definitions.ranks);
    for (const [location, { rank, kind }] of locations.entries()) {
      if (kind === "thread") longest[rank] = Math.max(longest[rank], secondsIn(location, isWanted));
    }
    return Math.min(1, sum(longest) / runSeconds);
  };
  const onStreams = sumProfile(run, profile.regions, ranks.length, {
    size: regions.length,
    locations: ofKind("device"),
  });
  const hasPartners = run.definitions.ranks > 1 && regions.some(({ name }) => isCommunicationKernel(name));
  const byPattern = hasPartners ? await waitingBy(run, "pattern") : null;
  const waitedOnDevice = byPattern?.get(PATTERNS.indexOf("wait-at-device-collective")) ?? 0;
  return { waits, functions: byFunction(waits), account, waitedOnDevice, onStreams, shareOf };
}

export interface Work {
  /** Of the instance that takes longest. */
  readonly name: string;
  readonly seconds: number;
}

/** The longest first. The instances of one template count as one, since a sentence gives them the same name. */
export function byShortName(run: Run, secondsByRegion: Iterable<readonly [number, number]>): Work[] {
  const merged = new Map<string, Work>();
  for (const [region, seconds] of [...secondsByRegion].sort((a, b) => b[1] - a[1])) {
    const { name } = run.definitions.regions[region];
    const known = merged.get(shortName(name));
    merged.set(shortName(name), { name: known?.name ?? name, seconds: (known?.seconds ?? 0) + seconds });
  }
  return [...merged.values()].sort((a, b) => b.seconds - a.seconds);
}

export function longestKernels(run: Run, meanwhile: Meanwhile | null): Work[] {
  return byShortName(run, meanwhile?.kernels ?? [])
    .filter(({ seconds }) => seconds > 0)
    .slice(0, 3);
}
