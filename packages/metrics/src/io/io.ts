import {
  callPathNamer,
  type Finding,
  formatBytes,
  formatBytesPerSecond,
  formatCallPath,
  formatPercent,
  formatRanks,
  formatSeconds,
  type Outcome,
  PROFILE,
  plural,
  type Run,
  SCOPE,
  type Table,
  table,
} from "@rankscope/core";
import { functionAt, functionPaths, minShareOf, selectedSeconds, shortName, sum } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { type FindingsOf, weighBySteps } from "../steps/weigh.js";
import { TIME_CLASSES, TimeClass } from "../time-classes.js";
import { waitingBy } from "../waiting.js";
import { TRANSFERS } from "./keys.js";
import { accessOf, pathsTable } from "./paths.js";
import { FIRST_RMA, OPERATIONS } from "./transfers.js";

/** Below this size, a file operation's fixed cost outweighs its bytes on a parallel file system. */
const SMALL_FILE_BYTES = 64 << 10;
/** Every program reads and writes; below this share of the run, that is no finding. */
const NOTABLE_FILE_SHARE = 0.05;
/** Below this share of the run, files are no finding even where start-up takes most of it. */
const NEGLIGIBLE_SHARE = 0.002;

/** Seconds by call path. Null if that cannot be told, or there is nothing to tell it of. */
type Waiting = ReadonlyMap<number, number> | null;

type Kind = "file" | "one-sided";

/** What one call path moves, or spends on files and windows without moving anything. */
interface Activity {
  readonly node: number;
  readonly kind: Kind;
  readonly operations: Set<string>;
  readonly ranks: Set<number>;
  transfers: number;
  bytes: number;
  bytesWritten: number;
  calls: number;
  seconds: number;
  /** On the location that spent longest. */
  maxSeconds: number;
}

/** With `joinsFamilies`, numbered files are one activity. */
async function activitiesOf(run: Run, joinsFamilies = false): Promise<Activity[]> {
  const [scope, transfers, { callPaths }, { timeClass, owner }] = await Promise.all([
    run.get(SCOPE),
    run.get(TRANSFERS),
    run.get(PROFILE),
    timeBreakdown(run),
  ]);
  const { locations } = run.definitions;
  const hasDevices = locations.some(({ kind }) => kind === "device");
  const activities = new Map<string, Activity>();
  const functions = functionPaths(run);
  const activityAt = (callPath: number, kind: Kind): Activity => {
    const node = joinsFamilies && accessOf(run, callPath) ? functions[callPath] : callPath;
    const activity = activities.get(`${kind} ${node}`) ?? {
      node,
      kind,
      operations: new Set(),
      ranks: new Set(),
      transfers: 0,
      bytes: 0,
      bytesWritten: 0,
      calls: 0,
      seconds: 0,
      maxSeconds: 0,
    };
    activities.set(`${kind} ${node}`, activity);
    return activity;
  };
  for (const [location, { rank, kind: locationKind }] of locations.entries()) {
    for (let row = transfers.first[location]; row < transfers.end[location] && scope.ranks[rank] === 1; row++) {
      const callPath = transfers.callPath.get(row);
      if (scope.callPaths?.[callPath] === 0) continue;
      const operation = transfers.operation.get(row);
      // Score-P stores a copy to or from a device as a put or get on one of its streams; that is not MPI.
      const isOutsideMpi = !TIME_CLASSES[timeClass[callPath]].isMpi && hasDevices;
      if (operation >= FIRST_RMA && (locationKind === "device" || isOutsideMpi)) continue;
      const kind = operation < FIRST_RMA ? "file" : "one-sided";
      const activity = activityAt(owner[callPath], kind);
      activity.operations.add(OPERATIONS[operation]);
      activity.ranks.add(rank);
      activity.transfers += transfers.count.get(row);
      activity.bytes += transfers.bytes.get(row);
      if (OPERATIONS[operation] === "write") activity.bytesWritten += transfers.bytes.get(row);
    }
  }
  for (const [location, { rank }] of locations.entries()) {
    const own = new Map<Activity, number>();
    for (let row = callPaths.first[location]; row < callPaths.first[location + 1]; row++) {
      const node = callPaths.id[row];
      const isFile =
        timeClass[node] === TimeClass.mpiFile ||
        (timeClass[node] === TimeClass.file && timeClass[run.callTree.parent[node]] !== TimeClass.file);
      const kind = isFile ? "file" : timeClass[node] === TimeClass.oneSided ? "one-sided" : undefined;
      // Only a call that does nothing else has a time that belongs to its bytes.
      if (!kind || owner[node] !== node || callPaths.calls[row] === 0) continue;
      const activity = activityAt(node, kind);
      const seconds = callPaths.seconds?.inclusive[row] ?? 0;
      activity.ranks.add(rank);
      activity.calls += callPaths.calls[row];
      activity.seconds += seconds;
      own.set(activity, (own.get(activity) ?? 0) + seconds);
      activity.maxSeconds = Math.max(activity.maxSeconds, own.get(activity) ?? 0);
    }
  }
  return [...activities.values()].sort((a, b) => b.seconds - a.seconds || b.bytes - a.bytes);
}

/** All ranks' bytes over the slowest one's time. Null where the call only starts a transfer, or its time is unknown. */
function rateOf(name: string, { kind, bytes, transfers, maxSeconds }: Activity): number | null {
  const onlyStarts = kind !== "file" || /^(MPI_File_i|aio_|lio_|MPI_(Wait|Test))|_(begin|end)$/.test(name);
  return transfers > 0 && maxSeconds > 0 && !onlyStarts ? bytes / maxSeconds : null;
}

function activityTable(
  run: Run,
  name: string,
  title: string,
  activities: readonly Activity[],
  waiting: Waiting,
  note: string,
): Table {
  const namesOf = callPathNamer(run);
  const rows = activities.map((activity) => {
    const { node, operations, transfers, bytes, calls, seconds, ranks } = activity;
    const callPath = namesOf(node);
    const isCounted = !accessOf(run, node);
    return {
      callPath,
      ranks: ranks.size,
      bytesPerSecond: rateOf(callPath[callPath.length - 1], activity),
      ...(calls > 0 && {
        calls: isCounted ? calls : null,
        seconds,
        waitingSeconds: waiting && (waiting.get(node) ?? 0),
      }),
      ...(transfers > 0 && {
        operation: [...operations].sort().join(", "),
        transfers: isCounted ? transfers : null,
        bytes,
        meanBytes: isCounted ? bytes / transfers : null,
      }),
    };
  });
  return table(
    name,
    title,
    {
      callPath: "callPath",
      operation: { unit: "text", detail: true },
      ranks: { unit: "count", detail: true },
      calls: "count",
      transfers: { unit: "count", detail: true },
      bytes: "bytes",
      meanBytes: { unit: "bytes", label: "Mean size", detail: true },
      seconds: "seconds",
      waitingSeconds: { unit: "seconds", label: "Waiting", detail: rows.every((row) => !row.waitingSeconds) },
      bytesPerSecond: {
        unit: "bytesPerSecond",
        label: "Rate",
        detail: rows.every((row) => row.bytesPerSecond === null),
      },
    },
    rows,
    { detail: rows.length === 0, note },
  );
}

async function waitingAt(run: Run, activities: readonly Activity[]): Promise<Waiting> {
  return activities.length > 0 ? waitingBy(run, "callPath") : null;
}

const isBookkeeping = (callPath: readonly string[] = []): boolean =>
  /(open|close|creat)(64)?$|^(open|close) /.test(callPath.at(-1) ?? "");

/** Waiting in a call is not the files' fault. In `summary`, the wait for one rank's files is left to `causes` too. */
async function fileFindings(
  run: Run,
  activities: readonly Activity[],
  whole: string,
  isSummary: boolean,
): Promise<Finding[]> {
  const waiting = await waitingAt(run, activities);
  const { seconds: runSeconds, ranks: runRanks } = await timeBreakdown(run);
  const least = Math.max(NOTABLE_FILE_SHARE, minShareOf(run)) * runSeconds;
  const namesOf = callPathNamer(run);
  return activities.flatMap((activity) => {
    const { node, kind, bytes, transfers, ranks, maxSeconds } = activity;
    const isSerial = ranks.size === 1 && runRanks.length > 1;
    const waited = waiting?.get(node) ?? 0;
    // The other ranks are taken to wait for a single one, so its time counts for all of them.
    const seconds = isSerial ? maxSeconds * runRanks.length : activity.seconds - waited;
    if (kind !== "file" || seconds <= 0 || seconds < least || (isSerial && waiting && isSummary)) return [];
    const callPath = namesOf(node);
    const busy = waited > 0 ? { ...activity, maxSeconds: seconds / ranks.size } : activity;
    const rate = rateOf(callPath[callPath.length - 1], busy);
    const isCounted = !accessOf(run, node);
    const isSmall = isCounted && transfers > 100 && bytes < SMALL_FILE_BYTES * transfers;
    const where = isSerial ? ` on ${formatRanks([...ranks])} alone` : waited > 0 ? ", waiting aside" : "";
    const moved =
      transfers > 0
        ? ` It moves ${formatBytes(bytes)}${isCounted ? ` in ${plural(transfers, "operation")}` : ""}${rate === null ? "" : `, at ${formatBytesPerSecond(rate)}`}.`
        : "";
    const hint = waiting ? "" : ' "rankscope waits" tells how much of a collective call is waiting.';
    return {
      id: "file-time",
      title: `${formatCallPath([...callPath.slice(-2, -1).map(shortName), functionAt(run, node)])} takes ${formatPercent(seconds / runSeconds)} of ${whole}${where}.${moved}`,
      advice: isSmall
        ? "Gather the data into fewer, larger operations."
        : isSerial
          ? "Let all ranks take part, or let the others go on meanwhile."
          : `${isBookkeeping(callPath) ? "Keep files open, and open fewer of them." : "Do it less often or with less data."}${hint}`,
      seconds,
      callPath,
      ranks: [...ranks],
    };
  });
}

/** The part of `io` in `summary`. It reads the events again only for a part of the run in which files could matter. */
export async function ioFindings(run: Run): Promise<Outcome> {
  const { classes, seconds } = await timeBreakdown(run);
  if (!(classes[TimeClass.mpiFile].seconds + classes[TimeClass.file].seconds > NEGLIGIBLE_SHARE * seconds))
    return { tables: [] };
  const activities = await activitiesOf(run, true);
  const longest = activities.reduce((most, one) => Math.max(most, one.kind === "file" ? one.maxSeconds : 0), 0);
  // Ranks that end early make a part's ranks times seconds less than it seems, hence the half.
  const findingsOf: FindingsOf = async (part, whole) =>
    longest < (NOTABLE_FILE_SHARE / 2) * (await selectedSeconds(part))
      ? []
      : fileFindings(part, await activitiesOf(part, true), whole, true);
  const findings = await weighBySteps(run, await fileFindings(run, activities, "the run", true), findingsOf);
  // Every program has to open its files once.
  return { tables: [], findings: findings.filter(({ part, callPath }) => !(part && isBookkeeping(callPath))) };
}

export async function ioOf(run: Run): Promise<Outcome> {
  const [activities, { seconds: runSeconds }] = await Promise.all([activitiesOf(run), timeBreakdown(run)]);
  const [files, oneSided] = (["file", "one-sided"] as const).map((kind) =>
    activities.filter((activity) => activity.kind === kind),
  );
  const waiting = await waitingAt(run, activities);
  const describe = (what: string, some: readonly Activity[]): string[] => {
    const seconds = sum(some.map((activity) => activity.seconds));
    const moved = some.some(({ transfers }) => transfers > 0)
      ? `moves ${formatBytes(sum(some.map(({ bytes }) => bytes)))}`
      : "has no recorded sizes";
    const took =
      seconds > 0
        ? ` and takes ${formatSeconds(seconds)} over all ranks, ${formatPercent(seconds / runSeconds)} of the run`
        : "";
    const waited = sum(some.map(({ node }) => waiting?.get(node) ?? 0));
    const mostly =
      waited > seconds / 5
        ? ` ${formatPercent(waited / seconds)} of that is waiting for other ranks; "rankscope causes" tells why.`
        : "";
    return some.length > 0 ? [`${what} ${moved}${took}.${mostly}`] : [];
  };
  const sentences = [...describe("File I/O", files), ...describe("One-sided MPI", oneSided)];
  if (sentences.length === 0) sentences.push("No file I/O or one-sided MPI was recorded.");
  const ofRun = await fileFindings(run, await activitiesOf(run, true), "the run", false);
  const findings =
    run.settings.productionSteps === undefined
      ? ofRun
      : await weighBySteps(run, ofRun, async (part, whole) =>
          fileFindings(part, await activitiesOf(part, true), whole, false),
        );
  return {
    verdict: sentences.join(" "),
    tables: [
      pathsTable(run, files),
      activityTable(
        run,
        "files",
        "File I/O",
        files,
        waiting,
        "A rate is all ranks' bytes over the slowest rank's time, waiting included.",
      ),
      activityTable(
        run,
        "oneSided",
        "One-sided MPI",
        oneSided,
        waiting,
        "Data moves until the next fence, flush or unlock, so a put or get has no rate.",
      ),
    ],
    // Where the time is waiting, a lack of findings about files is no clean bill of health.
    findings: findings.length > 0 ? findings : undefined,
    charts:
      files.length > 0
        ? [{ kind: "bar", name: "files", title: "File I/O", table: "files", category: "callPath", values: ["seconds"] }]
        : [],
  };
}
