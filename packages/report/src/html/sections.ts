import { type Analysis, messageOf } from "@rankscope/core";
import { flameGraph } from "../charts/flame.js";
import { profileTotals, viewProfile } from "../session/call-tree.js";
import { type Results, SUMMARY } from "../session/results.js";
import type { Section } from "../session/section.js";
import { Timeline } from "../timeline/timeline.js";
import { TIMELINE, timelineSection } from "./pictures.js";

/** A section of the report, with the run that it is about unless it is about all. */
export interface Part {
  readonly section: Section;
  readonly run?: number;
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
  onStep: (name: string) => void,
): Promise<Section[]> {
  const { palette, single, runs } = results;
  const run = runs[index];
  // Asked for in the tick in which the first analysis starts, so that they share a pass over the events.
  const timeline = isDetailed && run.trace ? Timeline.of(run.whole) : null;
  timeline?.catch(() => undefined);
  const sections: Section[] = [];
  for (const analysis of single.filter(({ name }) => isDetailed || name === SUMMARY)) {
    onStep(analysis.name);
    sections.push(await results.section(analysis, index));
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
      .then((loaded) => timelineSection(run, loaded, findings, palette))
      .catch((error): Section => ({ ...TIMELINE, problem: { message: messageOf(error), isFailure: true } }));
    sections.splice(sections.findLastIndex(({ analysis }) => BEFORE_TIMELINE.includes(analysis)) + 1, 0, pictures);
  }
  // The summary runs its parts without options, so one that has some may find more.
  return withoutRepeats(
    sections,
    single.filter((analysis) => Object.keys(results.optionsOf(analysis)).length === 0),
  );
}

/** Each run's summary, then what compares the runs, then each one's details. */
export async function reportParts(results: Results, onStep: (name: string) => void): Promise<Part[]> {
  const { runs, joint } = results;
  const largest = runs.reduce(
    (best, run, index) => (run.definitions.ranks >= runs[best].definitions.ranks ? index : best),
    0,
  );
  const parts: Part[] = [];
  for (const run of runs.keys()) {
    const sections = await sectionsOfRun(results, run, runs.length <= MAX_DETAILED_RUNS || run === largest, onStep);
    parts.push(...sections.map((section) => ({ section, run })));
  }
  const together: Part[] = [];
  for (const analysis of joint) {
    onStep(analysis.name);
    together.push({ section: await results.section(analysis) });
  }
  const summaries = parts.filter(({ section }) => section.analysis === SUMMARY);
  const details = parts.filter((part) => !summaries.includes(part));
  if (runs.length === 1) return [...summaries, ...details, ...together];
  // With several runs, what they have to do with each other should not lie pages away.
  const brief = summaries.map(({ section, run }) => ({
    run,
    section:
      runs.length > MAX_DETAILED_RUNS && run !== largest
        ? { ...section, figures: [], tables: section.tables.slice(0, 1) }
        : section,
  }));
  return [...brief, ...together, ...details];
}
