import {
  type Counter,
  type Files,
  formatCount,
  InputError,
  type Location,
  type Region,
  type RunData,
  type Warning,
} from "@rankscope/core";
import { checkLimit, formatList, joinPath, shortName } from "@rankscope/core/internal";
import { loopProperty } from "../loops/property.js";
import { joinCommunicators } from "./communicators.js";
import { type RawThread, type RawTrace, rawDecoder } from "./decoder.js";
import { describeRanks, describeRun, rankWarnings, threadLocation } from "./describe.js";
import { alignClocks, findExtent } from "./extent.js";
import type { NameFinder } from "./names.js";
import { type Recording, readRecording } from "./ranks.js";
import { callRegion, resolveSites, type SiteTable } from "./sites.js";
import { findUnpaired } from "./skipped.js";
import { stitchedClock } from "./stitch.js";
import { totalsOf } from "./totals.js";
import { planWindows } from "./windows.js";

/** The time that the recorder took for itself. */
const RECORDER_REGION: Region = { name: "(recorder)", paradigm: "measurement" };

const someOf = (names: readonly string[]): string =>
  formatList(names.length > 4 ? [...names.slice(0, 3), `${names.length - 3} more`] : names);

/** What the recorder left out on purpose, or could not get. */
function omissions({ ranks }: Recording, sites: readonly SiteTable[], regions: readonly Region[]): Warning[] {
  const distinct = (key: string): string[] => [...new Set(ranks.flatMap(({ definitions }) => definitions.all(key)))];
  const refused = (reason: string): string[] =>
    distinct("no-counter").flatMap((line) => (line.endsWith(` ${reason}`) ? line.split(" ", 1) : []));
  const throttled = ranks.flatMap(({ definitions }, rank) =>
    definitions.numbers("throttled").flatMap(([site]) => regions[sites[rank].region[site]]?.name ?? []),
  );
  const thinned = ranks.reduce((sum, { status }) => sum + (status.number("thinned") ?? 0), 0);
  const messages = {
    "recording-throttled":
      throttled.length > 0 &&
      `Tiny, frequent functions were throttled: ${someOf([...new Set(throttled)].map(shortName))}. ` +
        "Their later calls count for their callers.",
    "recording-thinned":
      thinned > 0 &&
      `${formatCount(thinned)} one-sided calls came too fast to trace each. Their time, transfers and bytes are ` +
        "estimated from samples, and only raw/totals.json has their true numbers of calls.",
    "recording-counters-denied":
      refused("denied").length > 0 &&
      `The kernel does not allow counting ${someOf(refused("denied"))}. ` +
        "An administrator can allow it with: sysctl kernel.perf_event_paranoid=2",
    "recording-counters-missing":
      refused("missing").length > 0 &&
      `This processor or virtual machine cannot count ${someOf(refused("missing"))}, so the run was recorded without.`,
    "recording-lacks-samples":
      distinct("no-samples").length > 0 &&
      `Samples are missing, so computation counts for the callers of MPI: ${distinct("no-samples")[0]}.`,
    "recording-hidden-tasks":
      ranks.some(({ status }) => status.text("hidden-tasks") !== undefined) &&
      "The program uses OpenMP tasks, which GCC's runtime runs inside barriers unseen, so waiting at OpenMP barriers " +
        "is an upper bound. LLVM's runtime (libomp) reports them.",
  };
  return Object.entries(messages).flatMap(([code, message]) => (message ? { code, message } : []));
}

/** Reads a raw trace's definitions, given its manifest. Events are read when something asks for them. */
export async function readRawTrace(path: string, files: Files, finder?: NameFinder): Promise<RunData> {
  const recording = await readRecording(path, files);
  const { folder, manifest, ranks } = recording;
  if (manifest.level === "profile") return totalsOf(recording, files);
  const { resolver, sites } = await resolveSites(recording, files, finder);
  const clocks = alignClocks(ranks);
  const extent = findExtent(recording, clocks);
  // Totals count a call when it ends, so they lack the one in which a job died.
  const called = new Set(ranks.flatMap(({ status }) => status.numbers("total").map(([, call]) => call)));
  const isKnown = ranks.every(({ status }) => status.text("finalized") !== undefined);
  const callRegions = Int32Array.from(manifest.calls, (name, call) =>
    !isKnown || called.has(call) ? resolver.add(callRegion(name)) : -1,
  );
  const communicators = joinCommunicators(ranks);
  const unpaired = findUnpaired(ranks, communicators);
  const counterNames = [...new Set(ranks.flatMap(({ definitions }) => definitions.all("counter")))];

  const locations: Location[] = [];
  const parts: RawThread[] = [];
  const sizes: number[] = [];
  for (const [rank, { threads, definitions, status }] of ranks.entries()) {
    for (const [place, thread] of threads.entries()) {
      const file = joinPath(recording.rankFolder, `${rank}.${thread}.events`);
      const size = (await files.stat(file))?.size;
      const written = status.numbers("bytes").find(([number]) => number === thread)?.[1] ?? 0;
      locations.push(threadLocation(rank, place));
      sizes.push(size ?? 0);
      parts.push({
        path: size === undefined ? undefined : file,
        damage: (size ?? 0) < written ? `${file} is ${size === undefined ? "missing" : "cut short"}` : undefined,
        rank,
        isMain: place === 0,
        clock: clocks[rank],
        communicators: communicators.local[rank],
        sites: sites[rank],
        counters: definitions.all("counter").map((name) => counterNames.indexOf(name)),
        unpaired: place === 0 ? unpaired[rank] : undefined,
      });
    }
  }
  checkLimit("locations", locations.length, path);
  if (sizes.every((size) => size === 0)) {
    throw new InputError(
      `${folder}: no events were recorded, as when a run ends before --start-after. ` +
        `Its MPI totals are in ${joinPath(folder, "totals.json")}.`,
    );
  }

  const costRegion = manifest.version > 1 ? resolver.add(RECORDER_REGION) : -1;
  const prelude =
    manifest.version > 1 && manifest.sample
      ? {
          frame: resolver.standIn("code before MPI_Init"),
          calls: ["MPI_Init", "MPI_Init_thread"].map((name) => manifest.calls.indexOf(name)),
        }
      : undefined;
  const { regions, frames } = resolver;
  const plan = await planWindows(ranks, parts, clocks, communicators, extent.end, files);
  const { isKilled } = extent;
  const end = plan && Number.isFinite(extent.end) ? stitchedClock(plan.stitching)(extent.end) : extent.end;
  const shared: RawTrace = {
    callRegions,
    costRegion,
    prelude,
    groups: communicators.groups,
    frames,
    isSampled: manifest.sample,
    end,
    isKilled,
    stitching: plan?.stitching,
  };
  const planned = plan ? parts.map((part, at) => ({ ...part, unpaired: undefined, paired: plan.paired[at] })) : parts;
  const counters = counterNames.map(
    (name): Counter => ({ name, accumulated: true, ...(name.endsWith("-clock") && { unit: "ns" }) }),
  );
  const described = describeRanks(recording, plan?.stitching.share);
  const hasStacks = manifest.level === "callpath" && !plan;
  const loops = hasStacks ? await loopProperty(shared, parts, sizes, manifest.calls, files) : {};
  return {
    definitions: {
      ...described,
      rankProperties: { ...described.rankProperties, ...loops },
      locations,
      regions,
      communicators: communicators.definitions,
      counters,
    },
    trace: { ticksPerSecond: 1e9, decoder: rawDecoder, shared, parts: planned, bytes: Float64Array.from(sizes) },
    metadata: { ...describeRun(recording), ...(plan && { "traced share": plan.stitching.share.toPrecision(4) }) },
    warnings: [
      ...rankWarnings(recording),
      ...extent.warnings,
      ...(plan ? [plan.warning] : []),
      ...resolver.warnings,
      ...omissions(recording, sites, regions),
    ],
  };
}
