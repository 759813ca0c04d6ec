import { COMMUNICATION, PATTERNS, type Run, SCOPE, WAIT_STATES } from "@rankscope/core";
import { EXTENTS, ROW_MASK } from "@rankscope/core/internal";
import { PairTable } from "@rankscope/engine";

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

/** Sums the selected part of the wait states. */
export async function sumWaits(run: Run): Promise<WaitTotals> {
  const [waits, { calls, rankOf }, scope, extents] = await Promise.all([
    run.get(WAIT_STATES),
    run.get(COMMUNICATION),
    run.get(SCOPE),
    run.get(EXTENTS),
  ]);
  const byRank = new Float64Array(run.definitions.ranks * PATTERNS.length);
  const pairs = new PairTable(4);
  const callPaths = new Int32Array(ROW_MASK + 1);
  const addBlock = (rank: number, block: number): void => {
    const call = waits.call.page(block);
    const pattern = waits.pattern.page(block);
    const from = waits.start.page(block);
    const length = waits.ticks.page(block);
    calls.callPath.gather(call, call.length, callPaths);
    for (let at = 0; at < call.length; at++) {
      const ticks = scope.isWhole ? length[at] : scope.clip(rank, callPaths[at], from[at], from[at] + length[at]);
      if (ticks === 0) continue;
      byRank[rank * PATTERNS.length + pattern[at]] += ticks;
      const place = pairs.at(callPaths[at], pattern[at]);
      const { sums } = pairs;
      sums[place] += ticks;
      sums[place + 1]++;
      if (ticks <= sums[place + 3]) continue;
      sums[place + 2] = block + at;
      sums[place + 3] = ticks;
    }
  };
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
    for (const block of waits.blocksOf(location)) addBlock(rank, block);
  }
  const symptoms = Array.from({ length: pairs.length }, (_, row) => {
    const [ticks, count, longest, longestTicks] = pairs.sums.subarray(row * 4, row * 4 + 4);
    return { callPath: pairs.first[row], pattern: pairs.second[row], ticks, count, longest, longestTicks };
  }).sort((a, b) => b.ticks - a.ticks);
  return { ticks: symptoms.reduce((sum, { ticks }) => sum + ticks, 0), byRank, symptoms, rankTicks, threadTicks };
}
