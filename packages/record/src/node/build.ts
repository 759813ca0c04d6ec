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
export const LAYER = "librankscope-mpi.so";
const PYTHON_HELPER = "rankscope.py";
export const LIBRARY_FILES = [RUNTIME, LAYER, PYTHON_HELPER];

const FLAGS = [
  ...["-std=gnu11", "-O2", "-fPIC", "-shared", "-fvisibility=hidden", "-fasynchronous-unwind-tables", "-I."],
  "-U_FORTIFY_SOURCE",
  "-fno-strict-aliasing",
];
/**
 * Symbols that are bound to no C library here ask for no version of it there, so the recorder also loads in a container
 * with an older one. That has its threads and its loader in libraries of their own.
 */
const LINKING = [
  ...["-nodefaultlibs", "-lgcc", "-Wl,-z,lazy"],
  ...["-Wl,--no-as-needed", "-l:libpthread.so.0", "-l:libdl.so.2"],
];
/** The runtime must not bring MPI into the processes that it is preloaded into. */
const RUNTIME_LINKING = [...LINKING, "-Wl,--as-needed"];
const SHOWN_LINES = 8;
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
  // Debian's suffix names the MPI, and MPICH's only the kind of launcher.
  const [, folder, suffix = ""] = /^(.*)\/(?:mpirun|mpiexec|orterun)(\.\w+)?$/.exec(found) ?? [];
  const suffixes = /hydra|gforker/.test(suffix) ? [".mpich", ""] : [suffix, ""];
  const siblings = folder === undefined ? [] : suffixes.map((each) => `${folder}/mpicc${each}`);
  const compiler = mpicc === undefined ? [...siblings, "mpicc"].map(findProgram).find(Boolean) : findProgram(mpicc);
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
  // The cause is often before the line that says "error", as with a linker, or has no such word.
  const lines = stderr.split("\n").filter((line) => /[^-\s]/.test(line) && !/warning:|note:|^\s+(\d+ )?\|/.test(line));
  const shown = lines.slice(0, SHOWN_LINES).map((line) => `  ${line}\n`);
  return new InputError(`${compiler} ${what}:\n${shown.join("")}${CHOOSE} The recorder needs MPI 3 or later.`);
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
  const results = await Promise.all([link(RUNTIME, "runtime/", RUNTIME_LINKING), link(LAYER, "mpi/", LINKING)]);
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
  const inputs = [files, FLAGS, RUNTIME_LINKING, compiler, shown.stdout, header.stdout.replaceAll(scratch, ""), system];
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
