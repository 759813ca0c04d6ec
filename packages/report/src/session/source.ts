import { InputError, PROFILE, type Run, readBytes } from "@rankscope/core";
import { folderOf, joinPath, nameOf, sourceOf } from "@rankscope/core/internal";

/** A place in the program, as a result words it. */
export interface SourcePlace {
  /** As in "amr.c:10". */
  readonly source: string;
  /** A region there, which tells files of one name apart. */
  readonly region?: string;
}

/** Some lines of a source file. */
export interface Listing {
  /** Where the file was found. */
  readonly path: string;
  /** The line that was asked for, or 0. */
  readonly line: number;
  readonly firstLine: number;
  readonly lines: readonly string[];
  /** By line: the time of the functions, loops and samples that the run places there. */
  readonly seconds: Readonly<Record<number, readonly [exclusive: number, inclusive: number]>>;
}

/** A run may come from anyone, and must not get other files of its reader shown, or sent on in a report. */
const SOURCE_FILE =
  /\.([ch](c|h|pp|xx|\+\+)?|[it]pp|t[cx][cx]|inl|inc|cuh?|cuf|hip|cl|f(or|pp|tn|\d\d)?|py|pyx|jl|rs)$/i;
const MAX_BYTES = 8 << 20;
const MAX_LINE_LENGTH = 400;

/** The file where the run says that it is, or else the longest end of its path below one of some folders. */
async function findFile({ host: { files }, path }: Run, named: string, folder?: string): Promise<string | undefined> {
  const own = (await files.stat(path).catch(() => undefined))?.isFolder ? path : folderOf(path);
  const parts = named.split("/").filter(Boolean);
  const below = (base: string): string[] => parts.map((_, first) => joinPath(base, parts.slice(first).join("/")));
  for (const candidate of [...(folder ? below(folder) : []), named, ...below(own), ...below(folderOf(own))]) {
    const stat = await files.stat(candidate).catch(() => undefined);
    // A pipe or a device has no size.
    if (stat && !stat.isFolder && stat.size > 0 && stat.size <= MAX_BYTES) return candidate;
  }
  return undefined;
}

/** Up to `reach` lines on each side of a place. Only a file that the run names is read; `folder` says where it moved. */
export async function readSource(run: Run, place: SourcePlace, reach: number, folder?: string): Promise<Listing> {
  const { regions } = run.definitions;
  const [, name, digits = "0"] = /^(.*?)(?::(\d+))?$/s.exec(place.source) ?? [];
  const inFile = regions.filter(({ file }) => file && nameOf(file) === name);
  const { file: named } =
    inFile.find((region) => region.name === place.region) ??
    inFile.find((region) => sourceOf(region) === place.source) ??
    inFile[0] ??
    {};
  if (!named || !SOURCE_FILE.test(named)) throw new InputError(`${name} is no source file that this run names.`);
  const path = await findFile(run, named, folder);
  if (!path) {
    throw new InputError(`${named} was not found. Give "rankscope view" or "report" its folder with --source-dir.`);
  }
  const all = new TextDecoder().decode(await readBytes(run.host.files, path)).split(/\r\n?|\n/);
  const line = Number(digits);
  if (line > all.length) throw new InputError(`${path} has no line ${line}, so it has changed since the run.`);

  const { id, seconds: times } = (await run.get(PROFILE)).regions;
  const seconds: Record<number, [number, number]> = {};
  for (let row = 0; times && row < id.length; row++) {
    const { file, line: at } = regions[id[row]];
    if (file !== named || !at || !(times.inclusive[row] > 0)) continue;
    const [exclusive, inclusive] = seconds[at] ?? [0, 0];
    seconds[at] = [exclusive + times.exclusive[row], inclusive + times.inclusive[row]];
  }
  const firstLine = Math.max(1, line - reach);
  const lines = all.slice(firstLine - 1, line + reach).map((text) => text.slice(0, MAX_LINE_LENGTH));
  return { path, line, firstLine, lines, seconds };
}
