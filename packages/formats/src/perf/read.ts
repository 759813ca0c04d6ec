import { type Files, InputError, type RunData, type Warning } from "@rankscope/core";
import { min } from "d3-array";
import { readReport } from "../counter-report.js";
import { type CountedThread, counterRun, WHOLE_RUN } from "../counter-run.js";
import { linesByRank } from "./labels.js";
import { type Count, looksLikeCount, parseDecimal, parsePlain, parseRecord, trailingPercent } from "./lines.js";

interface Output {
  readonly counts: Count[];
  /** One for each report in the layout for people. */
  readonly commands: string[];
  readonly elapsed: number[];
  /** The numbers of lines that hold a count in a form that is not known. */
  readonly unread: number[];
  /** The ranks that a launcher wrote before the counts. */
  readonly labels: Set<number>;
}

const HEADER = /Performance counter stats for (.*?)(?: \(\d+ runs\))?:?$/i;
const INTERVAL_HEADER = /^#\s+time\s.*counts/i;
const ELAPSED = /^(\S+(?:\s\d{3}\S*)*)(?: \+- \S+)?\s+seconds time elapsed/i;
const LAUNCHER = /^'?(?:\S*\/)?(?:mpirun|mpiexec|srun|aprun|jsrun|orterun)\b/;

function parseOutput(text: string): Output {
  const output: Output = { counts: [], commands: [], elapsed: [], unread: [], labels: new Set() };
  const { counts, commands, elapsed, unread, labels } = output;
  let hasIntervals = false;
  for (const { text: line, number, rank } of linesByRank(text)) {
    const [command, seconds] = [HEADER.exec(line)?.[1], ELAPSED.exec(line)?.[1]];
    if (command !== undefined) commands.push(command.replace(/^'(.*)'$/, "$1"));
    else if (seconds !== undefined) elapsed.push(parseDecimal(seconds) ?? Number.NaN);
    else if (INTERVAL_HEADER.test(line)) hasIntervals = true;
    else {
      const isInReport = hasIntervals || commands.length > elapsed.length;
      const count = parseRecord(line) ?? (isInReport ? parsePlain(line) : undefined);
      // An event with two metrics has its share of the time on the second one's line.
      const percent = line.startsWith("#") && counts.length > 0 ? trailingPercent(line) : undefined;
      if (count) labels.add(rank);
      if (count) counts.push(count);
      else if (percent) counts.push({ ...(counts.pop() as Count), coverage: (parseDecimal(percent) ?? 100) / 100 });
      else if (looksLikeCount(line, commands.length > elapsed.length)) unread.push(number);
    }
  }
  // With -I, whatever has no time is the program's output or a --summary of the intervals.
  const timed = counts.filter(({ time }) => time !== undefined);
  return timed.length > 0 ? { ...output, counts: timed, commands: [], elapsed: [] } : output;
}

/**
 * Shares the counts out among the processes that printed them, whose lines may be interleaved. Of two counts of one
 * event in one process, as when it leads two groups, the first is kept.
 */
function byProcess({ counts, commands }: Output, path: string): Count[][] {
  const repeats = new Map<string, Count[]>();
  for (const count of counts) {
    const key = `${count.time} ${count.part} ${count.event}`;
    if (!repeats.get(key)?.push(count)) repeats.set(key, [count]);
  }
  const fewest = min(repeats.values(), ({ length }) => length) ?? counts.length;
  const processes = Math.max(commands.length, fewest);
  const isUneven = [...repeats.values()].some(({ length }) => length % processes !== 0);
  if (isUneven || new Set(commands).size > 1 || (processes > 1 && LAUNCHER.test(commands[0] ?? ""))) {
    throw new InputError(
      `${path}: its ${processes} reports are not those of one run's ranks, or one of them is cut short. ` +
        "Give each run a file of its own, with perf stat -o FILE.",
    );
  }
  return Array.from({ length: processes }, (_, process) =>
    [...repeats.values()].map((same) => same[(process * same.length) / processes]),
  );
}

/** -x and -j print no elapsed time, but it follows from other lines. */
function impliedSeconds(counts: readonly Count[]): number | null {
  const { time } = counts[counts.length - 1];
  if (time !== undefined) return time;
  const duration = counts.find(({ event }) => /^duration_time\b/.test(event))?.value;
  if (duration) return duration / 1e9;
  const clock = counts.find(({ value, cpusUtilized }) => value && cpusUtilized);
  // Fewer than three digits would make every rate wrong by several percent.
  if (!clock?.value || !clock.cpusUtilized || clock.cpusUtilized.replace(/^[0.,]+|\D/g, "").length < 3) return null;
  const cpuSeconds = clock.value * (clock.unit?.toLowerCase().startsWith("ms") ? 1e-3 : 1e-9);
  return cpuSeconds / (parseDecimal(clock.cpusUtilized) as number);
}

function threadOf(counts: readonly Count[], rank: number, elapsed: number | undefined): CountedThread {
  const values = new Map<string, number>();
  for (const { event, value } of counts) if (value !== null) values.set(event, (values.get(event) ?? 0) + value);
  const seconds = elapsed !== undefined && elapsed >= 0 ? elapsed : impliedSeconds(counts);
  return { name: "All threads", rank, regions: new Map([[WHOLE_RUN, { calls: 1, seconds, values }]]) };
}

export async function readPerfStat(path: string, files: Files): Promise<RunData> {
  const output = parseOutput(await readReport(files, path));
  const { counts, commands, elapsed, unread } = output;
  const unreadable = `${path}, line ${unread[0]}: this is not a count as perf stat writes it.`;
  if (counts.every(({ value }) => value === null) && unread.length > 0) {
    throw new InputError(`${unreadable} Give the file as perf wrote it.`);
  }
  if (counts.length === 0) {
    throw new InputError(`${path}: perf stat's report has no counts. Record it again, without --metric-only.`);
  }
  const threads = byProcess(output, path).map((ofProcess, rank) => threadOf(ofProcess, rank, elapsed[rank]));

  const coverage = new Map<string, number>();
  const units = new Map<string, string>();
  for (const { event, value, unit, coverage: share } of counts) {
    // An interval or a CPU in which nothing ran reads "not counted", which says nothing about the others.
    const known = coverage.get(event) ?? 0;
    coverage.set(event, value === null ? known : Math.min(known || 1, Math.max(share, 1e-4)));
    if (unit) units.set(event, unit);
  }
  const warnings: Warning[] = [];
  if (threads.length > 1 && !threads.every(({ rank }) => output.labels.has(rank))) {
    const message = `The file holds ${threads.length} reports. They are read as the ranks of one run, numbered in the file's order.`;
    warnings.push({ code: "several-reports", message });
  }
  if (commands.length > elapsed.length) {
    const message = 'A report ends before its "seconds time elapsed", so events may be missing.';
    warnings.push({ code: "truncated", message, repair: true });
  }
  if (unread.length > 0) {
    const message = `${unreadable} It is left out${unread.length > 1 ? `, with ${unread.length - 1} more like it` : ""}, so events may be missing.`;
    warnings.push({ code: "unread-lines", message, repair: true });
  }
  return counterRun(path, {
    threads,
    coverage,
    units,
    warnings,
    metadata: commands[0] ? { command: commands[0] } : {},
  });
}
