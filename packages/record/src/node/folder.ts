import fs from "node:fs";
import path from "node:path";
import { InputError, type Run } from "@rankscope/core";
import { parseOptions } from "@rankscope/core/internal";
import { onFile } from "@rankscope/core/node";
import { recordOptions, type Settled } from "../options.js";
import { FORMAT_VERSION, type Manifest } from "../raw/format.js";
import { LIBRARY_FILES, type Library, RUNTIME } from "./build.js";
import { counterSetting } from "./counters.js";

export function checkOptions(given: object = {}): Settled {
  if (process.platform !== "linux") throw new InputError("The recorder needs Linux. The other commands run anywhere.");
  const options = parseOptions(recordOptions, given);
  const { level, sample, startAfter, duration } = options;
  const needsTrace = counterSetting(options) !== "" || sample || startAfter !== undefined || duration !== undefined;
  if (level === "profile" && needsTrace) {
    throw new InputError("--sample, --counters, --start-after and --duration need a trace. Leave out --level profile.");
  }
  return { ...options, level: level ?? "callpath", sample: sample || level === undefined };
}

/** Call it before the build, which takes a while. */
export function checkFolder(output: string): void {
  if (/[:;\n]/.test(path.resolve(output))) {
    throw new InputError(
      `${output}: a library cannot be preloaded from a path with ":" or ";". Choose another folder.`,
    );
  }
  const isFree = onFile(output, () => !fs.existsSync(output) || fs.readdirSync(output).length === 0);
  if (!isFree)
    throw new InputError(`${output}: this folder exists and is not empty. Choose another name, or remove it.`);
}

function settingsText(options: Settled, { linked }: Library): string {
  const nanoseconds = (seconds = 0): bigint => BigInt(Math.ceil(Math.min(seconds * 1e9, 2 ** 62)));
  const settings = {
    trace: Number(options.level !== "profile"),
    callers: Number(options.level === "callpath"),
    sample: Number(options.sample),
    "start-after": nanoseconds(options.startAfter),
    duration: nanoseconds(options.duration),
    "max-size": BigInt(Math.ceil(options.maxSize)),
    "buffer-size": Math.ceil(options.bufferSize),
    counters: counterSetting(options),
    libraries: linked.join(" "),
  };
  return Object.entries(settings)
    .map(([key, value]) => `${key} ${value}\n`)
    .join("");
}

/** Sets up what the ranks need, the recorder included, so that they have to see only this folder. Returns the raw part. */
export function createFolder(output: string, options: Settled, library: Library): string {
  const raw = path.join(output, "raw");
  const { level, sample } = options;
  const manifest = (format: string): string =>
    `${JSON.stringify({ format, version: FORMAT_VERSION, level, sample, calls: library.calls } satisfies Manifest)}\n`;
  onFile(output, () => {
    fs.mkdirSync(output, { recursive: true });
    // Not recursive: of two recorders that were given one folder, the second fails here.
    for (const folder of ["", "ranks", "jobs", "binaries", "lib"]) fs.mkdirSync(path.join(raw, folder));
    for (const name of LIBRARY_FILES) fs.copyFileSync(path.join(library.folder, name), path.join(raw, "lib", name));
    fs.writeFileSync(path.join(raw, "settings"), settingsText(options, library));
    fs.writeFileSync(path.join(raw, "totals.json"), manifest("rankscope-totals"));
    if (level !== "profile") fs.writeFileSync(path.join(raw, "trace.json"), manifest("rankscope-raw"));
  });
  return raw;
}

export const hasRanks = (raw: string): boolean => fs.readdirSync(path.join(raw, "ranks")).length > 0;

/** The variable that names the recording, and what goes in front of some lists. */
export function environmentOf(raw: string): { recording: string; prefixes: Record<string, string> } {
  const lib = path.resolve(raw, "lib");
  // LD_PRELOAD splits at spaces, and the search path does not.
  const preload: Record<string, string> = lib.includes(" ")
    ? { LD_PRELOAD: RUNTIME, LD_LIBRARY_PATH: lib }
    : { LD_PRELOAD: path.join(lib, RUNTIME) };
  // AddressSanitizer refuses to start behind a preloaded library, although the recorder replaces no allocator.
  const prefixes = { ...preload, PYTHONPATH: lib, ASAN_OPTIONS: "verify_asan_link_order=0" };
  return { recording: path.resolve(raw), prefixes };
}

/** Writes a raw trace as the OTF2 archive `output`/traces.otf2, beside its raw folder. */
export async function writeArchive(run: Run, output: string): Promise<void> {
  const partial = path.join(output, ".archive");
  await run.export("otf2", partial);
  onFile(output, () => {
    // The anchor goes last, since it is what makes the folder open as OTF2.
    for (const name of ["traces", "traces.def", "traces.otf2"]) {
      fs.renameSync(path.join(partial, name), path.join(output, name));
    }
    fs.rmdirSync(partial);
  });
}
