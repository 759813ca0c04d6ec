import { COMMUNICATION, InputError, type Region, type Run, SCOPE, type Warning } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { Cut } from "./cut.js";
import { Cutter, type Visitor } from "./cutter.js";
import { WRITTEN_PART } from "./kept.js";
import { partWarning } from "./losses.js";

/** Stands for the time outside the selected region, which would otherwise pass for its callers' computation. */
const LEFT_OUT: Region = { name: "(left out)", paradigm: "measurement" };

/** The part of a trace that an exporter writes. */
export interface SelectedTrace {
  /** In rising order. */
  readonly ranks: readonly number[];
  /** No event lies before this tick. */
  readonly start: number;
  readonly regions: readonly Region[];
  /** What the part lacks. */
  readonly warning?: Warning;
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
  const regions = [...run.definitions.regions];
  const gapRegion = (): number => regions.findIndex(({ name }) => name === LEFT_OUT.name);
  if (scope.callPaths && gapRegion() < 0) regions.push(LEFT_OUT);
  const warning = scope.isWhole ? undefined : partWarning(run, cut, ranks);
  if (warning?.blind) run.warn({ code: WRITTEN_PART, message: warning.message.replace("This", "The written") });
  return {
    cut,
    regions,
    warning,
    ranks,
    start: communication.start,
    visit: (visitor) => corrected.events(scope.isWhole ? visitor : new Cutter(run, cut, gapRegion(), visitor), ranks),
  };
}

/** As `cutTrace`, but a run that is not narrowed needs no matching and keeps its clocks as they are. */
export async function selectTrace(run: Run): Promise<SelectedTrace> {
  requireTrace(run);
  const scope = await run.get(SCOPE);
  if (!scope.isWhole) return cutTrace(run);
  const { start } = await run.get(EXTENTS);
  const { regions } = run.definitions;
  return { ranks: [...scope.ranks.keys()], start, regions, visit: (visitor) => run.events(visitor) };
}
