import { type Files, formatRanks, InputError, isInputError, plural, type RunData } from "@rankscope/core";
import { folderOf, joinPath } from "@rankscope/core/internal";
import { max } from "d3-array";
import { mpiRegion, regionNamed } from "../names.js";
import { MpiReport, UNITEMISED } from "../profiles/mpi-report.js";
import { firstFileOfJob, rankOfFile } from "./layout.js";
import { parseRankFile, type RankFile } from "./parse.js";

function addCalls({ routines, callers }: RankFile, rank: number, run: MpiReport): void {
  const { calls: rows } = run.rank(rank);
  const rest = new Map(routines.map(({ call, calls, seconds }) => [call, { calls, seconds }]));
  for (const { call, caller, isAddress, calls, seconds } of callers) {
    const total = rest.get(call);
    if (!total) continue;
    if (isAddress) {
      const site = { calls, seconds, maxSeconds: Number.NaN, bytes: Number.NaN, ranks: [rank] };
      run.addToSite({ ...site, callPath: run.callPath([mpiRegion(call)]), source: caller });
      continue;
    }
    // Rounding must not let the parts exceed the routine's total.
    const part = { calls: Math.min(calls, total.calls), seconds: Math.min(seconds, total.seconds) };
    rows.push({ ...part, callPath: run.callPath([regionNamed(caller, { paradigm: "user" }), mpiRegion(call)]) });
    total.calls -= part.calls;
    total.seconds -= part.seconds;
  }
  for (const [call, { calls, seconds }] of rest) {
    if (calls > 0 || seconds > 1e-9) rows.push({ callPath: run.callPath([mpiRegion(call)]), calls, seconds });
  }
}

/** The MPI time that a report states beyond its routines', which have three decimals each. */
function unlistedSeconds({ routines, mpiSeconds = 0 }: RankFile): number {
  const rest = routines.reduce((left, { seconds }) => left - seconds, mpiSeconds);
  return rest > 0.001 * (routines.length + 1) + 0.01 * mpiSeconds ? rest : 0;
}

function addMessages({ routines, sizes }: RankFile, rank: number, run: MpiReport): void {
  const listed = new Map<string, number>();
  for (const { call, calls } of sizes) listed.set(call, (listed.get(call) ?? 0) + calls);
  // A routine's average stands in for its sizes where those are missing or cut short.
  const bySize = new Set(routines.filter(({ call, calls }) => listed.get(call) === calls).map(({ call }) => call));
  const rows = [
    ...sizes.filter(({ call }) => bySize.has(call)),
    ...routines.filter(({ call, meanBytes }) => meanBytes > 0 && !bySize.has(call)),
  ];
  for (const { call, calls, meanBytes, seconds } of rows) {
    const region = mpiRegion(call);
    if (region.name.startsWith("MPI_File_")) continue;
    const received = Number(/^MPI_(I?m?recv|Recv_init|Get)$/i.test(region.name));
    run.addMessages(run.callPath([region]), {
      rank,
      received,
      messages: calls,
      bytes: Math.round(calls * meanBytes),
      seconds,
    });
  }
}

/** By rank. A damaged file is left out if there are others. */
async function readJob(path: string, files: Files, run: MpiReport): Promise<Map<number, RankFile>> {
  const folder = folderOf(path);
  const siblings = rankOfFile(path) === undefined ? [] : await files.list(folder);
  const paths = siblings
    .map(({ name }) => joinPath(folder, name))
    .filter((file) => firstFileOfJob(file) === firstFileOfJob(path));
  const reports = new Map<number, RankFile>();
  const damage: string[] = [];
  for (const file of paths.length > 0 ? paths.sort() : [path]) {
    try {
      const report = await parseRankFile(file, files);
      if (report.routines.length === 0) throw new InputError(`${file}: lists no MPI routine. Copy the whole report.`);
      reports.set(report.rank ?? rankOfFile(file) ?? 0, report);
    } catch (error) {
      if (!isInputError(error)) throw error;
      damage.push(error.message);
    }
  }
  if (reports.size === 0) throw new InputError(damage[0]);
  if (damage.length > 0) {
    const message = `Left out for damage: ${plural(damage.length, "file")}. ${damage[0]}`;
    run.warnings.push({ code: "damaged-profile", message, repair: true });
  }
  return reports;
}

export async function readIbm(path: string, files: Files): Promise<RunData> {
  const run = new MpiReport(path);
  const reports = await readJob(path, files, run);
  const summary = [...reports.values()].find((report) => report.summary.size > 0)?.summary ?? new Map<never, never>();
  for (const [rank, { mpiSeconds, seconds, host }] of summary) {
    Object.assign(run.rank(rank), { seconds, node: host });
    if (reports.has(rank)) continue;
    run.rank(rank).calls.push({ callPath: run.callPath([UNITEMISED]), calls: Number.NaN, seconds: mpiSeconds });
  }
  const incomplete: number[] = [];
  for (const [rank, report] of reports) {
    run.rank(rank).seconds = report.seconds ?? run.rank(rank).seconds;
    addCalls(report, rank, run);
    addMessages(report, rank, run);
    const seconds = unlistedSeconds(report);
    if (seconds === 0) continue;
    run.rank(rank).calls.push({ callPath: run.callPath([UNITEMISED]), calls: Number.NaN, seconds });
    incomplete.push(rank);
  }
  if (incomplete.length > 0) {
    const message =
      `The routines listed for ${formatRanks(incomplete.sort((a, b) => a - b))} add up to less than the total ` +
      `communication time, so a line may be lost. The rest is shown as "${UNITEMISED.name}".`;
    run.warnings.push({ code: "damaged-profile", message, repair: true });
  }

  const itemised = [...reports.keys()].sort((a, b) => a - b);
  if (run.ranks.size > reports.size) {
    const message =
      `Calls and message sizes are known only for ${formatRanks(itemised)}. The MPI time of the others is shown as ` +
      `"${UNITEMISED.name}". SAVE_ALL_TASKS=yes makes every rank write a report.`;
    run.warnings.push({ code: "unitemised-mpi", message });
  }
  const untimed = itemised.filter((rank) => Number.isNaN(run.rank(rank).seconds));
  if (untimed.length > 0) {
    const message =
      `The report of ${formatRanks(untimed)} stops before its elapsed time. Only MPI time is counted there, ` +
      "so the run time is a lower bound and the MPI share an upper bound.";
    run.warnings.push({ code: "damaged-profile", message, repair: true, blind: true });
  }
  return run.finish(max(reports.values(), ({ ranks }) => ranks) ?? 0);
}
