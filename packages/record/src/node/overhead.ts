import fs from "node:fs";
import path from "node:path";
import { formatPercent, InputError, plural, type Result, table } from "@rankscope/core";
import { scratchFolder } from "@rankscope/core/node";
import type { Settled } from "../options.js";
import { LEVELS } from "../raw/format.js";
import { buildLibrary, chooseCompiler, type Library } from "./build.js";
import { checkFolder, checkOptions, createFolder, hasRanks } from "./folder.js";
import { checkCommand, runToEnd } from "./launch.js";
import { withRecorder } from "./preload.js";
import type { Request } from "./record.js";

export interface OverheadRequest extends Request {
  readonly rounds: number;
  readonly onRun?: (name: string, round: number) => void;
}

interface Variant {
  readonly name: string;
  /** Undefined for the plain run. */
  readonly options?: Settled;
  readonly seconds: number[];
}

function variantsOf(options: Settled): Variant[] {
  const bare = { ...options, sample: false, counters: false, events: undefined };
  const extras = [options.sample && "samples", (options.counters || options.events) && "counters"].filter(Boolean);
  return [
    { name: "plain" },
    ...LEVELS.map((level) => ({ name: level, options: { ...bare, level } })),
    ...(extras.length > 0 ? [{ name: `${options.level} with ${extras.join(" and ")}`, options }] : []),
  ].map((variant) => ({ ...variant, seconds: [] }));
}

async function timeOnce(command: readonly string[], { name, options }: Variant, library: Library, output: string) {
  const raw = options && createFolder(output, options, library);
  const launch = raw ? await withRecorder(command, raw) : { command, env: process.env };
  const start = performance.now();
  const exitCode = await runToEnd(launch, ["ignore", "ignore", "inherit"]);
  const seconds = (performance.now() - start) / 1000;
  if (exitCode !== 0) throw new InputError(`The ${name} run ended with exit code ${exitCode}, so it cannot be timed.`);
  if (raw && !hasRanks(raw)) throw new InputError("No rank was recorded, so there is no overhead to measure.");
  fs.rmSync(output, { recursive: true, force: true });
  return seconds;
}

function meanAndVariance(values: readonly number[]): [mean: number, varianceOfMean: number] {
  const mean = values.reduce((sum, value) => sum + value, 0) / values.length;
  return [mean, values.reduce((sum, value) => sum + (value - mean) ** 2, 0) / (values.length - 1) / values.length];
}

function overheadResult(variants: readonly Variant[], rounds: number, asked?: string): Result {
  const [plain, plainVariance] = meanAndVariance(variants[0].seconds);
  const rows = variants.map(({ name, seconds: each }, at) => {
    const [seconds, variance] = meanAndVariance(each);
    const noise = (2 * Math.sqrt(variance + (at === 0 ? 0 : plainVariance))) / plain;
    return { run: name, seconds, overhead: seconds / plain - 1, noise };
  });
  const { overhead, noise } = rows.find(({ run }) => run === asked) ?? rows[rows.length - 1];
  const verdict =
    overhead > noise
      ? `Recording adds ${formatPercent(overhead, 1)}, give or take ${formatPercent(noise, 1)}.`
      : `What recording adds is lost in the noise of ${formatPercent(noise, 1)}. More --rounds or a longer run lower that.`;
  const columns = { run: "text", seconds: "seconds", overhead: "fraction", noise: "fraction" } as const;
  const note = `Means of ${plural(rounds, "run")} of the whole command. Noise is twice the standard error.`;
  return {
    analysis: "record",
    verdict,
    tables: [table("runs", "Recording overhead", columns, rows, { note })],
    warnings: [],
    charts: [],
  };
}

export async function measureOverhead(command: readonly string[], request: OverheadRequest): Promise<Result> {
  const { rounds, onBuild, onRun } = request;
  if (rounds < 2) throw new InputError("--rounds: it takes at least 2 to tell the noise.");
  const options = checkOptions(request.options);
  const compiler = chooseCompiler(options.mpicc, command[0]);
  checkCommand(command);
  const library = await buildLibrary(compiler, onBuild);
  // The nodes share the working folder, but seldom /tmp.
  const output = path.join(scratchFolder("."), "run");
  checkFolder(output);
  const variants = variantsOf(options);
  // The first run fills the file caches, and does not count.
  onRun?.("warm-up", 0);
  await timeOnce(command, variants[0], library, output);
  for (let round = 0; round < rounds; round++) {
    // Each round starts with another, so that a machine that slows down favours none.
    for (const at of variants.keys()) {
      const variant = variants[(at + round) % variants.length];
      onRun?.(variant.name, round + 1);
      variant.seconds.push(await timeOnce(command, variant, library, output));
    }
  }
  return overheadResult(variants, rounds, variants.length > LEVELS.length + 1 ? undefined : options.level);
}
