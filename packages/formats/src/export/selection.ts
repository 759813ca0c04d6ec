import { COMMUNICATION, EXTENTS, InputError, type Run, SCOPE } from "@rankscope/core";
import { Cut } from "./cut.js";
import { Cutter, type Visitor } from "./cutter.js";

/** The part of a trace that an exporter writes. */
export interface SelectedTrace {
  /** In rising order. */
  readonly ranks: readonly number[];
  /** No event lies before this tick. */
  readonly start: number;
  /** Shows the visitor each location of those ranks. Its events have no call paths. */
  visit(visitor: Visitor): Promise<void>;
}

function requireTrace(run: Run): void {
  if (run.trace) return;
  throw new InputError(
    `${run.path}: this is a profile, which has no events to write as a trace. Use --to folded, or record a trace.`,
  );
}

/** The selected events on corrected clocks, and the operations that are whole in them. */
export async function cutTrace(run: Run): Promise<SelectedTrace & { readonly cut: Cut }> {
  requireTrace(run);
  const [communication, scope, corrected] = await Promise.all([
    run.get(COMMUNICATION),
    run.get(SCOPE),
    run.corrected(),
  ]);
  const cut = new Cut(communication, scope);
  const ranks = [...scope.ranks.keys()].filter((rank) => scope.ranks[rank] === 1);
  return {
    cut,
    ranks,
    start: communication.start,
    visit: (visitor) => corrected.events(scope.isWhole ? visitor : new Cutter(run, cut, visitor), ranks),
  };
}

/** As `cutTrace`, but a run that is not narrowed needs no matching and keeps its clocks as they are. */
export async function selectTrace(run: Run): Promise<SelectedTrace> {
  requireTrace(run);
  const scope = await run.get(SCOPE);
  if (!scope.isWhole) return cutTrace(run);
  const { start } = await run.get(EXTENTS);
  return { ranks: [...scope.ranks.keys()], start, visit: (visitor) => run.events(visitor) };
}
