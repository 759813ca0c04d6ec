import type { Files, Warning } from "@rankscope/core";
import { formatList, joinPath, nameOf } from "@rankscope/core/internal";
import * as z from "zod";
import { type RankFiles, type Recording, readText, splitWords } from "./ranks.js";

/** A program or library, as it was when it ran. */
export interface ObjectFile {
  readonly path: string;
  readonly size: number;
  /** In seconds since 1970. */
  readonly modified: number;
  readonly buildId?: string;
}

/** A function and the place in it. An address has one for its own function, then one for each that is inlined there. */
export type SourceFrame = readonly [name: string, file?: string, line?: number];

/** The content of names.json: by `objectKey`, and then by offset in hexadecimal. */
export type NameTable = Record<string, Record<string, readonly SourceFrame[]>>;

/** Looks names up in the files that ran. */
export interface NameFinder {
  /** Whether a separate file of debugging information may be had for it. */
  hasDebugFile(object: ObjectFile): boolean;
  /** Undefined if the file is gone or has changed, and the folder `copies` lacks it too. */
  find(object: ObjectFile, offsets: readonly number[], copies: string): Promise<(readonly SourceFrame[])[] | undefined>;
  /** Keeps the names with the recording, for when the files are no longer there, and removes the copies given. */
  save(files: Files, path: string, names: NameTable, spentCopies: readonly string[]): void;
}

export interface Place {
  readonly object: ObjectFile;
  readonly offset: number;
  /** The offset of its function, from the unwind information. */
  readonly start?: number;
}

/** One line of a rank's table of sites. Code has a place if it lies in a file, a script's frame a source. */
export interface Site {
  readonly kind: string;
  readonly parent: number;
  readonly place?: Place;
  readonly source?: SourceFrame;
  readonly name?: string;
}

const CODE_KINDS = ["frame", "function", "parallel"];
/** How many files are searched at once. */
const LOOKUPS = 4;
const objectKey = ({ path, size, modified, buildId }: ObjectFile): string =>
  `${buildId ?? `${size} ${modified}`} ${path}`;
const hexadecimal = (word?: string): number => Number.parseInt(word ?? "", 16);

/** Site k is at index k - 1. The frame at address 0 is the root of the stacks that lie in no recorded team. */
export function sitesOf({ definitions }: RankFiles): Site[] {
  const buildIds = new Map(definitions.all("build-id").map((line) => line.split(" ") as [string, string]));
  const objects = definitions.all("object").map((line, at) => {
    const words = splitWords(line, 5);
    const [start, end, bias] = words.slice(0, 3).map(hexadecimal);
    const buildId = buildIds.get(`${at + 1}`)?.match(/^[\da-f]+$/)?.[0];
    return {
      start,
      end,
      bias,
      object: { size: Number(words[3]), modified: Number(words[4]), path: words[5] ?? "", buildId },
    };
  });
  return definitions.all("site").map((line): Site => {
    const [kind, name] = splitWords(line, 1);
    if (kind === "script") {
      const [parent, number, routine = "", file] = splitWords(name, 3);
      return { kind: "frame", parent: Number(parent), source: [routine, file, Number(number)] };
    }
    if (kind === "call") return { kind, parent: Number.parseInt(name, 10), name: name.split(" ")[1] };
    if (!CODE_KINDS.includes(kind)) return { kind, parent: 0, name };
    // Version 1 has neither the object's number nor the distance from the function's start, which count from 1.
    const [parent, word, number, distance] = name.split(" ");
    const address = hexadecimal(word);
    if (address === 0 && number !== undefined) return { kind: "serial", parent: 0 };
    const holder = number
      ? objects[Number(number) - 1]
      : objects.find(({ start, end }) => address >= start && address < end);
    if (!holder) return { kind, parent: Number(parent) };
    const offset = address - holder.bias;
    const start = hexadecimal(distance) > 0 ? offset + 1 - hexadecimal(distance) : undefined;
    return { kind, parent: Number(parent), place: { object: holder.object, offset, start } };
  });
}

/** A damaged file counts as none, so that the names are looked up again. */
async function savedNames(files: Files, path: string): Promise<NameTable> {
  try {
    const frame = z.tuple([z.string(), z.string().optional(), z.number().optional()]);
    return z.record(z.string(), z.record(z.string(), z.array(frame))).parse(JSON.parse(await readText(files, path)));
  } catch {
    return {};
  }
}

export interface Names {
  /** Empty where the name is not known. */
  at(place: Place): readonly SourceFrame[];
  readonly warnings: Warning[];
}

/** The names of `places`, from the recording if it has them and else from `finder`. */
export async function findNames(
  { folder, jobs, ranks }: Recording,
  places: Iterable<Place>,
  files: Files,
  finder?: NameFinder,
): Promise<Names> {
  const path = joinPath(folder, "names.json");
  const copies = joinPath(folder, "binaries");
  const table = await savedNames(files, path);
  // Names from a debug file that was installed later take the place of those without it.
  const keys = new Map<ObjectFile, string>();
  const keyOf = (object: ObjectFile): string => {
    const [plain, debug] = [objectKey(object), `${objectKey(object)} with its debug file`];
    if (!keys.has(object)) keys.set(object, table[debug] || finder?.hasDebugFile(object) ? debug : plain);
    return keys.get(object) as string;
  };
  const wanted = new Map<string, { object: ObjectFile; offsets: Set<number> }>();
  for (const { object, offset } of places) {
    if (table[keyOf(object)]?.[offset.toString(16)]) continue;
    const entry = wanted.get(keyOf(object)) ?? { object, offsets: new Set() };
    wanted.set(keyOf(object), entry);
    entry.offsets.add(offset);
  }
  const unknown: string[] = [];
  const queue = wanted.entries();
  const lookUp = async (): Promise<void> => {
    for (const [key, { object, offsets }] of queue) {
      const found = await finder?.find(object, [...offsets], copies);
      const entries = found ? [...offsets].map((offset, at) => [offset.toString(16), found[at]]) : [];
      if (found) table[key] = { ...table[key], ...Object.fromEntries(entries) };
      else if (key === objectKey(object) || !table[objectKey(object)]) unknown.push(nameOf(object.path));
    }
  };
  await Promise.all(Array.from({ length: LOOKUPS }, lookUp));
  if (unknown.length < wanted.size) {
    const isDone =
      unknown.length === 0 && jobs.length === 1 && ranks.every(({ status }) => status.text("exited") !== undefined);
    const spent = isDone && (await files.stat(copies)) ? await files.list(copies) : [];
    finder?.save(
      files,
      path,
      table,
      spent.map(({ name }) => joinPath(copies, name)),
    );
  }
  unknown.sort();
  const message =
    `Functions in ${formatList(unknown.slice(0, 4))} are shown by their file and address. To name them, open the ` +
    "recording once where that file is as it was in the run, with binutils (nm and addr2line) installed.";
  return {
    at: ({ object, offset }) =>
      table[keyOf(object)]?.[offset.toString(16)] ?? table[objectKey(object)]?.[offset.toString(16)] ?? [],
    warnings: unknown.length > 0 ? [{ code: "recording-lacks-names", message }] : [],
  };
}
