import { functionAt } from "@rankscope/core/internal";
import type { Cause } from "../causes/causes.js";
import type { Diagnosis } from "../causes/diagnosis.js";

/** Where a cause makes others wait most. */
export interface Symptom {
  readonly callPath: number;
  readonly pattern: number;
  /** The row of the wait that it is charged most for. */
  readonly worst: number;
  /** "in MPI_Allreduce", or "mainly in MPI_Allreduce". */
  readonly where: string;
}

/** The waiting of one MPI function counts together, whoever calls it. Undefined for a cause that is only ever a sliver. */
export function symptomOf({ run }: Diagnosis, { symptoms }: Cause): Symptom | undefined {
  const all = [...symptoms.values()].sort((a, b) => b.ticks - a.ticks);
  if (all.length === 0) return undefined;
  const { region } = run.callTree;
  const largest = (some: typeof all, keyOf: (symptom: (typeof all)[number]) => number): typeof all => {
    const sums = new Map<number, number>();
    for (const one of some) sums.set(keyOf(one), (sums.get(keyOf(one)) ?? 0) + one.ticks);
    const [key] = [...sums].reduce((a, b) => (b[1] > a[1] ? b : a));
    return some.filter((one) => keyOf(one) === key);
  };
  const ticksOf = (some: typeof all): number => some.reduce((sum, { ticks }) => sum + ticks, 0);
  const inFunction = largest(all, ({ callPath }) => region[callPath]);
  const ofPattern = largest(inFunction, ({ pattern }) => pattern);
  const [{ callPath, pattern }] = ofPattern;
  const { worst } = ofPattern.reduce((a, b) => (b.worstTicks > a.worstTicks ? b : a));
  const qualifier = ticksOf(inFunction) < 0.8 * ticksOf(all) ? "mainly " : "";
  return { callPath, pattern, worst, where: `${qualifier}in ${functionAt(run, callPath)}` };
}
