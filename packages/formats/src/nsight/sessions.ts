// Which exports are one run: those that were recorded at the same time, and hold different ranks.
import { type Files, isInputError, readBytes } from "@rankscope/core";
import { folderOf, joinPath, nameOf } from "@rankscope/core/internal";
import { HEAD_BYTES } from "../bytes/content.js";
import { naturalOrder } from "../spans/ranks.js";
import { Database, type Field, NULL } from "./database.js";
import { isNsightExport } from "./layout.js";

/** After a file's name in a run's path: "and those recorded with it". */
const AND_OTHERS = "*";
/** In seconds. The ranks of one job may start to record this far apart, however short their recordings are. */
const LAUNCH_SPREAD = 60;

/** A global id holds a machine, a process and a thread, in 16, 24 and 24 bits. That is too many for a double. */
export const processOf = (column: string): Field => [column, "? >> 24"];
export const threadOf = (column: string): Field => [column, "? & 0xffffff"];

export interface Session {
  readonly path: string;
  /** When the file's time 0 was, since 1970, and the recording's length. All are 0 where it does not say. */
  readonly seconds: number;
  readonly nanoseconds: number;
  readonly lengthSeconds: number;
  /** The rank in MPI_COMM_WORLD, by process. */
  readonly ranks: ReadonlyMap<number, number>;
}

export async function sessionOf(database: Database, path: string): Promise<Session> {
  const session = { path, seconds: 0, nanoseconds: 0, lengthSeconds: 0, ranks: new Map<number, number>() };
  const epoch: Field[] = [
    ["utcEpochNs", "? / 1000000000"],
    ["utcEpochNs", "? % 1000000000"],
  ];
  await database.each("TARGET_INFO_SESSION_START_TIME", epoch, ([seconds, nanoseconds]) => {
    if (seconds !== NULL) Object.assign(session, { seconds, nanoseconds });
  });
  await database.each("ANALYSIS_DETAILS", ["duration"], ([duration]) => {
    session.lengthSeconds = Math.max(session.lengthSeconds, duration / 1e9);
  });
  await database.each("MPI_RANKS", [processOf("globalTid"), "rank"], ([process, rank]) => {
    if (rank >= 0) session.ranks.set(process, rank);
  });
  return session;
}

const startOf = ({ seconds, nanoseconds }: Session): number => seconds + nanoseconds / 1e9;

/** For each export in a folder: those of its run. One that cannot be read is left to say so itself. */
async function runsIn(folder: string, files: Files): Promise<Map<string, Session[]>> {
  const sessions: Session[] = [];
  for (const { name, isFolder } of await files.list(folder)) {
    const path = joinPath(folder, name);
    try {
      if (!isFolder && !name.startsWith(".") && isNsightExport(path, await readBytes(files, path, HEAD_BYTES)))
        sessions.push(await Database.use(files, path, (database) => sessionOf(database, path)));
    } catch (error) {
      if (!isInputError(error)) throw error;
    }
  }
  const runs: { sessions: Session[]; ranks: Set<number> }[] = [];
  for (const session of sessions.sort((a, b) => startOf(a) - startOf(b) || naturalOrder(a.path, b.path))) {
    const own = [...session.ranks.values()];
    const run = runs.findLast(({ sessions: [first], ranks }) => {
      const apart = startOf(session) - startOf(first);
      if (own.length === 0) return ranks.size === 0 && apart > 0 && apart < first.lengthSeconds;
      return (
        ranks.size > 0 && apart < Math.max(LAUNCH_SPREAD, first.lengthSeconds) && !own.some((one) => ranks.has(one))
      );
    });
    if (!run) runs.push({ sessions: [session], ranks: new Set(own) });
    run?.sessions.push(session);
    for (const rank of own) run?.ranks.add(rank);
  }
  for (const run of runs) run.sessions.sort((a, b) => naturalOrder(a.path, b.path));
  return new Map(runs.flatMap((run) => run.sessions.map(({ path }) => [nameOf(path), run.sessions] as const)));
}

/** By the listing of a folder, each of whose files is asked about. */
const listings = new WeakMap<ReadonlySet<string>, Promise<Map<string, Session[]>>>();

/** A file that the user named brings others along only if it holds ranks of MPI. */
export async function runOfExport(
  file: string,
  siblings: ReadonlySet<string> | undefined,
  files: Files,
): Promise<string> {
  const runs = (siblings && listings.get(siblings)) ?? runsIn(folderOf(file), files);
  if (siblings) listings.set(siblings, runs);
  const run = (await runs).get(nameOf(file)) ?? [];
  return run.length > 1 && (siblings || run[0].ranks.size > 0) ? run[0].path + AND_OTHERS : file;
}

/** The files that a path from `runOfExport` stands for. */
export async function exportsOfRun(path: string, files: Files): Promise<string[]> {
  if (await files.stat(path)) return [path];
  const first = path.slice(0, -AND_OTHERS.length);
  return (await runsIn(folderOf(path), files)).get(nameOf(first))?.map((session) => session.path) ?? [first];
}
