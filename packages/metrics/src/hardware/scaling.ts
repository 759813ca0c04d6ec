import { PROFILE, type Run } from "@rankscope/core";
import { hardwareOf } from "./counters/hardware.js";
import { partFinder, tallyBy, USEFUL } from "./counters/tally.js";
import { isHardwareCounter } from "./options.js";

/** A run's work outside MPI, summed over its ranks. Null is unknown. */
export interface UsefulWork {
  readonly ranks: number;
  readonly seconds: number | null;
  readonly instructions: number | null;
  readonly cycles: number | null;
}

export interface CounterScaling {
  readonly instructionScaling: number | null;
  readonly ipcScaling: number | null;
  readonly frequencyScaling: number | null;
}

const positive = (value: number | undefined): number | null =>
  value && value > 0 && Number.isFinite(value) ? value : null;

export async function usefulWork(run: Run): Promise<UsefulWork> {
  if (!run.definitions.counters.some(isHardwareCounter))
    return { ranks: 0, seconds: null, instructions: null, cycles: null };
  const [hardware, { callPaths }] = await Promise.all([hardwareOf(run, {}, run.host.files), run.get(PROFILE)]);
  const partOf = partFinder(hardware);
  const useful = tallyBy(hardware, callPaths, (id, _, isMain) => (partOf(id, isMain) === USEFUL ? 0 : -1)).get(0);
  return {
    ranks: hardware.ranks.length,
    seconds: positive(useful?.quantity("cpuSeconds") || useful?.seconds),
    instructions: positive(useful?.quantity("instructions")),
    cycles: positive(useful?.quantity("cycles")),
  };
}

/** POP's three factors of computation scaling. */
export function counterScaling(base: UsefulWork, other: UsefulWork, isWeak: boolean): CounterScaling {
  const growth = (name: keyof UsefulWork): number => (other[name] ?? Number.NaN) / (base[name] ?? Number.NaN);
  return {
    instructionScaling: positive((isWeak ? growth("ranks") : 1) / growth("instructions")),
    ipcScaling: positive(growth("instructions") / growth("cycles")),
    frequencyScaling: positive(growth("cycles") / growth("seconds")),
  };
}
