import { CallTree, type Files, type Location, ProfileBuilder, ROOT, type RunData } from "@rankscope/core";
import { joinPath } from "@rankscope/core/internal";
import { describeRanks, describeRun, rankWarnings, threadLocation } from "./describe.js";
import type { NameFinder } from "./names.js";
import { Lines, type Recording, readRecording, readText } from "./ranks.js";
import { callRegion, resolveSites } from "./sites.js";

interface Total {
  readonly thread: number;
  readonly callPath: number;
  count: number;
  seconds: number;
}

export async function readRawTotals(path: string, files: Files, finder?: NameFinder): Promise<RunData> {
  return totalsOf(await readRecording(path, files), files, finder);
}

/** The calls and time of each MPI function and, by stack, the callers and samples. They cover the whole run. */
export async function totalsOf(recording: Recording, files: Files, finder?: NameFinder): Promise<RunData> {
  const { calls, version } = recording.manifest;
  const { resolver, sites } = await resolveSites(version > 1 ? recording : { ...recording, ranks: [] }, files, finder);
  const callTree = new CallTree();
  const paths = [ROOT];
  const { parent, region } = resolver.frames;
  const pathOf = (frame: number): number => {
    paths[frame] ??= callTree.child(pathOf(parent[frame]), region[frame]);
    return paths[frame];
  };
  const isTotal = (call: number, count: number, time: number): boolean =>
    calls[call] !== undefined && count >= 0 && time >= 0;
  const totals: Total[][] = [];
  for (const [rank, { status }] of recording.ranks.entries()) {
    const file = joinPath(recording.rankFolder, `${rank}.profile`);
    const profile = new Lines(sites[rank] && (await files.stat(file)) ? await readText(files, file) : "");
    const own = new Map<string, Total>();
    const add = (thread: number, callPath: number, count: number, time: number): void => {
      const total = own.get(`${thread} ${callPath}`) ?? { thread, callPath, count: 0, seconds: 0 };
      own.set(`${thread} ${callPath}`, total);
      total.count += count;
      total.seconds += time / 1e9;
    };
    const under = (caller: number, call: number): number =>
      callTree.child(caller, resolver.add(callRegion(calls[call])));
    const called = profile
      .numbers("called")
      .filter(([, site, call, count, time]) => isTotal(call, count, time) && sites[rank].caller[site] >= 0);
    for (const [thread, site, call, count, time] of called)
      add(thread, under(pathOf(sites[rank].caller[site]), call), count, time);
    for (const [thread, site, cpu] of profile.numbers("sampled")) {
      if (sites[rank].sample[site] > 0 && cpu >= 0) add(thread, pathOf(sites[rank].sample[site]), 0, cpu);
    }
    // The stacks are written less often than the totals, so a killed job's last calls have no caller.
    for (const [thread, call, count, time] of status
      .numbers("total")
      .filter(([, ...rest]) => isTotal(rest[0], rest[1], rest[2]))) {
      const placed = called.filter((line) => line[0] === thread && line[2] === call);
      const [rest, restTime] = placed.reduce(([a, b], line) => [a - line[3], b - line[4]], [count, time]);
      if (rest > 0) add(thread, under(ROOT, call), rest, Math.max(0, restTime));
    }
    totals.push([...own.values()]);
  }
  const builder = new ProfileBuilder(callTree, 0);
  const locations: Location[] = [];
  for (const [rank, { status, threads }] of recording.ranks.entries()) {
    const callers = new Set([threads[0], ...totals[rank].map(({ thread }) => thread).sort((a, b) => a - b)]);
    for (const [place, thread] of [...callers].entries()) {
      const own = totals[rank].filter((total) => total.thread === thread);
      const known = own.reduce((sum, { seconds }) => sum + seconds, 0);
      // How long another thread lived is not known.
      const lifetime = place === 0 ? status.number("time") : undefined;
      if (lifetime !== undefined) builder.add(ROOT, 0, [Math.max(0, lifetime / 1e9 - known)]);
      for (const { callPath, count, seconds } of own) builder.add(callPath, count, [seconds]);
      builder.endLocation();
      locations.push(threadLocation(rank, place));
    }
  }
  return {
    definitions: { ...describeRanks(recording), locations, regions: resolver.regions, communicators: [], counters: [] },
    callTree,
    profile: builder.finish(),
    metadata: describeRun(recording),
    warnings: [...rankWarnings(recording), ...resolver.warnings],
  };
}
