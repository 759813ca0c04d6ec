import { checkLimit, type Files, folderOf, InputError, joinPath, readBytes } from "@rankscope/core";
import { FORMAT_VERSION, LEVELS, type Manifest } from "./format.js";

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

  /** Each line's words as numbers. */
  /** NaN for a word that is no 64-bit number. */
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
  readonly ranks: readonly RankFiles[];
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

/** Reads all but the events, given the path of a manifest. */
export async function readRecording(path: string, files: Files): Promise<Recording> {
  const manifest = parseManifest(path, await readText(files, path));
  const folder = folderOf(path);
  const rankFolder = joinPath(folder, "ranks");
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
    throw new InputError(
      `${folder}: no rank has recorded anything here. Run the job first; if it has run, its error output says why.`,
    );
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
  return { folder, manifest, ranks: Array.from({ length: size }, (_, rank) => present.get(rank) ?? absent) };
}
