import {
  type AnalysisContext,
  type Cell,
  callPathNamer,
  type Finding,
  formatPercent,
  InputError,
  type Outcome,
  PROFILE,
  type Profile,
  ROOT,
  type Run,
} from "@rankscope/core";
import { formatList, OUTSIDE } from "@rankscope/core/internal";
import { weighBySteps } from "../../steps/weigh.js";
import type { CountersOptions } from "../options.js";
import { derive, type MetricName } from "./derived.js";
import { eventReport, misplacedCounts, missingTable } from "./gaps.js";
import { guidance, workOf } from "./guidance.js";
import { type Hardware, hardwareOf } from "./hardware.js";
import { roofline } from "./roofline.js";
import { counterTable, type Row, totalsTable } from "./tables.js";
import { PARTS, partFinder, Tally, tallyBy, USEFUL } from "./tally.js";
import { formatMetric } from "./units.js";

type Side = "exclusive" | "inclusive";

function rowOf(hardware: Hardware, subject: Cell, tally: Tally): Row {
  return { subject, tally, derived: derive(tally, hardware) };
}

/** By time or, where none was measured, by the first counter. */
function heaviestFirst({ events }: Hardware, rows: Row[]): Row[] {
  const [counter] = events.counters;
  return rows.sort((a, b) => b.tally.seconds - a.tally.seconds || b.tally.counts[counter] - a.tally.counts[counter]);
}

const hasCounts = ({ counts }: Tally): boolean => counts.some((count) => count > 0);

function regionRows(hardware: Hardware, profile: Profile, side: Side): Row[] {
  const { regions } = hardware.run.definitions;
  const rows = [...tallyBy(hardware, profile.regions, (id) => id, side)].map(([region, tally]) =>
    rowOf(hardware, regions[region].name, tally),
  );
  const outside = tallyBy(hardware, profile.callPaths, (id) => (id === ROOT ? 0 : -1)).get(0);
  return heaviestFirst(hardware, outside && hasCounts(outside) ? [...rows, rowOf(hardware, OUTSIDE, outside)] : rows);
}

function callPathRows(hardware: Hardware, { callPaths }: Profile, side: Side): Row[] {
  const namesOf = callPathNamer(hardware.run);
  const rows = [...tallyBy(hardware, callPaths, (id) => id, side)]
    .filter(([id, tally]) => id !== ROOT || (side === "exclusive" && hasCounts(tally)))
    .map(([id, tally]) => rowOf(hardware, namesOf(id), tally));
  return heaviestFirst(hardware, rows);
}

/** A rank's counts are as it recorded them, a node's counters included, and its metrics are of its useful work. */
function rankRows(hardware: Hardware, { callPaths }: Profile): Row[] {
  const partOf = partFinder(hardware);
  const ofNode = hardware.readers.ofNode.map(
    (readers) => readers && { ...readers, ofSelected: readers.ofAll.map((weight) => Number(weight !== 0)) },
  );
  const alone = { ...hardware, readers: { ...hardware.readers, ofNode } };
  const useful = tallyBy(hardware, callPaths, (id, rank, isMain) => (partOf(id, isMain) === USEFUL ? rank : -1));
  return [...tallyBy(alone, callPaths, (_, rank) => rank, "whole")]
    .sort(([a], [b]) => a - b)
    .map(([rank, tally]) => ({ ...rowOf(hardware, rank, useful.get(rank) ?? new Tally(hardware)), tally }));
}

/** Useful work comes first, and the whole run last. */
function partRows(hardware: Hardware, { callPaths }: Profile): Row[] {
  const partOf = partFinder(hardware);
  const parts = tallyBy(hardware, callPaths, (id, _, isMain) => partOf(id, isMain));
  const none = new Tally(hardware);
  const all = tallyBy(hardware, callPaths, () => 0, "whole").get(0) ?? none;
  const isShown = (part: number): boolean => part === USEFUL || hasCounts(parts.get(part) ?? none);
  return [
    ...PARTS.flatMap((name, part) => (isShown(part) ? [rowOf(hardware, name, parts.get(part) ?? none)] : [])),
    rowOf(hardware, "all", all),
  ];
}

function verdictOf([{ derived }, ...others]: readonly Row[]): string {
  const phrase = (name: MetricName, after: string, peak?: MetricName): string[] => {
    const ofPeak = peak && derived[peak] >= 0 ? ` (${formatPercent(derived[peak])} of the peak)` : "";
    return Number.isNaN(derived[name]) ? [] : [`${formatMetric(name, derived[name])}${after}${ofPeak}`];
  };
  const phrases = [
    ...(derived.coreIpc >= 0
      ? phrase("coreIpc", " instructions a cycle on each core", "peakIssueFraction")
      : phrase("ipc", " instructions a cycle")),
    ...phrase("flopsPerSecond", "", "peakFlopsFraction"),
    ...phrase("memoryBytesPerSecond", " of memory traffic", "peakBandwidthFraction"),
  ];
  const whole = others[others.length - 1].derived;
  const isSampled = Number.isNaN(derived.memoryBytesPerSecond) && whole.memoryBytesPerSecond >= 0;
  const sentences = [
    phrases.length > 0 && `${others.length > 1 ? "Its useful work" : "The run"} reaches ${formatList(phrases)}.`,
    isSampled &&
      `Over the whole run, memory delivers ${formatMetric("memoryBytesPerSecond", whole.memoryBytesPerSecond)}.`,
  ];
  return sentences.filter(Boolean).join(" ") || "These counters give no IPC, FLOP rate or memory bandwidth.";
}

export async function countersOf(run: Run, options: CountersOptions, context: AnalysisContext): Promise<Outcome> {
  if ((options.threadsPerCore?.length ?? 1) > 1)
    throw new InputError("--threads-per-core takes one value for each run.");
  const hardware = await hardwareOf(run, { ...options, threadsPerCore: options.threadsPerCore?.[0] }, context.files);
  const profile = await run.get(PROFILE);
  const events = await eventReport(hardware, profile.regions);
  if (hardware.events.counters.length === 0) {
    const cause = events.warnings[0]?.message ?? "it has no hardware counters.";
    throw new InputError(
      `${run.path}: ${cause} Record some with "rankscope record --counters", ` +
        'with Score-P and SCOREP_METRIC_PAPI=PAPI_TOT_INS,PAPI_TOT_CYC, with TAU_METRICS, with "perf stat" or with likwid-perfctr.',
    );
  }
  const side = options.inclusive ? "inclusive" : "exclusive";
  const parts = partRows(hardware, profile);
  const [useful, all] = [parts[0], parts[parts.length - 1]];
  const work = workOf(hardware, profile.callPaths);
  const { isSummary = false } = context;
  const findingsOf = async (part: Run): Promise<Finding[]> => {
    const { callPaths } = await part.get(PROFILE);
    const [first, ...rest] = part === run ? parts : partRows(hardware, await part.get(PROFILE));
    const totals = { useful: first.tally, all: rest[rest.length - 1].tally };
    return guidance(hardware, callPaths, part === run ? work : workOf(hardware, callPaths), totals, isSummary);
  };
  const ofRun = await findingsOf(run);
  const isWeighed = isSummary || run.settings.productionSteps !== undefined;
  const findings = isWeighed ? await weighBySteps(run, ofRun, findingsOf) : ofRun;
  const wholeRun = { ...all, name: "The run", place: { callPath: ["whole run"] } };
  const plotted = roofline(hardware, all.tally, useful.derived.flopsPerByte >= 0 ? [...work.values()] : [wholeRun]);
  const warnings = [...hardware.warnings, ...events.warnings, ...misplacedCounts([...work.values()], all.tally)];
  const totals = totalsTable(hardware, parts);
  if (context.isSummary) return { tables: [{ ...totals, name: "counters", detail: true }], findings, warnings };

  const regions = regionRows(hardware, profile, side);
  // With neither an IPC nor a bandwidth to go by, a lack of findings would mean nothing.
  const canJudge =
    useful.tally.seconds > 0 &&
    (useful.derived.ipc >= 0 || useful.derived.coreIpc >= 0 || useful.derived.peakBandwidthFraction >= 0);
  const ranksNote = "Time and counts cover the whole rank, and metrics its useful work.";
  return {
    verdict: verdictOf(parts),
    tables: [
      totals,
      counterTable(
        hardware,
        {
          name: "regions",
          title: `Regions, ${side}`,
          detail: regions.length < 2 || !regions.some(({ tally }) => hasCounts(tally)),
        },
        { name: "region", unit: "text" },
        regions,
      ),
      counterTable(
        hardware,
        { name: "callPaths", title: `Call paths, ${side}`, detail: true },
        { name: "callPath", unit: "callPath" },
        callPathRows(hardware, profile, side),
      ),
      counterTable(
        hardware,
        { name: "ranks", title: "Ranks", detail: true, note: ranksNote },
        { name: "rank", unit: "rank" },
        rankRows(hardware, profile),
      ),
      missingTable(hardware, all.derived, profile.regions.seconds !== null),
      events.table,
      ...plotted.tables,
    ],
    findings: canJudge || findings.length > 0 ? findings : undefined,
    warnings,
    charts: plotted.charts,
  };
}
