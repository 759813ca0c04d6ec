import type { Run, WaitStates } from "@rankscope/core";
import { COMMUNICATION, PATTERNS, portable, SCOPE, WAIT_STATES } from "@rankscope/core";
import { EXTENTS, type Scope, type Task } from "@rankscope/core/internal";
import { type Band, bandsOf, PairTable, runKernel, runOnTables } from "@rankscope/engine";
import { kernel } from "../kernel.generated.js";
import { addRecords, clipHost } from "../kernel-host.js";

/** The waiting of one pattern at one call path. */
export interface Symptom {
  readonly pattern: number;
  readonly callPath: number;
  readonly ticks: number;
  readonly count: number;
  /** Its longest single wait: the row in the wait states, and the selected ticks. */
  readonly longest: number;
  readonly longestTicks: number;
}

export interface WaitTotals {
  readonly ticks: number;
  /** At rank × number of patterns + pattern. */
  readonly byRank: Float64Array;
  /** Largest first. */
  readonly symptoms: readonly Symptom[];
  /** The selected time of all ranks' main threads, of which waiting is a share; and that of all threads. */
  readonly rankTicks: number;
  readonly threadTicks: number;
}

interface Setup {
  readonly waits: WaitStates;
  readonly rankOf: Int32Array;
  readonly scope: Scope;
}

/** As in assembly/waits/totals.ts. */
interface Kernel {
  sumWaits(firstLocation: number, endLocation: number, isNarrowed: boolean): void;
}

/** `byRank` begins with the band's first rank. */
const task = portable<Task<Setup, Band, { byRank: Float64Array; symptoms: Uint8Array }>>(
  import.meta.url,
  "imbalance/wait-totals",
  async ({ waits, rankOf, scope }) => {
    const wiring = { inputs: { waits, rankOf, patterns: PATTERNS.length }, host: clipHost(scope, rankOf) };
    return async ({ first, end }) =>
      runKernel(kernel, wiring, (exports: Kernel, outputs) => {
        exports.sumWaits(first, end, !scope.isWhole);
        return { value: { byRank: outputs.floats("byRank"), symptoms: outputs.bytes.symptoms } };
      });
  },
);

const SECONDS_PER_WAIT = 10e-9;

function symptomsOf({ length, sums, first, second }: PairTable): Symptom[] {
  return Array.from({ length }, (_, row) => {
    const [ticks, count, longestTicks, longest] = sums.subarray(row * 4, row * 4 + 4);
    return { callPath: first[row], pattern: second[row], ticks, count, longest, longestTicks };
  }).sort((a, b) => b.ticks - a.ticks);
}

/** Sums the selected part of the wait states. */
export async function sumWaits(run: Run): Promise<WaitTotals> {
  const [waits, { calls, rankOf }, scope, extents] = await Promise.all([
    run.get(WAIT_STATES),
    run.get(COMMUNICATION),
    run.get(SCOPE),
    run.get(EXTENTS),
  ]);
  const byRank = new Float64Array(run.definitions.ranks * PATTERNS.length);
  const all = new PairTable(4);
  const inputs = bandsOf({ calls, rankOf });
  await runOnTables(run.host, {
    task,
    shared: { waits, rankOf, scope },
    inputs,
    estimatedSeconds: waits.length * SECONDS_PER_WAIT,
    onOutput(band, index) {
      byRank.set(band.byRank, rankOf[inputs[index].first] * PATTERNS.length);
      addRecords(all, band.symptoms, 2);
    },
  });
  let rankTicks = 0;
  let threadTicks = 0;
  for (const [location, rank] of rankOf.entries()) {
    const { kind } = run.definitions.locations[location];
    if (scope.ranks[rank] === 0 || kind === "metric") continue;
    const { start, end } = extents.locations[location];
    const lifetime =
      Math.max(0, Math.min(end, scope.window?.to[rank] ?? end) - Math.max(start, scope.window?.from[rank] ?? start)) ||
      0;
    if (kind === "thread") threadTicks += lifetime;
    if (kind === "thread" && rankOf[location - 1] !== rank) rankTicks += lifetime;
  }
  const symptoms = symptomsOf(all);
  return { ticks: symptoms.reduce((sum, { ticks }) => sum + ticks, 0), byRank, symptoms, rankTicks, threadTicks };
}
