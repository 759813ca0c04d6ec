import type { Run, WaitStates } from "@rankscope/core";
import { COMMUNICATION, PATTERNS, portable, SCOPE, WAIT_STATES } from "@rankscope/core";
import { EXTENTS, Scope, type Task } from "@rankscope/core/internal";
import { type Band, bandsOf, PairTable, runOnTables } from "@rankscope/engine";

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

/** Sums by call path and pattern. */
class Symptoms {
  private readonly pairs = new PairTable(4);

  add(callPath: number, pattern: number, ticks: number, count: number, longest: number, longestTicks: number): void {
    const place = this.pairs.at(callPath, pattern);
    const { sums } = this.pairs;
    sums[place] += ticks;
    sums[place + 1] += count;
    if (longestTicks <= sums[place + 3]) return;
    sums[place + 2] = longest;
    sums[place + 3] = longestTicks;
  }

  list(): Symptom[] {
    const { length, sums, first, second } = this.pairs;
    return Array.from({ length }, (_, row) => {
      const [ticks, count, longest, longestTicks] = sums.subarray(row * 4, row * 4 + 4);
      return { callPath: first[row], pattern: second[row], ticks, count, longest, longestTicks };
    });
  }
}

function addBlock({ waits, scope }: Setup, rank: number, block: number, own: Float64Array, to: Symptoms): void {
  const callPaths = waits.callPath.page(block);
  const pattern = waits.pattern.page(block);
  const from = waits.start.page(block);
  const length = waits.ticks.page(block);
  for (let at = 0; at < callPaths.length; at++) {
    const ticks = scope.isWhole ? length[at] : scope.clip(rank, callPaths[at], from[at], from[at] + length[at]);
    if (ticks === 0) continue;
    own[pattern[at]] += ticks;
    to.add(callPaths[at], pattern[at], ticks, 1, block + at, ticks);
  }
}

/** `byRank` begins with the band's first rank. */
const task = portable<Task<Setup, Band, Pick<WaitTotals, "byRank" | "symptoms">>>(
  import.meta.url,
  "imbalance/wait-totals",
  async (sent) => {
    const setup = { ...sent, scope: Scope.revived(sent.scope) };
    const { waits, rankOf } = setup;
    return async ({ first, end }) => {
      const placeOf = (location: number): number => (rankOf[location] - rankOf[first]) * PATTERNS.length;
      const byRank = new Float64Array(placeOf(end - 1) + PATTERNS.length);
      const symptoms = new Symptoms();
      for (let location = first; location < end; location++) {
        for (const block of waits.blocksOf(location))
          addBlock(setup, rankOf[location], block, byRank.subarray(placeOf(location)), symptoms);
      }
      return { value: { byRank, symptoms: symptoms.list() } };
    };
  },
);

const SECONDS_PER_WAIT = 40e-9;

/** Sums the selected part of the wait states. */
export async function sumWaits(run: Run): Promise<WaitTotals> {
  const [waits, { calls, rankOf }, scope, extents] = await Promise.all([
    run.get(WAIT_STATES),
    run.get(COMMUNICATION),
    run.get(SCOPE),
    run.get(EXTENTS),
  ]);
  const byRank = new Float64Array(run.definitions.ranks * PATTERNS.length);
  const all = new Symptoms();
  const inputs = bandsOf({ calls, rankOf });
  await runOnTables(run.host, {
    task,
    shared: { waits, rankOf, scope },
    inputs,
    estimatedSeconds: waits.length * SECONDS_PER_WAIT,
    onOutput(band, index) {
      byRank.set(band.byRank, rankOf[inputs[index].first] * PATTERNS.length);
      for (const { callPath, pattern, ticks, count, longest, longestTicks } of band.symptoms)
        all.add(callPath, pattern, ticks, count, longest, longestTicks);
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
  const symptoms = all.list().sort((a, b) => b.ticks - a.ticks);
  return { ticks: symptoms.reduce((sum, { ticks }) => sum + ticks, 0), byRank, symptoms, rankTicks, threadTicks };
}
