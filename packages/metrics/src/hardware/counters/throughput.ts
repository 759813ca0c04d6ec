import { type Files, InputError, type Outcome, PROFILE, plural, type Run, table } from "@rankscope/core";
import { formatList } from "@rankscope/core/internal";
import type { CountersOptions } from "../options.js";
import { derive } from "./derived.js";
import { hardwareOf } from "./hardware.js";
import { partFinder, Tally, tallyBy, USEFUL } from "./tally.js";

async function measure(run: Run, options: CountersOptions, threadsPerCore: number | undefined, files: Files) {
  const hardware = await hardwareOf(run, { ...options, threadsPerCore }, files);
  const { callPaths } = await run.get(PROFILE);
  const partOf = partFinder(hardware);
  const none = new Tally(hardware);
  const all = tallyBy(hardware, callPaths, () => 0).get(0) ?? none;
  const useful = tallyBy(hardware, callPaths, (id, _, isMain) => partOf(id, isMain)).get(USEFUL) ?? none;
  if (!(all.cores > 0)) {
    throw new InputError(
      `${run.path}: it does not say how many threads shared a core. Give --threads-per-core with a value for each run, as in 1,2,4.`,
    );
  }
  if (!(all.wallSeconds > 0))
    throw new InputError(`${run.path}: it has no times, so it has no throughput. Record them too.`);
  return {
    ...derive(useful, hardware),
    run: run.path,
    ranks: all.ranks,
    threadsPerCore: threadsPerCore ?? all.threads / all.cores,
    cores: all.cores,
    seconds: all.wallSeconds,
    flops: useful.quantity("flops"),
    instructions: useful.quantity("instructions"),
  };
}

/** The work that a core does in a second, over runs with different numbers of threads on it. */
export async function throughputOf(runs: readonly Run[], options: CountersOptions, files: Files): Promise<Outcome> {
  if (options.threadsPerCore && options.threadsPerCore.length !== runs.length) {
    throw new InputError(`--threads-per-core takes one value for each of the ${runs.length} runs.`);
  }
  const measured: Awaited<ReturnType<typeof measure>>[] = [];
  for (const [index, run] of runs.entries())
    measured.push(await measure(run, options, options.threadsPerCore?.[index], files));
  measured.sort((a, b) => a.threadsPerCore - b.threadsPerCore);

  const hasFlops = measured.every(({ flops }) => flops > 0);
  const rateOf = ({ flops, seconds, cores }: (typeof measured)[0]): number =>
    (hasFlops ? flops : 1) / (seconds * cores);
  const [base] = measured;
  const rows = measured.map((row) => ({
    ...row,
    throughput: rateOf(row) / rateOf(base),
    instructionRatio: row.instructions / base.instructions,
  }));
  const threads = (count: number): string => plural(count, "thread");
  const gains = rows
    .filter(({ threadsPerCore }) => threadsPerCore > base.threadsPerCore)
    .map(
      ({ threadsPerCore, throughput }) =>
        `${throughput.toFixed(2)} times as much with ${Number(threadsPerCore.toFixed(1))}`,
    );
  const columns = {
    run: "text",
    ranks: "count",
    threadsPerCore: { unit: "number", label: "Threads a core" },
    cores: "number",
    seconds: { unit: "seconds", label: "Time" },
    throughput: "ratio",
    coreIpc: { unit: "number", label: "Core IPC" },
    instructionRatio: { unit: "ratio", label: "Instructions", detail: true },
    flopsPerSecond: { unit: "number", detail: true },
    memoryBytesPerSecond: { unit: "bytesPerSecond", detail: true },
    peakBandwidthFraction: { unit: "fraction", detail: true },
  } as const;
  const note = hasFlops
    ? "Throughput is floating-point operations for each second of a core."
    : "No floating-point operations were counted, so all runs are taken to solve the same problem.";
  return {
    verdict:
      gains.length > 0
        ? `Against ${threads(base.threadsPerCore)} a core, a core does ${formatList(gains)}.`
        : `All runs have ${threads(base.threadsPerCore)} a core. "rankscope profile RUN…" compares rank counts.`,
    tables: [table("runs", "Throughput by hardware threads", columns, rows, { note })],
    charts: [
      {
        kind: "line",
        name: "throughput",
        title: "Throughput of a core",
        table: "runs",
        x: "threadsPerCore",
        y: "throughput",
      },
    ],
  };
}
