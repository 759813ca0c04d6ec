import type { Analysis, Finding } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import { Timeline } from "@rankscope/timeline/internal";
import { flameGraph } from "../charts/flame.js";
import { profileTotals, viewProfile } from "../session/call-tree.js";
import { type Results, SUMMARY } from "../session/results.js";
import type { Section } from "../session/section.js";
import type { Listing } from "../session/source.js";
import { comparisonFigure, TIMELINE, timelineSection } from "./pictures.js";

/** A section of the report, with the run that it is about unless it is about all. */
export interface Part {
  readonly section: Section;
  readonly run?: number;
  readonly sources?: ReadonlyMap<Finding, Listing | string>;
}

/** Of more runs than this, only the largest is shown in detail. */
const MAX_DETAILED_RUNS = 2;
/** The timeline goes after the last of these. */
const BEFORE_TIMELINE = [SUMMARY, "profile", "messages", "waits", "causes"];

/** The analyses whose findings the summary has ranked, or has explained by those of another. */
function summarised(sections: readonly Section[], analyses: readonly Analysis[]): Set<string> {
  if (!sections.some(({ analysis, problem }) => analysis === SUMMARY && !problem)) return new Set();
  return new Set(analyses.flatMap(({ name, summary }) => (summary === false || name === SUMMARY ? [] : name)));
}

/** Says each thing once: what an earlier section shows is left out of a later one. */
function withoutRepeats(sections: readonly Section[], analyses: readonly Analysis[]): Section[] {
  const ranked = summarised(sections, analyses);
  const seen = new Set<string>();
  const isNew = (key: string): boolean => !seen.has(key) && Boolean(seen.add(key));
  return sections.map((section) => ({
    ...section,
    findings: section.findings.filter(({ title }) => !ranked.has(section.analysis) && isNew(title)),
    findingsNote: ranked.has(section.analysis) ? undefined : section.findingsNote,
    warnings: section.warnings.filter(isNew),
    figures: section.figures.filter(({ svg }) => isNew(svg)),
    tables: section.tables.filter(({ title, rows }) => isNew(JSON.stringify([title, rows]))),
  }));
}

async function sectionsOfRun(
  results: Results,
  index: number,
  isDetailed: boolean,
  timeline: Promise<Timeline> | null,
  onStep: (name: string) => void,
): Promise<Section[]> {
  const { palette, single, runs } = results;
  const run = runs[index];
  const sections: Section[] = [];
  for (const analysis of single.filter(({ name }) => isDetailed || name === SUMMARY)) {
    onStep(analysis.name);
    sections.push(await results.section(analysis, [index]));
  }
  // A run that cannot be read at all is bad input, not one analysis' failure.
  await results.coloured(index);

  const flame = isDetailed && flameGraph(viewProfile(run, await profileTotals(run), false, palette));
  const profile = sections.findIndex(({ analysis }) => analysis === "profile");
  if (flame && profile >= 0)
    sections[profile] = { ...sections[profile], figures: [...sections[profile].figures, flame] };
  if (timeline) {
    onStep(TIMELINE.analysis);
    const findings = sections.find(({ analysis }) => analysis === SUMMARY)?.findings ?? [];
    const pictures = await timeline
      .then(async (loaded) => timelineSection(run, loaded, findings, palette, await results.sample(index)))
      .catch((error): Section => ({ ...TIMELINE, problem: { message: messageOf(error), isFailure: true } }));
    sections.splice(sections.findLastIndex(({ analysis }) => BEFORE_TIMELINE.includes(analysis)) + 1, 0, pictures);
  }
  // The summary runs its parts without options, so one that has some may find more.
  return withoutRepeats(
    sections,
    single.filter((analysis) => Object.keys(results.optionsOf(analysis)).length === 0),
  );
}

/** Some analyses answer for any runs, and mean something only for those that their command is meant for. */
function suits({ name }: Analysis, results: Results): boolean {
  const { runs } = results;
  if (runs.length === 1 || results.hasOwnOptions(name)) return true;
  const isSeries = new Set(runs.map(({ definitions }) => definitions.ranks)).size > 1;
  if (name === "profile") return isSeries;
  if (name === "compare") return runs.length === 2;
  // These take every difference between the runs for the cost of measuring, or of sharing a core.
  return name !== "overhead" && name !== "counters";
}

/** What compares the runs, then their summaries, then each one's details. */
export async function reportParts(results: Results, onStep: (name: string) => void): Promise<Part[]> {
  const { runs, joint } = results;
  const largest = runs.reduce(
    (best, run, index) => (run.definitions.ranks >= runs[best].definitions.ranks ? index : best),
    0,
  );
  const parts: Part[] = [];
  const timelines: Timeline[] = [];
  for (const run of runs.keys()) {
    const isDetailed = runs.length <= MAX_DETAILED_RUNS || run === largest;
    // Asked for in the tick in which the first analysis starts, so that they share a pass over the events.
    const timeline = isDetailed && runs[run].trace ? Timeline.of(runs[run]) : null;
    if (isDetailed) runs[run].prefetch(results.single.flatMap(({ needs = [] }) => needs));
    // Its section tells of a failure.
    timeline?.then(
      (loaded) => timelines.push(loaded),
      () => undefined,
    );
    const sections = await sectionsOfRun(results, run, isDetailed, timeline, onStep);
    parts.push(...sections.map((section) => ({ section, run })));
  }
  const together: Part[] = [];
  for (const analysis of joint.filter((analysis) => suits(analysis, results))) {
    onStep(analysis.name);
    const section = await results.section(analysis, [...runs.keys()]);
    const hasPair = analysis.name === "compare" && timelines.length === 2;
    const pair = hasPair ? [comparisonFigure(timelines, results.names, results.palette)] : [];
    together.push({ section: { ...section, figures: [...section.figures, ...pair] } });
  }
  const summaries = parts.filter(({ section }) => section.analysis === SUMMARY);
  const details = parts.filter((part) => !summaries.includes(part));
  if (runs.length === 1) return [...summaries, ...details, ...together];
  const brief = summaries.map(({ section, run }) => ({
    run,
    section:
      runs.length > MAX_DETAILED_RUNS && run !== largest
        ? { ...section, figures: [], tables: section.tables.slice(0, 1) }
        : section,
  }));
  return [...together, ...brief, ...details];
}
