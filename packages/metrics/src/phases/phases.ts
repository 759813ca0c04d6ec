import {
  type Chart,
  type Finding,
  formatSeconds,
  InputError,
  LOOPS,
  type Outcome,
  PROFILE,
  plural,
  type Run,
  type Table,
  type TableColumn,
  table,
} from "@rankscope/core";
import { findRegions, median, minShareOf, shortName, sum } from "@rankscope/core/internal";
import { timeBreakdown } from "../breakdown.js";
import { TIME_CLASSES } from "../time-classes.js";
import { driftFinding, growthText, slowFinding } from "./findings.js";
import { loopTables } from "./loops.js";
import { meanSecondsOf, type Phase, STEP } from "./phase.js";
import { phasesOfProfile, splitInstance } from "./profiled.js";
import { phaseOfRegions, phaseOfSteps } from "./traced.js";
import { type Drift, driftOf, slowExcess } from "./trend.js";

interface Judged extends Phase {
  readonly means: Float64Array;
  readonly drift: Drift | null;
  readonly excess: Float64Array;
}

/** The regions of a name, or else the numbered instances of a dynamic phase of that name. */
function regionsNamed(run: Run, name: string): number[] {
  const { regions } = run.definitions;
  const isTaken = regions.some((region) => region.name === name);
  const numbered = [...regions.keys()].filter(
    (id) =>
      (regions[id].role === "phase" || !isTaken) &&
      splitInstance(regions[id].name).phase.toLowerCase() === name.toLowerCase(),
  );
  return numbered.length > 0 ? numbered : findRegions(run, name);
}

function byPhase({ definitions }: Run, regions: readonly number[]): number[][] {
  const groups = new Map<string, number[]>();
  for (const id of regions) {
    const { phase } = splitInstance(definitions.regions[id].name);
    groups.get(phase)?.push(id) ?? groups.set(phase, [id]);
  }
  return [...groups.values()];
}

async function findPhases(run: Run, names: readonly string[]): Promise<{ phases: Phase[]; isLoop: boolean }> {
  const { regions } = run.definitions;
  const marked = [...regions.keys()].filter((id) => regions[id].role === "phase");
  const isLoopAsked = run.settings.loop !== undefined;
  const groups =
    names.length > 0 ? names.map((name) => regionsNamed(run, name)) : byPhase(run, isLoopAsked ? [] : marked);
  if (groups.length > 0 && !run.trace) return { phases: await phasesOfProfile(run, groups.flat()), isLoop: false };
  if (!run.trace) {
    throw new InputError(
      `${run.path}: this profile has no phases. Name a region with --phase REGION, or record a trace, whose iterations are found unaided.`,
    );
  }
  const phases = (await Promise.all(groups.map((group) => phaseOfRegions(run, group)))).filter(
    ({ count }) => count > 0,
  );
  if (names.length > 0 || phases.length > 0) return { phases, isLoop: false };
  const { steps, all } = await run.get(LOOPS);
  if (all.length === 0) throw new InputError(`${run.path}: no iteration was found. Name a region with --phase REGION.`);
  if (!steps) return { phases: [], isLoop: true };
  if (run.selection.within !== undefined)
    throw new InputError("--within cannot narrow the steps. Use --phase REGION instead.");
  const own = await phaseOfSteps(run, steps);
  // A region that fills the steps gives them its name; one part of a step, or an MPI call, would mislead.
  const { id, seconds } = (await run.get(PROFILE)).regions;
  const inRegion = sum(seconds?.inclusive.filter((_, row) => regions[id[row]].name === steps.name) ?? []);
  const fills =
    inRegion >= 0.98 * sum(own.seconds) &&
    regions.some(({ name, paradigm }) => name === steps.name && paradigm === "user");
  return { phases: [fills ? own : { ...own, name: STEP }], isLoop: true };
}

function instancesTable(phases: readonly Judged[]): Table {
  const joined = (values: (phase: Judged) => Float64Array | undefined): Float64Array =>
    Float64Array.from(phases.flatMap((phase) => Array.from(values(phase) ?? phase.seconds.map(() => Number.NaN))));
  const columns: TableColumn[] = [
    { name: "phase", unit: "text", values: phases.flatMap(({ name, seconds }) => Array.from(seconds, () => name)) },
    { name: "instance", unit: "count", values: joined(({ instances }) => instances) },
    { name: "seconds", unit: "seconds", label: "Sum", detail: true, values: joined(({ seconds }) => seconds) },
    {
      name: "mpiSeconds",
      unit: "seconds",
      label: "Sum in MPI",
      detail: true,
      values: joined(({ mpiSeconds }) => mpiSeconds),
    },
    {
      name: "startSeconds",
      unit: "seconds",
      detail: !phases[0]?.startSeconds,
      values: joined(({ startSeconds }) => startSeconds),
    },
    { name: "meanSeconds", unit: "seconds", label: "Mean/rank", values: joined(({ means }) => means) },
    { name: "maxSeconds", unit: "seconds", label: "Max/rank", values: joined(({ maxSeconds }) => maxSeconds) },
    {
      name: "mpiFraction",
      unit: "fraction",
      label: "MPI share",
      values: joined(({ mpiSeconds, seconds }) => mpiSeconds.map((mpi, at) => mpi / seconds[at])),
    },
    { name: "slow", unit: "text", values: phases.flatMap(({ excess }) => Array.from(excess, (extra) => extra > 0)) },
  ];
  return { name: "phases", title: "Instances", columns, topRows: 20 };
}

function totalsTable(phases: readonly Judged[], runSeconds: number): Table {
  const rows = phases.map(({ name, count, seconds, mpiSeconds, means, drift }) => ({
    phase: name,
    instances: count,
    seconds: sum(seconds),
    fraction: sum(seconds) / runSeconds,
    mpiFraction: sum(mpiSeconds) / sum(seconds),
    medianSeconds: count === means.length ? median(means) : null,
    growth: drift && drift.last / drift.first - 1,
  }));
  return table(
    "totals",
    "Phases",
    {
      phase: "text",
      instances: "count",
      seconds: { unit: "seconds", detail: true },
      fraction: { unit: "fraction", label: "Share" },
      mpiFraction: { unit: "fraction", label: "MPI share" },
      medianSeconds: "seconds",
      growth: "fraction",
    },
    rows,
  );
}

function breakdownTable(phases: readonly Judged[]): Table {
  const rows = phases.flatMap(({ name, classes, seconds }) =>
    TIME_CLASSES.map(({ label }, index) => ({
      phase: name,
      class: label,
      seconds: classes?.[index] ?? 0,
      fraction: (classes?.[index] ?? 0) / sum(seconds),
    })),
  );
  const columns = {
    phase: "text",
    class: "text",
    seconds: "seconds",
    fraction: { unit: "fraction", label: "Share of phase" },
  } as const;
  const kept = rows.filter(({ seconds }) => seconds > 0);
  return table("breakdown", "Each phase's time", columns, kept, { detail: kept.length === 0 });
}

function verdictOf(phases: readonly Judged[], isLoop: boolean): string {
  const { name, count, means, drift } = phases.find((phase) => phase.means.length > 1) ?? phases[0];
  const subject = isLoop
    ? `The main loop has ${plural(count, "step")}${name === STEP ? "" : ` (${shortName(name)})`}`
    : `${shortName(name)} has ${plural(count, "instance")}`;
  const usual =
    count === means.length
      ? `, typically of ${formatSeconds(median(means))}`
      : ", which this profile holds only as a sum";
  const growth = drift ? drift.last / drift.first - 1 : 0;
  const trend =
    Math.abs(growth) < 0.05 ? "" : ` They ${growth > 0 ? "grow" : "shrink"} ${growthText(growth)} from first to last.`;
  return `${phases.length > 1 ? `There are ${phases.length} phases. ` : ""}${subject}${usual}.${trend}`;
}

export async function phasesOf(run: Run, options: { readonly phase?: readonly string[] }): Promise<Outcome> {
  const [found, { seconds: runSeconds }] = await Promise.all([
    findPhases(run, options.phase ?? []),
    timeBreakdown(run),
  ]);
  const phases = found.phases
    .filter(({ count }) => count > 0)
    .map((phase): Judged => {
      const means = meanSecondsOf(phase);
      const drift = driftOf(means);
      return { ...phase, means, drift, excess: slowExcess(means, drift) };
    })
    .sort((a, b) => sum(b.seconds) - sum(a.seconds));
  const loops = run.trace ? await loopTables(run) : [];
  if (found.isLoop && found.phases.length === 0) {
    const verdict =
      "Some calls repeat, but no loop is evidently the main one. Choose one with --loop N, or name a region with --phase REGION.";
    return { verdict, tables: [...loops, { ...instancesTable([]), detail: true }] };
  }
  if (phases.length === 0)
    throw new InputError(`${run.path}: no instance of the phase lies in the selected part of the run.`);
  const least = minShareOf(run) * runSeconds;
  const findings: Finding[][] = await Promise.all(
    phases.flatMap((phase) => [
      driftFinding(run, phase, phase.drift, least),
      slowFinding(run, phase, phase.excess, least),
    ]),
  );
  const charts: Chart[] = [
    {
      kind: "bar",
      name: "breakdown",
      title: "Each phase's time",
      table: "breakdown",
      category: "phase",
      values: ["seconds"],
      series: "class",
    },
  ];
  if (phases.some(({ means }) => means.length > 1)) {
    charts.unshift({
      kind: "line",
      name: "instances",
      title: "Time of each instance",
      table: "phases",
      x: "instance",
      y: "meanSeconds",
      series: "phase",
    });
  }
  return {
    verdict: verdictOf(phases, found.isLoop),
    tables: [totalsTable(phases, runSeconds), ...loops, breakdownTable(phases), instancesTable(phases)],
    findings: findings.flat(),
    charts,
  };
}
