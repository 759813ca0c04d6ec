import { type Files, InputError, isInputError, plural } from "@rankscope/core";
import { checkLimit, joinPath, nameOf } from "@rankscope/core/internal";
import { max } from "d3-array";
import { isCopy, readContent } from "../bytes/content.js";
import { textOf, withUnixLineEnds } from "../bytes/text.js";
import { METRIC_FOLDER, THREAD_FILE } from "./layout.js";
import { ThreadFileParser } from "./thread-file.js";
import type { Thread, Trial } from "./trial.js";

const MAX_FILE_MIB = 400;

interface ThreadFile {
  readonly path: string;
  readonly isDump: boolean;
  readonly id: readonly [node: number, context: number, thread: number];
  /** For the oldest files, whose first line says only that they hold a counter. */
  readonly metric: string;
}

async function filesIn(folder: string, files: Files): Promise<ThreadFile[]> {
  const metric = METRIC_FOLDER.test(nameOf(folder)) ? nameOf(folder).replace(METRIC_FOLDER, "") : "counter";
  const entries = await files.list(folder);
  const names = new Set(entries.map(({ name }) => name));
  const found = entries.flatMap(({ name, isFolder }): ThreadFile[] => {
    const [, kind, node, context, thread] = (!isFolder && THREAD_FILE.exec(name)) || [];
    if (!kind || isCopy(name, names)) return [];
    const id = [Number(node), Number(context), Number(thread)] as const;
    return [{ path: joinPath(folder, name), isDump: kind.toLowerCase() === "dump", id, metric }];
  });
  const final = found.filter(({ isDump }) => !isDump);
  return (final.length > 0 ? final : found).sort(({ id: a }, { id: b }) => a[0] - b[0] || a[1] - b[1] || a[2] - b[2]);
}

/** The files of each metric. */
async function filesOfRun(folder: string, files: Files): Promise<ThreadFile[][]> {
  const own = await filesIn(folder, files);
  const names = (await files.list(folder)).filter(({ name, isFolder }) => isFolder && METRIC_FOLDER.test(name));
  const byMetric: ThreadFile[][] = [];
  for (const name of names.map(({ name }) => name).sort()) byMetric.push(await filesIn(joinPath(folder, name), files));
  const multi = byMetric.filter((list) => list.length > 0);
  if (own.length === 0 || multi.length === 0) return multi.length > 0 ? multi : [own];
  throw new InputError(
    `${folder}: holds both profile.* files and MULTI__ folders, which TAU writes in different runs. ` +
      "Move the one you mean into a folder of its own.",
  );
}

/** A thread with a damaged file is left out whole, since a part of its timers would add up to a wrong run time. */
async function readFiles(byMetric: readonly ThreadFile[][], trial: Trial, files: Files): Promise<void> {
  const parser = new ThreadFileParser(trial);
  const damage = new Map<Thread, string>();
  for (const { path, id, metric } of byMetric.flat()) {
    checkLimit("locations", id[0] + 1, path);
    const thread = trial.thread(...id);
    try {
      parser.parse(withUnixLineEnds(textOf(await readContent(files, path, MAX_FILE_MIB))), path, thread, metric);
    } catch (error) {
      if (!isInputError(error)) throw error;
      damage.set(thread, error.message.replace(/\.( Copy the file again\.)?$/, ""));
    }
  }
  for (const thread of trial.threads()) {
    if (damage.has(thread) || thread.timers.length === byMetric.length) continue;
    damage.set(thread, `profile.${thread.node}.${thread.context}.${thread.thread} is not in every MULTI__ folder`);
  }
  for (const thread of damage.keys()) thread.timers = [];
  const [cause] = damage.values();
  if (!cause) return;
  if (trial.threads().length === 0) throw new InputError(`${cause}. Copy the profile again, or repeat the run.`);
  trial.statedRanks = max(damage.keys(), ({ node }) => node + 1) ?? 0;
  const message = `${cause}. Left out for damage: ${plural(damage.size, "thread")}, so totals are lower bounds.`;
  trial.warnings.push({ code: "damaged-profile", message, repair: true });
}

export async function readFolder(trial: Trial, files: Files): Promise<void> {
  const byMetric = await filesOfRun(trial.path, files);
  if (byMetric[0][0]?.isDump) {
    const message =
      "There are only dump.* files, which TAU wrote while the program ran. They cover the run until then.";
    trial.warnings.push({ code: "profile-dump", message });
  }
  await readFiles(byMetric, trial, files);
}

/** A thread's file under another name, which no longer tells its rank. */
export function readLoneFile(trial: Trial, files: Files): Promise<void> {
  return readFiles([[{ path: trial.path, isDump: false, id: [0, 0, 0], metric: "counter" }]], trial, files);
}
