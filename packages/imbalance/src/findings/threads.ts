import { functionAt, namedCaller, regionNameAt, sum } from "@rankscope/core/internal";
import type { Cause } from "../causes/causes.js";
import { Payer } from "../causes/delay.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import { located } from "./calls.js";
import { inMainPart, type Suspect, stakeOf, ticksOf } from "./stake.js";

/** The recorder's name for samples in which a thread spins or sleeps in the OpenMP runtime. */
export const isInRuntime = ({ run }: Diagnosis, callPath: number): boolean =>
  regionNameAt(run, callPath) === "!$omp idle";

/** Threads that are held in the runtime in the midst of a parallel region, and so come late to its barrier. */
export function contentionSuspect(diagnosis: Diagnosis, open: readonly Cause[]): Suspect | undefined {
  const { run, selected } = diagnosis;
  const isInTeam = run.callTree.under((region) => run.definitions.regions[region].role === "parallel");
  const all = open.filter(
    ({ payer, callPath }) => payer === Payer.Threads && isInTeam[callPath] && isInRuntime(diagnosis, callPath),
  );
  const { part, causes } = inMainPart(diagnosis, all);
  if (causes.length === 0) return undefined;
  // The totals do not tell when the threads were held, so that is taken to be when they were late for it.
  const held = sum([...new Set(all.map(({ callPath }) => callPath))].map((callPath) => selected.total[callPath]));
  const ticks = ticksOf(causes) * (1 + (held * run.ticksPerSecond) / ticksOf(all));
  const stake = stakeOf(diagnosis, ticks, { part, ofThreads: true });
  if (!stake.isSignificant) return undefined;
  const [{ callPath }] = causes;
  const finding = {
    id: "thread-contention",
    title: `Threads wait for each other inside the OpenMP runtime under ${functionAt(run, namedCaller(run, callPath), true)}, as they do at a critical section, a lock or a taskwait.`,
    advice: "Keep less work inside it. Let each thread fill a buffer of its own, or use a reduction or an atomic.",
    evidence: [`That and the waiting that it causes are ${stake.share}.`],
    ...stake.fields,
    ...located(diagnosis, callPath),
  };
  return { finding, causes };
}
