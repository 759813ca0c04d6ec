import { COMMUNICATION, CRITICAL_PATH, PROFILE, type Run, WAIT_STATES } from "@rankscope/core";
import { firstLocations, productionViews, SEGMENTS, sum } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { trafficOf } from "../messages/traffic.js";
import { busiestRank } from "../profile/balance.js";
import { callPathTotals } from "../profile/call-paths.js";
import { regionTotals } from "../profile/flat.js";
import { sumProfile } from "../profile/totals.js";
import { wallSeconds } from "../run-time.js";
import { waitingBy } from "../waiting.js";
import { criticalProfile } from "./critical.js";
import type { Pairing } from "./pairing.js";

/** Amounts by some id. One that is absent is not in the run. */
export type Amounts = ReadonlyMap<number, number>;

/** Everything that is compared, all of it additive. Regions and call paths have the ids of the `Pairing`. */
export interface Measures {
  readonly seconds: number;
  readonly classes: Amounts;
  readonly regions: Amounts;
  readonly regionCalls: Amounts;
  /** Inclusive. */
  readonly callPaths: Amounts;
  /** Three ways to lay out the wall time by call path: a mean main thread, the busiest one, and the critical path. */
  readonly meanRank: Amounts;
  readonly busiestRank: Amounts;
  readonly criticalPath: Amounts | null;
  readonly messages: Amounts | null;
  readonly bytes: Amounts | null;
  readonly waits: Amounts | null;
}
export type Quantity = Exclude<keyof Measures, "seconds">;

function amounts(keys: Iterable<number>, values: ArrayLike<number>, ids: Int32Array, factor = 1): Amounts {
  const result = new Map<number, number>();
  for (const key of keys) result.set(ids[key], (result.get(ids[key]) ?? 0) + values[key] * factor);
  return result;
}

const nonZero = (values: Float64Array): number[] => [...values.keys()].filter((key) => values[key] !== 0);

async function measureView(run: Run, pairing: Pairing): Promise<Measures> {
  const [seconds, breakdown, regions, callPaths, profile, traffic, critical, waits] = await Promise.all([
    wallSeconds(run),
    timeBreakdown(run),
    regionTotals(run),
    callPathTotals(run),
    run.get(PROFILE),
    trafficOf(run),
    criticalProfile(run),
    waitingBy(run, "pattern"),
  ]);
  const [regionIds, ids] = [pairing.regionsOf(run), pairing.callPathsOf(run)];
  const first = firstLocations(run.definitions);
  const meanOf = (ranks: readonly number[]): Amounts => {
    const locations = new Uint8Array(run.definitions.locations.length);
    for (const rank of ranks) locations[first[rank]] = 1;
    const { keys, exclusive } = sumProfile(run, profile.callPaths, ranks.length, { size: ids.length, locations });
    return amounts(keys, exclusive, ids, 1 / ranks.length);
  };
  return {
    seconds,
    classes: new Map(breakdown.classes.map((entry, index) => [index, entry.seconds])),
    regions: amounts(regions.keys, regions.exclusive, regionIds),
    regionCalls: amounts(regions.keys, regions.calls, regionIds),
    callPaths: amounts(callPaths.keys, callPaths.inclusive, ids),
    meanRank: meanOf(breakdown.ranks),
    busiestRank: meanOf([busiestRank(breakdown)]),
    criticalPath: critical && amounts(nonZero(critical), critical, ids),
    messages: traffic && amounts(nonZero(traffic.messages), traffic.messages, ids),
    bytes: traffic && amounts(nonZero(traffic.messages), traffic.bytes, ids),
    waits,
  };
}

/** The sum of each part times its weight. What one part does not know, the sum does not. */
export function weightedSum(parts: readonly Measures[], weights: readonly number[]): Measures {
  const add = (quantity: Quantity): Amounts | null => {
    const total = new Map<number, number>();
    for (const [index, part] of parts.entries()) {
      const values = part[quantity];
      if (!values) return null;
      for (const [id, value] of values) total.set(id, (total.get(id) ?? 0) + value * weights[index]);
    }
    return total;
  };
  const { seconds: _, ...quantities } = parts[0];
  return {
    ...quantities,
    ...Object.fromEntries(Object.keys(quantities).map((quantity) => [quantity, add(quantity as Quantity)])),
    seconds: sum(parts.map((part, index) => part.seconds * weights[index])),
  };
}

/** A run's measures, for the real job if its number of steps is given. */
export async function measure(run: Run, pairing: Pairing): Promise<Measures> {
  run.prefetch([PROFILE, COMMUNICATION, SEGMENTS, ...(run.trace ? [WAIT_STATES, CRITICAL_PATH] : [])]);
  const views = await productionViews(run);
  const parts: Measures[] = [];
  for (const view of views) parts.push(await measureView(view.run, pairing));
  return weightedSum(
    parts,
    views.map(({ weight }) => weight),
  );
}
