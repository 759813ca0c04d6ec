import type { Files } from "@rankscope/core";
import { folderOf, joinPath, nameOf } from "@rankscope/core/internal";
import { readContent } from "../bytes/content.js";
import { textOf } from "../bytes/text.js";

/** Under what one string can hold. */
const MAX_MIB = 256;

export interface TypeLabels {
  readonly name: string;
  readonly values: Map<number, string>;
}

/** What the .pcf and .row files beside a trace call its numbers. */
export interface Labels {
  readonly hasPcf: boolean;
  readonly states: ReadonlyMap<number, string>;
  readonly types: ReadonlyMap<number, TypeLabels>;
  readonly nodes: readonly string[];
  /** Of every thread in the header, in its order. */
  readonly threads: readonly string[];
}

function parsePcf(lines: readonly string[]): Pick<Labels, "states" | "types"> {
  const states = new Map<number, string>();
  const types = new Map<number, TypeLabels>();
  let section = "";
  // The types of one block share the values that follow them.
  let values = new Map<number, string>();
  for (const line of lines) {
    if (/^[a-z_]+$/i.test(line)) {
      section = line.toUpperCase();
      if (section === "EVENT_TYPE") values = new Map();
    } else if (section === "EVENT_TYPE") {
      const [, type, name] = /^\d+\s+(\d+)\s*(.*)$/s.exec(line) ?? [];
      if (!type) continue;
      // A merged trace may list a type once for each of its parts.
      for (const [value, label] of types.get(Number(type))?.values ?? []) values.set(value, label);
      types.set(Number(type), { name, values });
    } else if (section === "VALUES" || section === "STATES") {
      const [, value, label] = /^(-?\d+)\s+(.*)$/s.exec(line) ?? [];
      if (label) (section === "STATES" ? states : values).set(Number(value), label);
    }
  }
  return { states, types };
}

function rowLevel(lines: readonly string[], level: string): string[] {
  const start = lines.findIndex((line) => line.toUpperCase().split(/\s+/, 2).join(" ") === `LEVEL ${level}`) + 1;
  const end = lines.findIndex((line, at) => at >= start && /^LEVEL\s+\w+\s+SIZE/i.test(line));
  return start === 0 ? [] : lines.slice(start, end < 0 ? undefined : end);
}

/** The lines of the file that is named like the trace, or else of the only one of its kind beside a lone trace. */
async function companionLines(files: Files, trace: string, extension: string): Promise<string[] | undefined> {
  const names = (await files.list(folderOf(trace))).filter(({ isFolder }) => !isFolder).map(({ name }) => name);
  const stem = nameOf(trace).replace(/(\.prv)?(\.gz)?$/i, "");
  const unzipped = (name: string): string => name.replace(/\.gz$/i, "");
  const ofKind = names.filter((name) => unzipped(name).toLowerCase().endsWith(extension));
  const isLone = names.every((name) => name === nameOf(trace) || !/\.prv(\.gz)?$/i.test(name));
  const name =
    ofKind.find((name) => unzipped(name).slice(0, -extension.length) === stem) ??
    (isLone && ofKind.length === 1 && ofKind[0]);
  if (!name) return undefined;
  const text = textOf(await readContent(files, joinPath(folderOf(trace), name), MAX_MIB));
  return text
    .split(/[\r\n]+/)
    .map((line) => line.trim())
    .filter(Boolean);
}

export async function readLabels(files: Files, trace: string): Promise<Labels> {
  const pcf = await companionLines(files, trace, ".pcf");
  const row = (await companionLines(files, trace, ".row")) ?? [];
  const { states, types } = parsePcf(pcf ?? []);
  return {
    hasPcf: types.size + states.size > 0,
    states,
    types,
    nodes: rowLevel(row, "NODE"),
    threads: rowLevel(row, "THREAD"),
  };
}
