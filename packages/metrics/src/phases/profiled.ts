import { PROFILE, ROOT, type Run } from "@rankscope/core";
import { CALL_PATH_DETAIL, sum } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { callPathTotals } from "../profile/call-paths.js";
import { TIME_CLASSES } from "../time-classes.js";
import type { Phase } from "./phase.js";

/** TAU gives each instance of a dynamic phase a region of its own: "Iteration 156" or "step [3]". */
export function splitInstance(name: string): { phase: string; instance: number } {
  const [, phase, instance] = /^(.{0,200}?[^\s\d])[\s_#=:-]*(?:\[(?=\d+\]))?(\d+)\]?$/.exec(name) ?? [];
  return phase ? { phase, instance: Number(instance) } : { phase: name, instance: Number.NaN };
}

/** By region: its time by class, from the call paths under it. Null if those are not all known. */
async function classesUnder(run: Run, regions: ReadonlySet<number>): Promise<Map<number, Float64Array> | null> {
  const detail = run.has(CALL_PATH_DETAIL) ? await run.get(CALL_PATH_DETAIL) : undefined;
  if (detail === "flat" || detail === "truncated") return null;
  const [{ keys, exclusive }, { timeClass }] = await Promise.all([callPathTotals(run), timeBreakdown(run)]);
  const { parent, region, length } = run.callTree;
  const nearest = new Int32Array(length);
  for (let node = ROOT + 1; node < length; node++)
    nearest[node] = regions.has(region[node]) ? node : nearest[parent[node]];
  const classes = new Map([...regions].map((id) => [id, new Float64Array(TIME_CLASSES.length)]));
  for (const node of keys) {
    const around = new Set<number>();
    for (let above = nearest[node]; above !== ROOT; above = nearest[parent[above]]) around.add(region[above]);
    for (const id of around) (classes.get(id) as Float64Array)[timeClass[node]] += exclusive[node];
  }
  return classes;
}

/** The phases that some regions of a profile stand for. Regions that differ only in a number are one phase's instances. */
export async function phasesOfProfile(run: Run, regions: readonly number[]): Promise<Phase[]> {
  const { first, id, calls, seconds } = (await run.get(PROFILE)).regions;
  const totals = new Map(
    regions.map((region) => [region, { region, ranks: 0, lastRank: -1, calls: 0, seconds: 0, max: 0 }]),
  );
  for (const [location, { rank }] of run.definitions.locations.entries()) {
    for (let row = first[location]; row < first[location + 1]; row++) {
      const total = totals.get(id[row]);
      if (!total) continue;
      const inclusive = seconds?.inclusive[row] ?? Number.NaN;
      total.ranks += Number(total.lastRank !== rank);
      total.lastRank = rank;
      total.calls = Math.max(total.calls, calls[row]);
      total.seconds += inclusive;
      total.max = Math.max(total.max, inclusive);
    }
  }
  const classes = await classesUnder(run, new Set(regions));
  const entered = [...totals.values()]
    .filter(({ ranks }) => ranks > 0)
    .map((total) => ({ ...total, ...splitInstance(run.definitions.regions[total.region].name) }));
  const byPhase = new Map<string, typeof entered>();
  for (const entry of entered) byPhase.get(entry.phase)?.push(entry) ?? byPhase.set(entry.phase, [entry]);

  return [...byPhase].map(([phase, members]) => {
    members.sort((a, b) => a.instance - b.instance);
    const isSeries = members.length > 1;
    const column = (value: (member: (typeof members)[number]) => number): Float64Array =>
      Float64Array.from(members, value);
    const inClass = (region: number, timeClass: number): number => classes?.get(region)?.[timeClass] ?? Number.NaN;
    return {
      name: isSeries ? phase : run.definitions.regions[members[0].region].name,
      instances: column(({ instance, calls }) => (isSeries ? instance : calls === 1 ? 1 : Number.NaN)),
      count: sum(column(({ calls }) => calls)),
      ranks: column(({ ranks }) => ranks),
      seconds: column(({ seconds }) => seconds),
      maxSeconds: column(({ max }) => max),
      mpiSeconds: column(({ region }) =>
        sum(TIME_CLASSES.map(({ isMpi }, timeClass) => (isMpi ? inClass(region, timeClass) : 0))),
      ),
      classes:
        classes &&
        Float64Array.from(TIME_CLASSES, (_, timeClass) => sum(column(({ region }) => inClass(region, timeClass)))),
    };
  });
}
