import fs from "node:fs";
import path from "node:path";
import { diskFiles } from "@rankscope/core/node";
import type { NameFinder, ObjectFile, SourceFrame } from "../raw/names.js";
import { runTool } from "./programs.js";

interface FunctionSymbol {
  readonly start: number;
  readonly end: number;
  readonly name: string;
}

/** A function with its size, or the stub through which another file's function is called. */
const SYMBOL = /^([\da-f]+) (?:([\da-f]+) [tTwWi] ([^@\n]+)|[tTwW] (.+@plt)$)/gm;
const STUB_SIZE = "10";

/** Sorted by address. A stripped file still has the symbols that it exports. Undefined without nm. */
async function functionsOf(file: string): Promise<FunctionSymbol[] | undefined> {
  for (const table of [[], ["--dynamic"]]) {
    const { isOk, stdout } = await runTool("nm", [...table, "--defined-only", "--synthetic", "-S", "-C", "-n", file]);
    if (!isOk) return undefined;
    const symbols = Array.from(stdout.matchAll(SYMBOL), ([, at, size = STUB_SIZE, name, stub]) => {
      const start = Number.parseInt(at, 16);
      return { start, end: start + Number.parseInt(size, 16), name: name ?? stub };
    });
    if (table.length > 0 || symbols.some(({ name }) => !name.endsWith("@plt"))) return symbols;
  }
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

function isUnchanged({ path: file, size, modified }: ObjectFile): boolean {
  const stat = path.isAbsolute(file) && fs.existsSync(file) ? fs.statSync(file) : undefined;
  return stat?.isFile() === true && stat.size === size && Math.floor(stat.mtimeMs / 1000) === modified;
}

export const binutilsFinder: NameFinder = {
  async find(object, offsets) {
    if (!isUnchanged(object)) return undefined;
    const sorted = offsets.toSorted((a, b) => a - b);
    const [symbols, frames] = await Promise.all([functionsOf(object.path), sourceFrames(object.path, sorted)]);
    if (!symbols) return undefined;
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

  save(files, file, names) {
    // The path of a recording in memory would name somebody else's place on the disk.
    if (files !== diskFiles) return;
    const partial = path.join(path.dirname(file), `.names.${process.pid}`);
    try {
      fs.writeFileSync(partial, JSON.stringify(names));
      fs.renameSync(partial, file);
    } catch {
      // Somebody else's recording is read all the same.
    }
  },
};
