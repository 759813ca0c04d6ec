import { COMMUNICATION, type Run, SCOPE, STEPS, type Steps } from "@rankscope/core";
import { EXTENTS, shortName, steadyPart } from "@rankscope/core/internal";

export const PHASES = ["start-up", "steady", "shutdown"] as const;
export type Phase = (typeof PHASES)[number];

/** Where the steady part of a run lies: its steps, or else all between MPI_Init and MPI_Finalize. */
export interface Basis {
  /** What shares of the steady part are of, as in "31% of the time in the steps". */
  readonly name: string;
  /** In ticks; each is when the last rank gets there. Undefined for a profile, and where the user selected a time. */
  readonly edges?: { readonly start: number; readonly from: number; readonly to: number; readonly end: number };
  readonly loop?: Steps;
  /** Production steps over recorded steps, or 1. */
  readonly weight: number;
}

export async function basisOf(run: Run): Promise<Basis> {
  const steady = await steadyPart(run);
  if (!run.trace) return { name: "the time after start-up", weight: 1 };
  const [{ start, end }, { window }] = await Promise.all([run.get(EXTENTS), run.get(SCOPE)]);
  if (run.selection.from !== undefined || run.selection.to !== undefined)
    return { name: "the selected time", weight: 1 };
  const { within } = run.selection;
  const loop = steady && (await run.get(STEPS));
  const latest = (times: readonly (number | undefined)[]): number =>
    Math.min(
      end,
      times.reduce((last: number, time) => Math.max(last, time ?? last), start),
    );
  if (steady && loop) {
    const [from, to] = [0, loop.count].map((step) => latest(loop.boundaries.map((times) => times?.[step])));
    return {
      name: within === undefined ? "the time in the steps" : `the steps' time in ${shortName(within)}`,
      weight: steady.weight,
      ...(!window && { loop, edges: { start, from, to, end } }),
    };
  }
  const { calls, init, finalize } = await run.get(COMMUNICATION);
  const from = latest(Array.from(init, (call) => (call < 0 ? start : calls.leave.get(call))));
  const to = latest(Array.from(finalize, (call) => (call < 0 ? end : calls.enter.get(call))));
  const edges = to > from ? { start, from, to, end } : { start, from: start, to: end, end };
  return { name: edges.from > start || edges.to < end ? "the time after start-up" : "the run", edges, weight: 1 };
}
