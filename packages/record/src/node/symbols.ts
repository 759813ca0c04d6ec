import fs from "node:fs";
import path from "node:path";
import { diskFiles } from "@rankscope/core/node";
import type { NameFinder, ObjectFile, SourceFrame } from "../raw/names.js";
import { findProgram, runTool } from "./programs.js";

interface FunctionSymbol {
  readonly start: number;
  readonly end: number;
  readonly name: string;
}

/** A function with its size, or the stub through which another file's function is called. */
const SYMBOL = /^([\da-f]+) (?:([\da-f]+) [tTwWi] ([^@\n]+)|[tTwW] (.+@plt)$)/gm;
const STUB_SIZE = "10";

/** A stripped file still has the symbols that it exports. Undefined without nm. */
async function functionsOf({ file, hasSymbols }: Elf): Promise<FunctionSymbol[] | undefined> {
  const table = hasSymbols ? [] : ["--dynamic"];
  const { isOk, stdout } = await runTool("nm", [...table, "--defined-only", "--synthetic", "-S", "-C", file]);
  if (!isOk) return undefined;
  return Array.from(stdout.matchAll(SYMBOL), ([, at, size = STUB_SIZE, name, stub]) => {
    const start = Number.parseInt(at, 16);
    return { start, end: start + Number.parseInt(size, 16), name: name ?? stub };
  });
}

/** For each offset, its function and those inlined there, outermost first. */
async function sourceFrames(file: string, offsets: readonly number[]): Promise<SourceFrame[][]> {
  const input = offsets.map((offset) => `${offset.toString(16)}\n`).join("");
  const { stdout } = await runTool("addr2line", ["-a", "-f", "-i", "-C", "-e", file], { input });
  return stdout
    .split(/^0x[\da-f]+\n/m)
    .slice(1)
    .map((answer) =>
      Array.from(answer.matchAll(/(.*)\n(.*):(\d+|\?).*\n/g), ([, name, source, line]): SourceFrame => {
        return Number(line) > 0 ? [name, source, Number(line)] : [name];
      }).reverse(),
    );
}

interface Elf {
  readonly file: string;
  readonly buildId?: string;
  readonly hasSymbols: boolean;
  /** Its own, or those of a file that it links to. */
  readonly hasLines: boolean;
}

async function inspect(file: string): Promise<Elf | undefined> {
  if (!path.isAbsolute(file) || !fs.existsSync(file) || !fs.statSync(file).isFile()) return undefined;
  const { stdout } = await runTool("readelf", ["--wide", "--notes", "--section-headers", file]);
  const buildId = /Build ID: (\w+)/.exec(stdout)?.[1];
  return {
    file,
    buildId,
    hasSymbols: stdout.includes(" .symtab "),
    hasLines: / \.(z?debug_info|gnu_debuglink) /.test(stdout),
  };
}

/** The copy that a rank made, or else the file itself, if that is still the one that ran. */
async function binaryOf({ path: file, size, modified, buildId }: ObjectFile, copies: string): Promise<Elf | undefined> {
  const copy = path.resolve(copies, buildId ?? `${size}-${modified}`);
  for (const candidate of [copy, file]) {
    const elf = await inspect(candidate);
    const stat = elf && fs.statSync(candidate);
    const isSame =
      candidate === copy
        ? stat?.size === size
        : buildId || (stat?.size === size && Math.floor(stat.mtimeMs / 1000) === modified);
    if (elf && isSame && (!buildId || elf.buildId === buildId)) return elf;
  }
  return undefined;
}

const installedDebugFile = (buildId: string): string =>
  `/usr/lib/debug/.build-id/${buildId.slice(0, 2)}/${buildId.slice(2)}.debug`;

/** No server is asked unless the user has named one. */
const hasDebugServer = (): boolean => Boolean(process.env.DEBUGINFOD_URLS?.trim() && findProgram("debuginfod-find"));

async function debugFileOf({ buildId }: ObjectFile): Promise<Elf | undefined> {
  if (!buildId) return undefined;
  const installed = await inspect(installedDebugFile(buildId));
  if (installed || !hasDebugServer()) return installed;
  return inspect((await runTool("debuginfod-find", ["debuginfo", buildId])).stdout.trim());
}

export const binutilsFinder: NameFinder = {
  hasDebugFile: ({ buildId }) =>
    buildId !== undefined && (fs.existsSync(installedDebugFile(buildId)) || hasDebugServer()),

  async find(object, offsets, copies) {
    const binary = await binaryOf(object, copies);
    const debug = binary?.hasSymbols ? undefined : await debugFileOf(object);
    const best = debug ?? binary;
    if (!best) return undefined;
    const sorted = offsets.toSorted((a, b) => a - b);
    const [frames, ...tables] = await Promise.all([
      best.hasLines ? sourceFrames(best.file, sorted) : [],
      ...[binary, debug].flatMap((elf) => (elf ? functionsOf(elf) : [])),
    ]);
    if (tables.includes(undefined)) return undefined;
    // Of several names of one function, the shortest is the public one.
    const symbols = (tables.flat() as FunctionSymbol[]).sort(
      (a, b) => a.start - b.start || b.name.length - a.name.length,
    );
    const found = new Map<number, SourceFrame[]>();
    let next = 0;
    for (const [at, offset] of sorted.entries()) {
      while (next < symbols.length && symbols[next].start <= offset) next++;
      const symbol = next > 0 && offset < symbols[next - 1].end ? symbols[next - 1] : undefined;
      // Without debugging information, addr2line names whichever exported function comes before the address.
      if (frames[at]?.[0]?.[1] !== undefined && frames[at][0][0] !== "??") found.set(offset, frames[at]);
      else if (symbol) found.set(offset, [[symbol.name]]);
    }
    return offsets.map((offset) => found.get(offset) ?? []);
  },

  save(files, file, names, spentCopies) {
    // The path of a recording in memory would name somebody else's place on the disk.
    if (files !== diskFiles) return;
    const partial = path.join(path.dirname(file), `.names.${process.pid}`);
    try {
      fs.writeFileSync(partial, JSON.stringify(names));
      fs.renameSync(partial, file);
      for (const copy of spentCopies) fs.rmSync(copy, { force: true });
    } catch {
      // Somebody else's recording is read all the same.
    }
  },
};
