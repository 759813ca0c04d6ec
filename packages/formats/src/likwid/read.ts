import { type Files, InputError, type RunData, type Warning } from "@rankscope/core";
import { sum } from "@rankscope/core/internal";
import { readReport } from "../counter-report.js";
import { type CountedThread, counterRun, type RegionCounts, WHOLE_RUN } from "../counter-run.js";
import { MEMORY_VOLUME, type Measurement, parseSections } from "./tables.js";

/**
 * Joins the groups of events that took turns in a region. LIKWID leaves each count as it was in its own turns, so it is
 * scaled up here to the time of all.
 */
function joinGroups(groups: readonly Measurement[], coverage: Map<string, number>): RegionCounts {
  const seconds = sum(groups.map((group) => group.seconds ?? Number.NaN));
  const counted = new Map<string, { value: number; share: number }>();
  for (const group of groups) {
    for (const [event, value] of group.values) {
      if (!coverage.has(event)) coverage.set(event, 0);
      if (Number.isNaN(value)) continue;
      const before = counted.get(event) ?? { value: 0, share: 0 };
      const share = seconds > 0 ? (group.seconds as number) / seconds : 1 / groups.length;
      counted.set(event, { value: before.value + value, share: before.share + share });
    }
  }
  const values = new Map<string, number>();
  for (const [event, { value, share }] of counted) {
    if (share === 0) continue;
    const whole = share > 1 - 1e-9 ? 1 : share;
    values.set(event, value / whole);
    coverage.set(event, Math.min(coverage.get(event) || 1, whole));
  }
  const calls = sum(groups.map((group) => group.calls));
  return { calls, seconds: Number.isNaN(seconds) ? null : seconds, values };
}

/** A memory controller's events are read by one thread of each socket, and the others may print no value. */
function fillUncore(threads: readonly CountedThread[]): CountedThread[] {
  const eventsOf = new Map<string, Map<string, number>>();
  for (const { regions } of threads) {
    for (const [region, { values }] of regions) {
      const zeros = eventsOf.get(region) ?? new Map();
      for (const event of values.keys()) zeros.set(event, 0);
      eventsOf.set(region, zeros);
    }
  }
  const filled = ([region, counts]: [string, RegionCounts]): [string, RegionCounts] => [
    region,
    { ...counts, values: new Map([...(eventsOf.get(region) ?? []), ...counts.values]) },
  ];
  return threads.map((thread) => ({ ...thread, regions: new Map([...thread.regions].map(filled)) }));
}

export async function readLikwid(path: string, files: Files): Promise<RunData> {
  const text = await readReport(files, path);
  /** By thread, then region, then group. */
  const measured = new Map<string, Map<string, Map<string, Measurement>>>();
  for (const { region = WHOLE_RUN, group, threads } of parseSections(text, path)) {
    for (const [heading, measurement] of threads) {
      if (measurement.values.size === 0) continue;
      const regions = measured.get(heading) ?? new Map<string, Map<string, Measurement>>();
      const groups = regions.get(region) ?? new Map<string, Measurement>();
      if (groups.has(group)) {
        throw new InputError(`${path}: "${region}" is reported twice on ${heading}. Give each run a file of its own.`);
      }
      measured.set(heading, regions.set(region, groups.set(group, measurement)));
    }
  }
  if (measured.size === 0) throw new InputError(`${path}: LIKWID's table of events is empty. Copy the whole output.`);

  const coverage = new Map<string, number>();
  const threads = [...measured].map(([heading, regions]): CountedThread => {
    const [, host, rank = 0, cpu] = /^(.+)[:_](\d+)[:_](\d+)$/.exec(heading) ?? [];
    const joined = [...regions].map(
      ([region, groups]) => [region, joinGroups([...groups.values()], coverage)] as const,
    );
    return { name: host ? `HWThread ${cpu}` : heading, rank: Number(rank), host, regions: new Map(joined) };
  });
  threads.sort((a, b) => a.rank - b.rank);
  const gap = threads.findIndex(({ rank }, at) => rank > (threads[at - 1]?.rank ?? -1) + 1);
  if (gap >= 0) {
    throw new InputError(`${path}: rank ${(threads[gap - 1]?.rank ?? -1) + 1} has no column. Copy the whole output.`);
  }

  const warnings: Warning[] = [];
  if (threads.some(({ regions }) => [...regions.values()].some(({ seconds }) => seconds === null))) {
    const message = "The output ends before a table's run time, so rates are unknown and events may be missing.";
    warnings.push({ code: "truncated", message, repair: true });
  }
  const processor = /^"?CPU name:["\s,;]+([^\n",;]+)/im.exec(text)?.[1].trim();
  return counterRun(path, {
    threads: fillUncore(threads),
    coverage,
    units: new Map([[MEMORY_VOLUME, "GB"]]),
    metadata: processor ? { processor } : {},
    warnings,
  });
}
