import fs from "node:fs";
import path from "node:path";
import { otherMpi } from "../raw/unrecorded.js";
import { LAYER, type Library } from "./build.js";
import { findProgram, neededLibraries, runTool } from "./programs.js";

/** The name and the file of the MPI library that the loader would give a program here. */
async function mpiOf(file: string): Promise<{ name: string; file: string } | undefined> {
  const [, name, found] =
    /^\s*(libmpi(?:ch|_cray|_abi)?\.so\S*) => (\/.*) \(0x/m.exec((await runTool("ldd", [file])).stdout) ?? [];
  return found ? { name, file: fs.realpathSync(found) } : undefined;
}

/** What will keep the programs on a command line from being recorded, as far as their files tell. */
export async function foreseeObstacles(command: readonly string[], library: Library): Promise<string[]> {
  const own = await mpiOf(path.join(library.folder, LAYER));
  const obstacles: string[] = [];
  for (const word of new Set(command)) {
    const file = findProgram(word) ?? findProgram(`./${word}`);
    const needed = file && (await neededLibraries(file));
    if (!file || !needed) continue;
    const used = needed.length > 0 ? await mpiOf(file) : undefined;
    if (needed.length === 0) {
      obstacles.push(
        `${word} is statically linked, so it cannot be recorded. Link it without -static, to a shared MPI.`,
      );
    } else if (used && !library.linked.includes(used.name)) obstacles.push(otherMpi(word, used.file));
    else if (used && own && used.file !== own.file && (await isLater(used.file, own.file))) {
      obstacles.push(otherMpi(word, used.file));
    }
  }
  return obstacles;
}

/** Open MPI 4 and 5 give their libraries one name. */
async function isLater(used: string, own: string): Promise<boolean> {
  const hasMpi4 = async (file: string) => (await runTool("nm", ["-D", file])).stdout.includes(" PMPI_Isendrecv\n");
  return (await hasMpi4(used)) && !(await hasMpi4(own));
}
