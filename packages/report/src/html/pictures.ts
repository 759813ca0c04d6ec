import { formatSeconds, isInputError, REPLAY, type Run } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import { alignment, findChain, ranksOfInstance, Timeline } from "@rankscope/timeline/internal";
import type { Palette } from "../charts/palette.js";
import { type Strip, timelineFigure } from "../charts/timeline.js";
import type { Sample } from "../session/results.js";
import { type Figure, NO_CONTENT, type Section } from "../session/section.js";

export const TIMELINE = { ...NO_CONTENT, analysis: "timeline", description: "what each rank did, and when it waited" };

/** The room on each side of a finding's instance, as a share of its length. */
const CONTEXT = 0.25;
const LABELS = ["As recorded", "On an ideal network"];

async function idealOf(run: Run, warnings: string[]): Promise<Timeline | null> {
  if (!run.has(REPLAY)) return null;
  try {
    const ideal = await (await (await run.whole.get(REPLAY))("ideal")).retimed();
    return await Timeline.of(ideal.narrow({ ranks: run.selection.ranks }));
  } catch (error) {
    if (!isInputError(error)) throw error;
    warnings.push(`There is no idealized timeline: ${messageOf(error)}`);
    return null;
  }
}

async function sampleFigure({ run, name }: Sample, palette: Palette, warnings: string[]): Promise<Figure> {
  const [timeline, ideal] = [await Timeline.of(run), await idealOf(run, warnings)];
  const strips = [timeline, ...(ideal ? [ideal] : [])].map((each, at) => {
    const { from, to } = each.workingRange();
    return { label: `${LABELS[at]}: ${formatSeconds(to - from)}`, timeline: each, from };
  });
  const { from, to, ...ranks } = timeline.selected();
  return timelineFigure({ ...ranks, name: "sample", title: `A sample: ${name}`, strips, seconds: to - from }, palette);
}

/**
 * The whole run, then a close-up of the first finding that has an instance, each above its idealized replay. Of a run
 * that has a sample, only that is idealized.
 */
export async function timelineSection(
  run: Run,
  timeline: Timeline,
  findings: Section["findings"],
  palette: Palette,
  sample: Sample | null,
): Promise<Section> {
  const warnings: string[] = [];
  const ideal = sample ? null : await idealOf(run, warnings);
  const selected = timeline.selected();
  const strips = async (from: number, anchor: number, rank: number, labels: readonly string[]): Promise<Strip[]> => [
    { label: labels[0], timeline, from },
    ...(ideal
      ? [{ label: labels[1], timeline: ideal, from: from + (await alignment(timeline, ideal, rank, anchor)) }]
      : []),
  ];
  const [recorded, replayed] = [timeline, ideal ?? timeline].map((each) => {
    const { from, to } = each.workingRange();
    return formatSeconds(to - from);
  });
  const working = timeline.workingRange();
  const isNarrowed = selected.from !== working.from || selected.to !== working.to;
  const whole = await strips(
    selected.from,
    selected.from,
    selected.rank,
    isNarrowed ? LABELS : [`${LABELS[0]}: ${recorded}`, `${LABELS[1]}: ${replayed}`],
  );
  const title = isNarrowed
    ? "The selected part of the run"
    : working.from > 0
      ? "From MPI_Init to MPI_Finalize"
      : "The whole run";
  const figures = [
    timelineFigure(
      { ...selected, name: "timeline", title, strips: whole, seconds: selected.to - selected.from },
      palette,
    ),
  ];
  if (sample) figures.push(await sampleFigure(sample, palette, warnings));

  const number = findings.findIndex(({ instance }) => instance && instance.endSeconds > instance.startSeconds);
  const { startSeconds = 0, endSeconds = 0 } = findings[number]?.instance ?? {};
  const seconds = (endSeconds - startSeconds) * (1 + 2 * CONTEXT);
  if (number >= 0 && seconds < (selected.to - selected.from) / 2) {
    const from = Math.max(0, startSeconds - (endSeconds - startSeconds) * CONTEXT);
    const all = run.definitions.ranks;
    const longest = findChain(timeline, { from: startSeconds, to: endSeconds, rank: 0, ranks: all });
    const ranks = timeline.selectedRanks ? selected : ranksOfInstance(findings[number].ranks ?? [], longest, all);
    const close = await strips(from, startSeconds, ranks.rank, LABELS);
    const title = `The worst instance of finding ${number + 1}`;
    figures.push(
      timelineFigure({ ...ranks, name: "worst-instance", title, strips: close, seconds, isCloseUp: true }, palette),
    );
  }
  return { ...TIMELINE, warnings, figures };
}

/** Two traces one above the other, each from its end of start-up. */
export function comparisonFigure(timelines: readonly Timeline[], names: readonly string[], palette: Palette): Figure {
  const parts = timelines.map((timeline) => timeline.selected());
  const strips = parts.map(({ from, to }, index) => ({
    label: `${names[index]}: ${formatSeconds(to - from)}`,
    timeline: timelines[index],
    from,
  }));
  const seconds = Math.max(...parts.map(({ from, to }) => to - from));
  const ranks = Math.max(...parts.map(({ ranks }) => ranks));
  return timelineFigure(
    { name: "timelines", title: "The two timelines", strips, seconds, rank: parts[0].rank, ranks },
    palette,
  );
}
