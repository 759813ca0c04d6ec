import { type Files, formatPercent, InputError, type Region, type RunData } from "@rankscope/core";
import { checkLimit, nameOf } from "@rankscope/core/internal";
import { max, sum } from "d3-array";
import { mpiRegion, regionNamed } from "../names.js";
import { MpiReport, UNITEMISED } from "../profiles/mpi-report.js";
import { type Frame, parseReport, type Report, type Site, type TaskTime } from "./parse.js";

/** mpiP prints three digits, so sums of its figures are off by up to this share. */
const ROUNDING = 0.01;

/** A concise report names only the ranks with the extremes. The others get what is left, in equal parts. */
function tasksFromStatistics({ statistics }: Report, path: string): Map<number, TaskTime> {
  const [max, mean, min, all] = ["max", "mean", "min", "aggregate"].map((name) => statistics.get(name));
  if (!max || !min || !mean?.app || !all) return new Map();
  const ranks = Math.max(
    Math.round(all.app / mean.app),
    ...[max, min].flatMap((row) => [row.appTask + 1, row.mpiTask + 1]),
  );
  checkLimit("locations", ranks, path);
  const column = (name: "app" | "mpi"): ((rank: number) => number) => {
    const known = new Map([max, min].map((row) => [row[`${name}Task`], row[name]]));
    const others = Math.max(0, all[name] - sum([...known.values()])) / (ranks - known.size);
    return (rank) => known.get(rank) ?? others;
  };
  const [app, mpi] = [column("app"), column("mpi")];
  return new Map(Array.from({ length: ranks }, (_, rank) => [rank, { app: app(rank), mpi: mpi(rank) }]));
}

function callers(stack: readonly Frame[]): Region[] {
  const firstUnknown = stack.findIndex(({ caller }) => caller === "" || caller === "[unknown]");
  return stack
    .slice(0, firstUnknown < 0 ? undefined : firstUnknown)
    .map(({ caller, file, line }) => regionNamed(caller, { paradigm: "user", file: line ? file : undefined }))
    .reverse();
}

function sourceOf({ id }: Site, [frame]: readonly Frame[]): string {
  return frame?.line ? `${nameOf(frame.file)}:${frame.line}` : frame?.file || `site ${id}`;
}

/** What a site's total has beyond its rows by rank. */
interface Rest {
  calls: number;
  seconds: number;
  bytes: number;
}

/** Adds the rows by rank, and returns by call path what they leave of the totals. */
function addSites({ sites, stacks }: Report, run: MpiReport): Map<number, Rest> {
  const rests = new Map<number, Rest>();
  for (const site of sites.values()) {
    const stack = stacks.get(site.id) ?? [];
    const callPath = run.callPath([...callers(stack), mpiRegion(site.call)]);
    const rows = [...site.byRank].filter(([, { seconds }]) => seconds >= 0);
    for (const [rank, { calls, seconds, messages, bytes, minBytes, maxBytes }] of rows) {
      run.rank(rank).calls.push({ callPath, calls, seconds });
      if (bytes > 0) run.addMessages(callPath, { rank, messages, bytes, minBytes, maxBytes, seconds });
    }
    const { total } = site;
    const [calls, seconds, bytes] = (["calls", "seconds", "bytes"] as const).map((name) =>
      sum(rows.map(([, row]) => row[name])),
    );
    const isItemised = rows.length > 0 && !(total.calls > calls);
    if (!isItemised && !(total.seconds >= 0)) continue;
    run.addToSite({
      ...(isItemised ? { calls, seconds } : { calls: total.calls, seconds: total.seconds }),
      callPath,
      source: sourceOf(site, stack),
      maxSeconds: total.maxSeconds,
      bytes: total.bytes || bytes || Number.NaN,
      ranks: isItemised ? rows.map(([rank]) => rank) : [],
    });
    if (isItemised) continue;
    const rest = rests.get(callPath) ?? { calls: 0, seconds: 0, bytes: 0 };
    rest.calls += total.calls - calls;
    rest.seconds += Math.max(0, total.seconds - seconds);
    rest.bytes += Math.max(0, total.bytes - bytes) || 0;
    rests.set(callPath, rest);
  }
  return rests;
}

/** Shares out totals that have no rows by rank, by the MPI time that each rank has not accounted for. */
function addRests(rests: ReadonlyMap<number, Rest>, tasks: ReadonlyMap<number, TaskTime>, run: MpiReport): void {
  checkLimit("callPaths", rests.size * tasks.size, run.path);
  const unexplained = [...tasks].map(([rank, { mpi }]) =>
    Math.max(0, mpi - sum(run.rank(rank).calls.map((row) => row.seconds))),
  );
  const whole = sum(unexplained);
  const shared = sum([...rests.values()].map(({ seconds }) => seconds));
  let before = 0;
  let unnamed = 0;
  for (const [at, [rank, { mpi }]] of [...tasks].entries()) {
    const share = whole > 0 ? unexplained[at] / whole : 1 / tasks.size;
    // Rounding the running sum keeps the parts whole and their total exact.
    const part = (count: number): number => Math.round(count * (before + share)) - Math.round(count * before);
    for (const [callPath, { calls, seconds, bytes }] of share > 0 ? rests : []) {
      run.rank(rank).calls.push({ callPath, calls: part(calls), seconds: seconds * share });
      if (bytes > 0)
        run.addMessages(callPath, { rank, messages: part(calls), bytes: part(bytes), seconds: seconds * share });
    }
    before += share;
    const seconds = unexplained[at] - shared * share;
    if (seconds <= 2 * ROUNDING * mpi) continue;
    run.rank(rank).calls.push({ callPath: run.callPath([UNITEMISED]), calls: Number.NaN, seconds });
    unnamed += seconds;
  }
  const ofMpi = (seconds: number): string =>
    formatPercent(seconds / Math.max(seconds, sum([...tasks.values()].map(({ mpi }) => mpi))));
  if (shared > 0) {
    const message =
      `For ${ofMpi(shared)} of the MPI time the report has totals but no figures by rank. Those totals are right, ` +
      "but their split among the ranks is an estimate. mpiP's -v option reports every rank.";
    run.warnings.push({ code: "estimated-ranks", message, blind: true });
  }
  if (unnamed > 0) {
    const message = `The report names no call for ${ofMpi(unnamed)} of the MPI time, shown as "${UNITEMISED.name}".`;
    run.warnings.push({ code: "unitemised-mpi", message });
  }
}

export async function readMpip(path: string, files: Files): Promise<RunData> {
  const report = await parseReport(path, files);
  const tasks = report.tasks.size > 0 ? report.tasks : tasksFromStatistics(report, path);
  if (tasks.size === 0) {
    throw new InputError(`${path}: the table of each task's time is missing or cut short. Copy the whole report.`);
  }
  const run = new MpiReport(path);
  for (const [name, value] of report.metadata) run.metadata.set(name, value);
  for (const [rank, node] of report.hosts) run.rank(rank).node = node;
  for (const [rank, { app }] of tasks) run.rank(rank).seconds = app;
  if (!report.isComplete) {
    const message = `${path} is cut short. Figures from the missing tables are estimated or unknown.`;
    run.warnings.push({ code: "damaged-profile", message, repair: true });
  }
  addRests(addSites(report, run), tasks, run);
  return run.finish(max(report.hosts.keys(), (rank) => rank + 1) ?? 0);
}
