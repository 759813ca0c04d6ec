import { COMMUNICATION, type Run, SCOPE, STEPS } from "@rankscope/core";
import { steadyPart } from "@rankscope/core/internal";

const MAX_STEADY_PERIODS = 8;
/** Start-up, the steady periods and shutdown. */
export const PERIODS = MAX_STEADY_PERIODS + 2;
export const START_UP = 0;
export const SHUTDOWN = PERIODS - 1;

export type Part = "start-up" | "steady" | "shutdown";
export type ByPart = Record<Part, number>;

export const noneByPart = (): ByPart => ({ "start-up": 0, steady: 0, shutdown: 0 });
export const partOfPeriod = (period: number): Part =>
  period === START_UP ? "start-up" : period === SHUTDOWN ? "shutdown" : "steady";
export const partAt = (periods: Periods, rank: number, time: number): Part =>
  partOfPeriod(periodAt(periods, rank, time));

/** Cuts a run into start-up, a few steady periods and shutdown, to tell how a cost develops. */
export interface Periods {
  /** How long each steady period is, in steps or else in equal shares. */
  readonly lengths: readonly number[];
  /** By rank: when each steady period begins, and when the last ends. */
  readonly edges: readonly (readonly number[])[];
  /** The selected ticks of the steady part, for one rank. */
  readonly steadyTicks: number;
  /** Production steps over recorded steps. */
  readonly weight: number;
  readonly hasSteps: boolean;
}

export function periodAt(periods: Periods, rank: number, time: number): number {
  const edges = periods.edges[rank];
  let passed = 0;
  while (passed < edges.length && time >= edges[passed]) passed++;
  return periodAfter(periods, passed);
}

/** The period that a rank is in once so many of its edges have passed. */
export function periodAfter({ hasSteps, lengths }: Periods, passed: number): number {
  if (!hasSteps) return Math.min(Math.max(passed, 1), lengths.length);
  return passed > lengths.length ? SHUTDOWN : passed;
}

export async function periodsOf(run: Run): Promise<Periods> {
  const [{ calls, init, finalize, start, end }, { window }, steady] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SCOPE),
    steadyPart(run),
  ]);
  const from = window?.from.reduce((a, b) => Math.max(a, b), start) ?? start;
  const to = Math.min(end, window?.to.reduce((a, b) => Math.max(a, b), start) ?? end);
  // A time window is what the user wants judged, whatever part of the run it is.
  const isTimed = run.selection.from !== undefined || run.selection.to !== undefined;
  const loop = steady && !isTimed ? await run.get(STEPS) : null;
  if (!steady || !loop) {
    const begin = Math.min(
      to,
      init.reduce((time, call) => (call < 0 ? time : Math.max(time, calls.leave.get(call))), from),
    );
    const last = finalize.reduce((time, call) => Math.max(time, call < 0 ? end : calls.enter.get(call)), begin);
    const stop = Math.min(to, last);
    const edges = Array.from(
      { length: MAX_STEADY_PERIODS + 1 },
      (_, k) => begin + ((stop - begin) * k) / MAX_STEADY_PERIODS,
    );
    return {
      lengths: new Array(MAX_STEADY_PERIODS).fill(1),
      edges: new Array(init.length).fill(edges),
      steadyTicks: stop - begin || to - from,
      weight: 1,
      hasSteps: false,
    };
  }
  const count = Math.min(MAX_STEADY_PERIODS, steady.steps);
  const firstStep = (run.selection.steps?.[0] ?? 1) - 1;
  const steps = Array.from({ length: count + 1 }, (_, k) => firstStep + Math.round((steady.steps * k) / count));
  const latest = steps.map((step) =>
    loop.boundaries.reduce((time, times) => Math.max(time, times?.[step] ?? time), start),
  );
  return {
    lengths: steps.slice(1).map((step, k) => step - steps[k]),
    edges: loop.boundaries.map((times) => (times ? steps.map((step) => times[step]) : latest)),
    steadyTicks: latest[count] - latest[0],
    weight: steady.weight,
    hasSteps: true,
  };
}
