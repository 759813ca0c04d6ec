import type { Run } from "../contracts/plugin.js";
import { InputError } from "../errors.js";
import { formatSeconds, shortName } from "../format.js";
import { COMMUNICATION, EXTENTS, SCOPE } from "../keys/run.js";
import { STEPS } from "../keys/steps.js";
import { Scope } from "../model/scope.js";
import { suggestion } from "../suggest.js";

/** The regions that a user means by a name: the one of that name, or else those that differ in case or signature. */
export function findRegions(run: Run, name: string): number[] {
  const names = run.definitions.regions.map((region) => region.name);
  const bare = (text: string): string => shortName(text.padEnd(41)).trim().toLowerCase();
  const found = names.includes(name)
    ? [names.indexOf(name)]
    : names.flatMap((candidate, region) => (bare(candidate) === bare(name) ? [region] : []));
  if (found.length > 0) return found;
  const advice = suggestion(name, names) || ` "rankscope profile" lists its regions.`;
  throw new InputError(`${run.path}: there is no region "${name}".${advice}`);
}

function selectedRanks({ selection, definitions, path }: Run): Uint8Array {
  const selected = new Uint8Array(definitions.ranks).fill(selection.ranks ? 0 : 1);
  for (const rank of selection.ranks ?? []) {
    if (rank >= definitions.ranks) {
      throw new InputError(`${path}: there is no rank ${rank}. Its ranks are 0 to ${definitions.ranks - 1}.`);
    }
    selected[rank] = 1;
  }
  return selected;
}

/** The time part of the scope. It needs no call tree, so the profile can be collected with it. */
export async function selectedWindow(run: Run): Promise<Scope["window"]> {
  const { from, to, steps } = run.selection;
  if (from === undefined && to === undefined && !steps) return null;
  if (!run.trace)
    throw new InputError(`${run.path}: a profile has no timeline, so choosing a time or steps needs a trace.`);
  if (from !== undefined && to !== undefined && to <= from)
    throw new InputError('The time "to" must be later than "from".');
  if (steps && steps[0] < 1) throw new InputError("Steps are counted from 1.");
  // A window means the same on every rank only once their clocks agree.
  if (run.definitions.ranks > 1 && run.settings.correctClocks !== false) run.prefetch([COMMUNICATION]);
  const [{ start, end }, loop] = await Promise.all([run.get(EXTENTS), steps && run.get(STEPS)]);
  const ticks = (seconds: number): number => start + Number((seconds * run.ticksPerSecond).toPrecision(15));
  if (from !== undefined && ticks(from) >= end) {
    const length = formatSeconds((end - start) / run.ticksPerSecond);
    throw new InputError(`${run.path}: the time "from" lies past the end of the run, which takes ${length}.`);
  }
  const window = {
    from: new Float64Array(run.definitions.ranks).fill(from ? ticks(from) : Number.NEGATIVE_INFINITY),
    to: new Float64Array(run.definitions.ranks).fill(to === undefined ? Number.POSITIVE_INFINITY : ticks(to)),
  };
  if (!steps) return window;
  if (!loop)
    throw new InputError(
      `${run.path}: no main loop was found, so it has no steps. Choose a time with "from" and "to".`,
    );
  if (steps[1] > loop.count)
    throw new InputError(`${run.path}: the chosen steps go past its last step, ${loop.count}.`);
  const known = loop.boundaries.filter((times) => times !== null);
  const earliest = known.reduce((time, times) => Math.min(time, times[steps[0] - 1]), Number.POSITIVE_INFINITY);
  const latest = known.reduce((time, times) => Math.max(time, times[steps[1]]), Number.NEGATIVE_INFINITY);
  for (const [rank, times] of loop.boundaries.entries()) {
    window.from[rank] = Math.max(window.from[rank], times?.[steps[0] - 1] ?? earliest);
    window.to[rank] = Math.min(window.to[rank], times?.[steps[1]] ?? latest);
  }
  return window;
}

export async function resolveScope(run: Run): Promise<Scope> {
  const { within } = run.selection;
  const ranks = selectedRanks(run);
  const regions = within === undefined ? undefined : findRegions(run, within);
  const window = await selectedWindow(run);
  // The call tree is complete only after a pass over the events.
  if (regions && run.trace) await run.get(EXTENTS);
  return new Scope(ranks, window, regions ? run.callTree.under((region) => regions.includes(region)) : null);
}

/** The seconds from the first selected event to the last. */
export async function selectedSeconds(run: Run): Promise<number> {
  const [{ locations }, { ranks, window }] = await Promise.all([run.get(EXTENTS), run.get(SCOPE)]);
  let first = Number.POSITIVE_INFINITY;
  let last = Number.NEGATIVE_INFINITY;
  for (const [location, { start, end }] of locations.entries()) {
    const { rank } = run.definitions.locations[location];
    if (ranks[rank] === 0 || Number.isNaN(start)) continue;
    first = Math.min(first, Math.max(start, window?.from[rank] ?? start));
    last = Math.max(last, Math.min(end, window?.to[rank] ?? end));
  }
  return Math.max(0, last - first) / run.ticksPerSecond;
}
