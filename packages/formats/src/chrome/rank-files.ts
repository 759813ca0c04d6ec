// Which files are the ranks of one run. PyTorch's say so themselves; others are told by their names.
import { type Files, InputError, isInputError, readBytes } from "@rankscope/core";
import { folderOf, joinPath, nameOf } from "@rankscope/core/internal";
import { HEAD_BYTES, isCopy } from "../bytes/content.js";
import { headText } from "../bytes/text.js";
import { naturalOrder } from "../spans/ranks.js";
import { isObject, type JsonObject } from "./json-events.js";
import { isChromeTrace } from "./layout.js";

/** In a run's path: the part of their names in which its files differ, or after a name "and those recorded with it". */
const WILDCARD = "*";
/** PyTorch's handler for TensorBoard puts the host, the process and the time before this. */
const PYTORCH_SUFFIX = /\.pt\.trace\.json(\.gz)?$/;
const RANK_IN_NAME = /(rank[-_.]?)\d+/i;
/** In microseconds. Smaller timestamps count from the start of their own recording, so those of two files say nothing. */
export const WALL_CLOCK = 1e9;
/** Files without a rank that start this close together were recorded together. */
const TOGETHER = 5e6;

/** What the start of a file says. */
interface Head {
  readonly path: string;
  readonly rank: number;
  readonly worldSize: number;
  readonly process: string;
  readonly start: number;
}

async function headOf(path: string, files: Files): Promise<Head | undefined> {
  const text = await readBytes(files, path, HEAD_BYTES).then(headText, (error) => {
    if (isInputError(error)) return "";
    throw error;
  });
  if (!isChromeTrace(text)) return undefined;
  const field = (name: string, from = 0): string | undefined =>
    from < 0 ? undefined : new RegExp(`"${name}"\\s*:\\s*"?([^\\s",}]+)`).exec(text.slice(from))?.[1];
  const [info, events] = [text.indexOf('"distributedInfo"'), text.search(/\{[^{}]{0,2000}"ph"\s*:\s*"[XB]"/)];
  return {
    path,
    rank: Number(field("rank", info)),
    worldSize: Number(field("world_size", info)) || 0,
    process: `${field("host_name")} ${field("pid", events)}`,
    start: Number(field("ts", events)) + Number(field("baseTimeNanoseconds") ?? 0) / 1000,
  };
}

function groupedBy(heads: readonly Head[], keyOf: (head: Head) => unknown): Head[][] {
  const groups = new Map<unknown, Head[]>();
  for (const head of heads) groups.get(keyOf(head))?.push(head) ?? groups.set(keyOf(head), [head]);
  return [...groups.values()];
}

/** Where a rank has several files, they are several runs: those named alike, or else the k-th file of each rank. */
function runsOfRanks(heads: readonly Head[]): Head[][] {
  const isOneRun = (run: readonly Head[]): boolean => new Set(run.map(({ rank }) => rank)).size === run.length;
  if (isOneRun(heads)) return [[...heads]];
  const byRank = groupedBy(heads, ({ rank }) => rank);
  for (const number of [RANK_IN_NAME, /\d+/g]) {
    const alike = groupedBy(heads, ({ path }) => nameOf(path).replace(number, ""));
    if (alike.every(isOneRun) && alike.some(({ length }) => length === byRank.length)) return alike;
  }
  const turns = new Map(
    byRank.flatMap((own) => own.toSorted((a, b) => a.start - b.start).map((head, turn) => [head, turn] as const)),
  );
  return groupedBy(heads, (head) => turns.get(head));
}

function runsOfMoments(heads: readonly Head[]): Head[][] {
  const runs: Head[][] = [];
  for (const head of heads.filter(({ start }) => start > WALL_CLOCK).sort((a, b) => a.start - b.start)) {
    const run = runs.at(-1);
    if (run && head.start - run[0].start < TOGETHER) run.push(head);
    else runs.push([head]);
  }
  return runs.filter((run) => run.length > 1 && new Set(run.map(({ process }) => process)).size === run.length);
}

/** For each file of a folder whose content tells its run: the files of that run. */
async function runsByContent(folder: string, files: Files): Promise<Map<string, Head[]>> {
  const names = new Set((await files.list(folder)).filter(({ isFolder }) => !isFolder).map(({ name }) => name));
  const heads: Head[] = [];
  for (const name of [...names].sort(naturalOrder)) {
    const head = !name.startsWith(".") && !isCopy(name, names) && (await headOf(joinPath(folder, name), files));
    if (head) heads.push(head);
  }
  const isRanked = ({ rank }: Head): boolean => rank >= 0;
  const runs = [
    ...groupedBy(heads.filter(isRanked), ({ worldSize }) => worldSize).flatMap(runsOfRanks),
    ...runsOfMoments(heads.filter((head) => !isRanked(head) && !RANK_IN_NAME.test(nameOf(head.path)))),
  ].map((run) => run.sort((a, b) => naturalOrder(a.path, b.path)));
  return new Map(runs.flatMap((run) => run.map(({ path }) => [nameOf(path), run] as const)));
}

/** By the listing of a folder, each of whose files is asked about. */
const listings = new WeakMap<ReadonlySet<string>, Promise<Map<string, Head[]>>>();

/** A file that the user named brings others along only if it says that it is one rank's, or its name does. */
export async function runOfFile(
  file: string,
  siblings: ReadonlySet<string> | undefined,
  files: Files,
): Promise<string> {
  const [folder, name] = [folderOf(file), nameOf(file)];
  if (siblings || ((await headOf(file, files))?.rank ?? -1) >= 0) {
    const runs = (siblings && listings.get(siblings)) ?? runsByContent(folder, files);
    if (siblings) listings.set(siblings, runs);
    const run = (await runs).get(name);
    if (run) return run.length > 1 ? run[0].path + WILDCARD : file;
  }
  const alike = PYTORCH_SUFFIX.test(name) ? WILDCARD + PYTORCH_SUFFIX.exec(name)?.[0] : name.replace(/\d+/g, WILDCARD);
  const pattern = !siblings || RANK_IN_NAME.test(name) ? name.replace(RANK_IN_NAME, `$1${WILDCARD}`) : alike;
  return pattern === name ? file : joinPath(folder, pattern);
}

/** The files that a path from `runOfFile` stands for. */
export async function filesOfRun(path: string, files: Files): Promise<string[]> {
  if (await files.stat(path)) return [path];
  const pattern = nameOf(path);
  const run = pattern.endsWith(WILDCARD) && (await runsByContent(folderOf(path), files)).get(pattern.slice(0, -1));
  if (run) return run.map((head) => head.path);
  const isPyTorch = pattern.startsWith(WILDCARD) && PYTORCH_SUFFIX.exec(pattern)?.index === WILDCARD.length;
  const parts = pattern.split(WILDCARD).map((part) => part.replace(/[^\w]/g, "\\$&"));
  const matcher = new RegExp(`^${parts.join(isPyTorch ? ".*" : String.raw`(?:\d+|\*)`)}$`);
  const names = (await files.list(folderOf(path))).filter(({ name, isFolder }) => !isFolder && matcher.test(name));
  return names.map(({ name }) => joinPath(folderOf(path), name)).sort(naturalOrder);
}

export function distributedInfo(
  { distributedInfo: info }: JsonObject,
  name: "rank" | "world_size",
): number | undefined {
  const value = isObject(info) ? info[name] : undefined;
  return typeof value === "number" && Number.isSafeInteger(value) && value >= 0 ? value : undefined;
}

/**
 * The rank of each file: by what it says, by its name, by a number in its name that counts from 0, or by the order of
 * the names if all were recorded at one time. The last two are guesses.
 */
export function ranksOfFiles(
  paths: readonly string[],
  stated: readonly (number | undefined)[],
  areSimultaneous: boolean,
): { ranks: number[]; isGuess: boolean } {
  const numbers = paths.map((path) => (nameOf(path).match(/\d+/g) ?? []).map(Number));
  const counting = numbers[0]
    .map((_, field) => numbers.map((fields) => fields[field]))
    .filter((ranks) => ranks.every((rank) => rank < paths.length));
  const named = paths.map((path) => RANK_IN_NAME.exec(nameOf(path))?.[0].match(/\d+/)?.map(Number)[0]);
  const isUsable = (ranks: readonly (number | undefined)[]): ranks is number[] =>
    !ranks.includes(undefined) && new Set(ranks).size === paths.length;
  const guesses = [...counting, ...(areSimultaneous || paths.length === 1 ? [[...paths.keys()]] : [])];
  const ranks = (stated.includes(undefined) ? [named, ...guesses] : [stated]).find(isUsable);
  if (ranks) return { ranks, isGuess: paths.length > 1 && guesses.includes(ranks) };
  const listed = paths.slice(0, 20).map((path) => `\n  ${path} (chrome)`);
  throw new InputError(
    `${folderOf(paths[0])} holds ${paths.length} traces that are not the ranks of one run. Give the one you mean, ` +
      `or put "rank" before the rank in their names:${listed.join("")}`,
  );
}
