import { type Files, InputError, readBytes } from "@rankscope/core";
import { checkLimit, folderOf, joinPath, nameOf } from "@rankscope/core/internal";
import { FORMAT_VERSION, LEVELS, type Manifest } from "./format.js";
import { whyUnrecorded } from "./unrecorded.js";

/** A rank's first definitions describe its process. */
const HEAD_BYTES = 1 << 16;

/** A text file of a rank: by each line's first word, the rest of those lines. */
export class Lines {
  private readonly byKey = new Map<string, string[]>();

  constructor(text: string) {
    // A line without its end was cut short.
    for (const line of text.split(/\r?\n/).slice(0, -1)) {
      if (line === "end") break;
      const [key] = line.split(" ", 1);
      const rest = line.slice(key.length + 1);
      this.byKey.get(key)?.push(rest) ?? this.byKey.set(key, [rest]);
    }
  }

  all(key: string): readonly string[] {
    return this.byKey.get(key) ?? [];
  }

  text(key: string): string | undefined {
    return this.all(key)[0];
  }

  /** Each line's words as numbers, with NaN for a word that is no 64-bit number. */
  numbers(key: string): number[][] {
    const numberOf = (word: string): number => (Math.abs(Number(word)) < 2 ** 64 ? Number(word) : Number.NaN);
    return this.all(key).map((rest) => rest.split(" ").map(numberOf));
  }

  number(key: string): number | undefined {
    const value = this.numbers(key)[0]?.[0];
    return Number.isFinite(value) ? value : undefined;
  }
}

/** A line's first `count` words, and then the rest, which may hold spaces. */
export function splitWords(line: string, count: number): string[] {
  const words = line.split(" ");
  return [...words.slice(0, count), words.slice(count).join(" ")];
}

/** What one rank wrote besides its events. All of it is empty for a rank that left no files. */
export interface RankFiles {
  readonly isPresent: boolean;
  readonly definitions: Lines;
  readonly status: Lines;
  /** Its threads' numbers, with the one that called MPI_Init first. */
  readonly threads: readonly number[];
}

export interface Recording {
  readonly folder: string;
  readonly manifest: Manifest;
  /** The folder of the ranks' files. */
  readonly rankFolder: string;
  readonly ranks: readonly RankFiles[];
  /** The number of this job, and all that the recording holds. */
  readonly job: number;
  readonly jobs: readonly Job[];
}

/** One start of an MPI program, as its lowest rank saw it. */
export interface Job {
  readonly job: number;
  readonly command: string;
  readonly ranks: number;
  readonly seconds: number;
}

export async function readText(files: Files, path: string): Promise<string> {
  return new TextDecoder().decode(await readBytes(files, path));
}

function parseManifest(path: string, text: string): Manifest {
  let manifest: Partial<Manifest> = {};
  try {
    manifest = JSON.parse(text);
  } catch {
    // It is refused below.
  }
  const { version = Number.NaN, level, calls } = manifest;
  if (Number.isInteger(version) && version > FORMAT_VERSION) {
    throw new InputError(
      `${path}: this recording has format ${version}, which is newer than this rankscope. Update it.`,
    );
  }
  const hasCalls = Array.isArray(calls) && calls.every((name) => typeof name === "string");
  if (Number.isInteger(version) && version >= 1 && level && LEVELS.includes(level) && hasCalls)
    return manifest as Manifest;
  throw new InputError(`${path} is damaged. Copy the whole folder again, or record the run again.`);
}

const rankFolderOf = (folder: string, job: number): string => joinPath(folder, job === 1 ? "ranks" : `ranks-${job}`);

async function listJobs(folder: string, files: Files): Promise<Job[]> {
  const jobs: Job[] = [];
  for (const { name } of await files.list(folder)) {
    const [isJob, job = "1"] = /^ranks(?:-(\d+))?$/.exec(name) ?? [];
    const entries = isJob ? await files.list(joinPath(folder, name)) : [];
    const ranks = entries.flatMap((entry) => (/^\d+\.status$/.test(entry.name) ? Number.parseInt(entry.name, 10) : []));
    const path = joinPath(folder, `${name}/${ranks.reduce((a, b) => Math.min(a, b), Number.POSITIVE_INFINITY)}`);
    if (ranks.length === 0 || !(await files.stat(`${path}.defs`))) continue;
    const definitions = new Lines(new TextDecoder().decode(await readBytes(files, `${path}.defs`, HEAD_BYTES)));
    jobs.push({
      job: Number(job),
      command: definitions.all("argument").join(" "),
      ranks: definitions.numbers("rank")[0]?.[1] ?? ranks.length,
      seconds: (new Lines(await readText(files, `${path}.status`)).number("time") ?? 0) / 1e9,
    });
  }
  return jobs.sort((a, b) => a.job - b.job);
}

/** For the file jobs/N: its job, and the recording's folder. */
export function jobAt(path: string): { job?: number; folder: string } {
  const job = /^\d+$/.test(nameOf(path)) ? Number(nameOf(path)) : undefined;
  return { job, folder: job === undefined ? folderOf(path) : folderOf(folderOf(path)) };
}

/** Reads all but the events, given the path of a job's file or, for the longest job, of a manifest. */
export async function readRecording(path: string, files: Files): Promise<Recording> {
  const { job: asked, folder } = jobAt(path);
  const manifestPath = asked === undefined ? path : joinPath(folder, "totals.json");
  const manifest = parseManifest(manifestPath, await readText(files, manifestPath));
  const jobs = await listJobs(folder, files);
  const job = asked ?? jobs.toSorted((a, b) => b.seconds - a.seconds)[0]?.job ?? 1;
  const rankFolder = rankFolderOf(folder, job);
  const names = new Set((await files.stat(rankFolder)) ? (await files.list(rankFolder)).map(({ name }) => name) : []);
  const lines = async (name: string): Promise<Lines> =>
    new Lines(names.has(name) ? await readText(files, joinPath(rankFolder, name)) : "");

  const present = new Map<number, RankFiles & { threads: number[] }>();
  let size = 0;
  for (const name of [...names].filter((candidate) => /^\d+\.defs$/.test(candidate))) {
    // The status first: while the job still runs, all that it says was saved is then defined.
    const status = await lines(name.replace("defs", "status"));
    const definitions = await lines(name);
    const [rank, worldSize, mainThread] = definitions.numbers("rank")[0] ?? [];
    if (rank !== Number.parseInt(name, 10) || !Number.isInteger(worldSize) || rank >= worldSize) continue;
    // A later, larger job that was given the same folder has added its highest ranks.
    size = Math.min(size || worldSize, worldSize);
    present.set(rank, {
      isPresent: true,
      definitions,
      status,
      threads: [mainThread, ...status.numbers("bytes").map(([thread]) => thread)],
    });
  }
  if (size === 0) {
    const cause =
      (await whyUnrecorded(folder, files)) ?? "Run the job first; if it has run, its error output says why.";
    throw new InputError(`${folder}: no rank has recorded anything here. ${cause}`);
  }
  checkLimit("locations", size, path);
  for (const name of names) {
    const [, rank, thread] = (/^(\d+)\.(\d+)\.events$/.exec(name) ?? []).map(Number);
    present.get(rank)?.threads.push(thread);
  }
  for (const rank of present.values()) {
    const [main, ...others] = new Set(rank.threads);
    rank.threads = [main, ...others.sort((a, b) => a - b)];
  }
  const absent = { isPresent: false, definitions: new Lines(""), status: new Lines(""), threads: [0] };
  const ranks = Array.from({ length: size }, (_, rank) => present.get(rank) ?? absent);
  return { folder, manifest, rankFolder, ranks, job, jobs };
}
