// The folder of one job's finished shards. Its name says what they are of, and which process has them.
import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { InputError, type Portable } from "@rankscope/core";
import { type Job, messageOf } from "@rankscope/core/internal";
import { version } from "../../package.json";
import { type Sources, stampOf } from "./layout.js";
import { encodeRecord, readRecords } from "./records.js";

const KEPT = "kept";

/** The files of the portable functions in `value`. A plugin that was edited must not get its old results. */
function modulesIn(value: unknown): string[] {
  if (!Array.isArray(value) && (value as object | null)?.constructor !== Object) return [];
  const { module } = value as Partial<Portable<unknown>>;
  // After a "#" comes the plugin that the module loads.
  const urls = typeof module === "string" ? module.split("#").filter((url) => url.startsWith("file:///")) : [];
  return [...urls.map((url) => fileURLToPath(url)), ...Object.values(value as object).flatMap(modulesIn)];
}

function fingerprint({ task, shared, inputs }: Job<unknown, unknown, unknown>): string {
  const hash = createHash("sha256");
  const code = [version, process.version, modulesIn([task, shared]).map(stampOf)];
  for (const value of [code, process.cwd(), task, shared, ...inputs]) {
    for (const piece of encodeRecord(value)) hash.update(piece);
  }
  return hash.digest("hex").slice(0, 24);
}

/** Whether a folder was left on purpose, or by a process on this host that was killed. */
function isAbandoned(owner: string): boolean {
  const [pid, host] = owner.split("@");
  if (owner === KEPT || host !== os.hostname()) return owner === KEPT;
  try {
    return !process.kill(Number(pid), 0);
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ESRCH";
  }
}

export function finishedShards(folder: string): string[] {
  return fs.readdirSync(folder).filter((name) => name.endsWith(".shard"));
}

function isCurrent(shard: string): boolean {
  try {
    const [sources] = readRecords(shard) as Iterable<Sources>;
    return Object.entries(sources).every(([file, stamp]) => stampOf(file) === stamp);
  } catch {
    return false;
  }
}

/** Tasks that are being cancelled may still be writing, and no result depends on the folder's end. */
export function discard(folder: string): void {
  try {
    fs.rmSync(folder, { recursive: true, force: true, maxRetries: 3 });
  } catch {}
}

/** Moves an earlier attempt's shards into `folder`. One shard's call paths build on another's, so it is all or none. */
function adopt(earlier: string, folder: string): void {
  const taken = path.join(folder, "earlier");
  try {
    if (fs.lstatSync(earlier).uid !== fs.statSync(folder).uid) return;
    fs.renameSync(earlier, taken);
  } catch {
    // Another process was faster.
    return;
  }
  const shards = finishedShards(taken);
  if (shards.every((name) => isCurrent(path.join(taken, name)))) {
    for (const name of shards) fs.renameSync(path.join(taken, name), path.join(folder, name));
  }
  discard(taken);
}

/** A private folder in `parent` for the job's shards, with those that earlier attempts at the same job finished. */
export function openShardFolder(parent: string, job: Job<unknown, unknown, unknown>): string {
  const prefix = `.rankscope-${fingerprint(job)}+`;
  let folder: string;
  try {
    fs.mkdirSync(parent, { recursive: true });
    folder = fs.mkdtempSync(path.join(parent, `${prefix}${process.pid}@${os.hostname()}+`));
  } catch (error) {
    throw new InputError(
      `${parent}: cannot hold the shards (${messageOf(error).split(",")[0]}). Give --slurm-dir a folder that all nodes can write to.`,
    );
  }
  for (const name of fs.readdirSync(parent)) {
    if (name.startsWith(prefix) && isAbandoned(name.split("+")[1])) adopt(path.join(parent, name), folder);
  }
  return folder;
}

/** Leaves the finished shards to a later attempt, on any host. Returns how many there are. */
export function keepShardFolder(folder: string): number {
  const shards = fs.existsSync(folder) ? finishedShards(folder).length : 0;
  const name = path.basename(folder).split("+").with(1, KEPT).join("+");
  if (shards > 0) fs.renameSync(folder, path.join(path.dirname(folder), name));
  else discard(folder);
  return shards;
}
