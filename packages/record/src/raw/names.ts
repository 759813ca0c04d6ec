import { type Files, formatList, joinPath, nameOf, type Warning } from "@rankscope/core";
import * as z from "zod";
import { type RankFiles, type Recording, readText, splitWords } from "./ranks.js";

/** A program or library, as it was when it ran. */
export interface ObjectFile {
  readonly path: string;
  readonly size: number;
  /** In seconds since 1970. */
  readonly modified: number;
}

/** A function and the place in it. An address has one for its own function, then one for each that is inlined there. */
export type SourceFrame = readonly [name: string, file?: string, line?: number];

/** The content of names.json: by `objectKey`, and then by offset in hexadecimal. */
export type NameTable = Record<string, Record<string, readonly SourceFrame[]>>;

/** Looks names up in the files that ran. */
export interface NameFinder {
  /** Undefined if the file is gone or has changed. */
  find(object: ObjectFile, offsets: readonly number[]): Promise<(readonly SourceFrame[])[] | undefined>;
  /** Keeps the names with the recording, for when the files are no longer there. */
  save(files: Files, path: string, names: NameTable): void;
}

export interface Place {
  readonly object: ObjectFile;
  readonly offset: number;
}

/** One line of a rank's table of sites. Code has a place, if it lies in a file, and anything else a name. */
export interface Site {
  readonly kind: string;
  readonly parent: number;
  readonly place?: Place;
  readonly name?: string;
}

const CODE_KINDS = ["frame", "function", "parallel"];
const objectKey = ({ path, size, modified }: ObjectFile): string => `${size} ${modified} ${path}`;

/** Site k is at index k - 1. */
export function sitesOf({ definitions }: RankFiles): Site[] {
  const objects = definitions.all("object").map((line) => {
    const words = splitWords(line, 5);
    const [start, end, bias] = words.slice(0, 3).map((word) => Number.parseInt(word, 16));
    return { start, end, bias, object: { size: Number(words[3]), modified: Number(words[4]), path: words[5] ?? "" } };
  });
  return definitions.all("site").map((line) => {
    const [kind, name] = splitWords(line, 1);
    if (!CODE_KINDS.includes(kind)) return { kind, parent: 0, name };
    const [parent, hexadecimal] = name.split(" ");
    const address = Number.parseInt(hexadecimal, 16);
    const holder = objects.find(({ start, end }) => address >= start && address < end);
    return { kind, parent: Number(parent), place: holder && { object: holder.object, offset: address - holder.bias } };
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
  { folder }: Recording,
  places: Iterable<Place>,
  files: Files,
  finder?: NameFinder,
): Promise<Names> {
  const path = joinPath(folder, "names.json");
  const table = await savedNames(files, path);
  const lookUp = ({ object, offset }: Place): readonly SourceFrame[] | undefined =>
    table[objectKey(object)]?.[offset.toString(16)];
  const wanted = new Map<string, { object: ObjectFile; offsets: Set<number> }>();
  for (const place of places) {
    if (lookUp(place)) continue;
    const entry = wanted.get(objectKey(place.object)) ?? { object: place.object, offsets: new Set() };
    wanted.set(objectKey(place.object), entry);
    entry.offsets.add(place.offset);
  }
  const unknown: string[] = [];
  for (const [key, { object, offsets }] of wanted) {
    const found = await finder?.find(object, [...offsets]);
    if (!found) unknown.push(nameOf(object.path));
    else {
      const entries = [...offsets].map((offset, at) => [offset.toString(16), found[at]]);
      table[key] = { ...table[key], ...Object.fromEntries(entries) };
    }
  }
  if (unknown.length < wanted.size) finder?.save(files, path, table);
  const message =
    `Functions in ${formatList(unknown.slice(0, 4))} are shown under the name of their file. To name them, open the ` +
    "recording once where that file is as it was in the run, with binutils (nm and addr2line) installed.";
  return {
    at: (place) => lookUp(place) ?? [],
    warnings: unknown.length > 0 ? [{ code: "recording-lacks-names", message }] : [],
  };
}
