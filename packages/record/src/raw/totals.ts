import { CallTree, type Files, type Location, ProfileBuilder, RegionTable, ROOT, type RunData } from "@rankscope/core";
import { describeRanks, describeRun, rankWarnings, threadLocation } from "./describe.js";
import { type Recording, readRecording } from "./ranks.js";
import { callRegion } from "./sites.js";

/** The calls and time of each MPI function, which are kept at every level and for the whole run. */
export async function readRawTotals(path: string, files: Files): Promise<RunData> {
  return totalsOf(await readRecording(path, files));
}

export function totalsOf(recording: Recording): RunData {
  const { calls } = recording.manifest;
  const regions = new RegionTable();
  const callTree = new CallTree();
  const totals = recording.ranks.map(({ status }) =>
    status
      .numbers("total")
      .filter(([, call, count, time]) => calls[call] !== undefined && count >= 0 && time >= 0)
      .map(([thread, call, count, time]) => ({
        thread,
        callPath: callTree.child(ROOT, regions.add(callRegion(calls[call]))),
        count,
        seconds: time / 1e9,
      })),
  );
  const builder = new ProfileBuilder(callTree, 0);
  const locations: Location[] = [];
  for (const [rank, { status, threads }] of recording.ranks.entries()) {
    const callers = new Set([threads[0], ...totals[rank].map(({ thread }) => thread).sort((a, b) => a - b)]);
    for (const [place, thread] of [...callers].entries()) {
      const own = totals[rank].filter((total) => total.thread === thread);
      const inMpi = own.reduce((sum, { seconds }) => sum + seconds, 0);
      // How long another thread lived is not known.
      const lifetime = place === 0 ? status.number("time") : undefined;
      if (lifetime !== undefined) builder.add(ROOT, 0, [Math.max(0, lifetime / 1e9 - inMpi)]);
      for (const { callPath, count, seconds } of own) builder.add(callPath, count, [seconds]);
      builder.endLocation();
      locations.push(threadLocation(rank, place));
    }
  }
  return {
    definitions: { ...describeRanks(recording), locations, regions: regions.regions, communicators: [], counters: [] },
    callTree,
    profile: builder.finish(),
    metadata: describeRun(recording),
    warnings: rankWarnings(recording),
  };
}
