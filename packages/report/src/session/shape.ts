// The first picture of a run: where its time went, and its loops.
import { callPathNamer, LOOPS, type Result, ROOT, type Run, rowsOf } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import type { Palette } from "../charts/palette.js";

export interface AccountView {
  /** The time that the parts are shares of, as in "In the steps". */
  readonly basis: string;
  readonly parts: readonly {
    readonly label: string;
    readonly seconds: number;
    readonly fraction: number;
    readonly colour: string;
  }[];
}

export interface LoopView {
  /** 1 for an outermost loop. */
  readonly depth: number;
  readonly iterations: number;
  readonly iterationSeconds: number;
  /** Of the whole run. */
  readonly fraction: number;
  /** The region that it lies in, or else the call that marks it. */
  readonly name: string;
  readonly isSteps: boolean;
}

const MIN_SHARE = 0.001;
const MAX_LOOPS = 6;

/** The summary's table `account`, on the basis that its findings have. */
export function accountOf({ tables }: Result, palette: Palette): AccountView | undefined {
  const table = tables.find(({ name }) => name === "account");
  if (!table) return undefined;
  const heading = table.display?.columns.find(({ name }) => name === "steadySeconds")?.label;
  const parts = rowsOf({ tables }, table.name).map(({ part, label, steadySeconds, steadyFraction }) => ({
    label: String(label),
    seconds: Number(steadySeconds),
    fraction: Number(steadyFraction),
    colour: palette.part(String(part), String(label)),
  }));
  return {
    basis: !heading || heading === "Time" ? "In the whole run" : heading,
    parts: parts.filter(({ fraction }) => fraction >= MIN_SHARE),
  };
}

/** The largest loops, each before those inside it. `phases` lists them all. */
export async function loopsOf(run: Run): Promise<LoopView[]> {
  if (!run.trace || !run.has(LOOPS)) return [];
  const [{ all, chosen }, { start, end }] = await Promise.all([run.get(LOOPS), run.get(EXTENTS)]);
  const namesOf = callPathNamer(run);
  const loops = all.filter(({ every }) => !every);
  const largest = loops.toSorted((a, b) => b.ticks - a.ticks).slice(0, MAX_LOOPS);
  return loops
    .filter((loop) => largest.includes(loop) || loop === all[chosen])
    .map((loop) => ({
      depth: loop.depth,
      iterations: loop.count,
      iterationSeconds: loop.ticks / loop.count / run.ticksPerSecond,
      fraction: loop.ticks / (end - start),
      name: (loop.callPath !== ROOT && namesOf(loop.callPath).at(-1)) || loop.name,
      isSteps: loop === all[chosen],
    }));
}
