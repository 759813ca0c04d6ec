import { createHash } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { InputError } from "@rankscope/core";
import { scratchFolder } from "@rankscope/core/node";
import { SOURCES } from "../sources.js";
import { generateWrappers } from "../wrappers/generate.js";
import { findProgram, neededLibraries, runTool } from "./programs.js";

export const RUNTIME = "librankscope.so";
const LAYER = "librankscope-mpi.so";
const PYTHON_HELPER = "rankscope.py";
export const LIBRARY_FILES = [RUNTIME, LAYER, PYTHON_HELPER];

const FLAGS = ["-std=gnu11", "-O2", "-fPIC", "-shared", "-fvisibility=hidden", "-fasynchronous-unwind-tables", "-I."];
/** The runtime must not bring MPI into the processes that it is preloaded into. */
const RUNTIME_LINKING = ["-Wl,--as-needed", "-pthread", "-ldl", "-lrt"];
const CHOOSE = "Load the program's MPI module, or name its C compiler with --mpicc.";

export interface Library {
  /** Holds the LIBRARY_FILES. */
  readonly folder: string;
  readonly calls: readonly string[];
  /** The shared libraries that the wrappers were linked with. */
  readonly linked: readonly string[];
}

/** The compiler that was asked for, or else the one that belongs to the launcher, or else the usual one. */
export function chooseCompiler(mpicc: string | undefined, launcher = ""): string {
  const found = findProgram(launcher) ?? "";
  const sibling = /\/mpi(run|exec)(\.\w+)?$/.test(found) ? found.replace(/mpi(run|exec)(?=(\.\w+)?$)/, "mpicc") : "";
  const compiler = mpicc === undefined ? (findProgram(sibling) ?? findProgram("mpicc")) : findProgram(mpicc);
  if (compiler) return compiler;
  throw new InputError(`${mpicc ?? "mpicc"}: no such program, and the recorder is built with it. ${CHOOSE}`);
}

/** Every file of the library, with the generated ones, by its path. */
export function librarySources(mpiHeader: string): { calls: readonly string[]; files: Record<string, string> } {
  const folder = fileURLToPath(SOURCES);
  const names = fs
    .readdirSync(folder, { recursive: true, encoding: "utf8" })
    .filter((name) => /\.([ch]|py)$/.test(name));
  const { calls, files } = generateWrappers(mpiHeader);
  const written = names.sort().map((name) => [name, fs.readFileSync(path.join(folder, name), "utf8")]);
  return { calls, files: { ...Object.fromEntries(written), ...files } };
}

function failure(compiler: string, what: string, stderr: string): InputError {
  const lines = stderr.trim().split("\n");
  const cause = lines.find((line) => /error/i.test(line)) ?? lines[0];
  return new InputError(`${compiler} ${what}: ${cause}\n${CHOOSE} The recorder needs MPI 3 or later.`);
}

/** Builds the LIBRARY_FILES in `folder`. */
export async function compile(
  compiler: string,
  files: Readonly<Record<string, string>>,
  folder: string,
  extraFlags: readonly string[] = [],
): Promise<void> {
  for (const [name, text] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), text);
  }
  const link = (output: string, part: string, linking: readonly string[]) => {
    const sources = Object.keys(files).filter((name) => name.startsWith(part) && name.endsWith(".c"));
    return runTool(compiler, [...FLAGS, ...extraFlags, "-o", output, ...sources, ...linking], { cwd: folder });
  };
  const results = await Promise.all([link(RUNTIME, "runtime/", RUNTIME_LINKING), link(LAYER, "mpi/", ["-pthread"])]);
  const failed = results.find(({ isOk }) => !isOk);
  if (failed) throw failure(compiler, "could not build the recorder", failed.stderr);
}

/** The folder appears whole or not at all, so that several jobs may build at once. */
function addToCache(built: string, cached: string): void {
  try {
    fs.mkdirSync(path.dirname(cached), { recursive: true });
    const partial = scratchFolder(path.dirname(cached));
    for (const name of LIBRARY_FILES) fs.copyFileSync(path.join(built, name), path.join(partial, name));
    fs.renameSync(partial, cached);
  } catch {
    // Another job was first, or the home folder is read-only. This build serves either way.
  }
}

/** The recorder for a compiler's MPI, from the cache if it has been built before. */
export async function buildLibrary(compiler: string, onBuild?: (compiler: string) => void): Promise<Library> {
  const scratch = scratchFolder();
  fs.writeFileSync(path.join(scratch, "header.c"), "#include <mpi.h>\n");
  const [header, shown] = await Promise.all([
    runTool(compiler, ["-E", "header.c"], { cwd: scratch }),
    runTool(compiler, ["-show"], { cwd: scratch }),
  ]);
  if (!header.isOk) throw failure(compiler, "cannot read mpi.h", header.stderr);
  const { calls, files } = librarySources(header.stdout);
  // Machines with different systems may share a home folder.
  const system = [os.arch(), fs.existsSync("/etc/os-release") ? fs.readFileSync("/etc/os-release", "utf8") : ""];
  const inputs = [files, FLAGS, compiler, shown.stdout, header.stdout.replaceAll(scratch, ""), system];
  const key = createHash("sha256").update(JSON.stringify(inputs)).digest("hex").slice(0, 20);
  const cached = path.join(process.env.XDG_CACHE_HOME || path.join(os.homedir(), ".cache"), "rankscope", key);
  const isCached = LIBRARY_FILES.every((name) => fs.existsSync(path.join(cached, name)));
  if (!isCached) {
    onBuild?.(compiler);
    await compile(compiler, files, scratch);
    addToCache(scratch, cached);
  }
  const folder = isCached ? cached : scratch;
  const linked = await neededLibraries(path.join(folder, LAYER));
  if (!linked) throw new InputError("readelf is missing or cannot read the recorder. Install binutils.");
  return { folder, calls, linked };
}
