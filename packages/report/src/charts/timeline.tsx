import { formatCount } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import type { RankRange, Timeline, TimeRange } from "@rankscope/timeline/internal";
import {
  drawPicture,
  findLinks,
  forEachStretch,
  type LegendEntry,
  type Picture,
  type Point,
  type Row,
  rankRows,
  ranksIn,
  ranksPerRow,
  WAIT_STEPS,
} from "@rankscope/timeline/internal";
import type { VNode } from "preact";
import type { Figure } from "../session/section.js";
import { frameSvg, WIDE } from "./frame.js";
import { COLOURS, type Palette } from "./palette.js";
import { timeTicks } from "./ticks.js";

/** One timeline of a picture. */
export interface Strip {
  readonly label: string;
  readonly timeline: Timeline;
  /** When its left edge is. */
  readonly from: number;
}

const LEFT = 60;
const COLUMNS = WIDE - LEFT - 32;
const MAX_ROWS = 64;
const MAX_LEGEND = 12;
const HEADING = 22;
const AXIS = 30;
const MAX_ARROWS = 160;
const ARROW_ROW_PIXELS = 10;

/** A path of level strokes for each paint, which is far smaller than a rectangle for each stretch. */
function strokes(
  rows: readonly (readonly number[])[],
  paintOf: (value: number) => string,
  top: (row: number) => number,
): Map<string, string> {
  const paths = new Map<string, string>();
  for (const [row, stretches] of rows.entries()) {
    const ends = new Map<string, number>();
    forEachStretch(stretches, (value, column, length) => {
      const paint = paintOf(value);
      const end = ends.get(paint);
      const move = end === undefined ? `M${column},${top(row)}` : end === column ? "" : `m${column - end},0`;
      paths.set(paint, `${paths.get(paint) ?? ""}${move}h${length}`);
      ends.set(paint, column + length);
    });
  }
  return paths;
}

function Rows({ picture, pitch, palette }: { picture: Picture; pitch: number; palette: Palette }): VNode {
  const height = pitch > 6 ? pitch - 1 : pitch;
  const colours = strokes(
    picture.rows.map(({ regions }) => regions),
    (value) => palette.region(picture.legend[value - 1].name),
    (row) => row * pitch + height / 2,
  );
  const waits = strokes(
    picture.rows.map(({ waits }) => waits),
    String,
    (row) => row * pitch + height / 2,
  );
  return (
    <g fill="none" stroke-width={height} shape-rendering="crispEdges">
      {[...colours].map(([colour, path]) => (
        <path key={colour} stroke={colour} d={path} />
      ))}
      {[...waits].map(([level, path]) => (
        <path key={level} stroke={COLOURS.waiting} opacity={(Number(level) / WAIT_STEPS).toFixed(2)} d={path} />
      ))}
    </g>
  );
}

function Axes({ rows, pitch, range }: { rows: readonly Row[]; pitch: number; range: TimeRange }): VNode {
  const every = 2 ** Math.max(0, Math.ceil(Math.log2(14 / pitch)));
  const bottom = rows.length * pitch;
  return (
    <g font-size="11">
      <text transform={`translate(${14 - LEFT} ${bottom / 2}) rotate(-90)`} text-anchor="middle">
        Rank
      </text>
      {rows.map(
        ({ rank }, row) =>
          row % every === 0 && (
            <text key={rank} x="-6" y={row * pitch + pitch / 2 + 3} text-anchor="end">
              {rank}
            </text>
          ),
      )}
      {timeTicks(range.from, range.to, COLUMNS).map(({ seconds, label }) => (
        <g
          key={label}
          transform={`translate(${(((seconds - range.from) / (range.to - range.from)) * COLUMNS).toFixed(1)} ${bottom})`}
        >
          <path d="M0,0v5" stroke="currentColor" />
          <text y="17" text-anchor="middle">
            {label}
          </text>
        </g>
      ))}
    </g>
  );
}

/** The messages between the rows' ranks, unless there are too many to follow. */
function Arrows({
  timeline,
  window,
  pitch,
}: {
  timeline: Timeline;
  window: TimeRange & RankRange;
  pitch: number;
}): VNode {
  const ranks = timeline.ranksIn(window);
  const place = ([rank, , time]: Point): [x: number, y: number] => [
    Math.round(((time - window.from) / (window.to - window.from)) * COLUMNS),
    (ranks.indexOf(rank) + 0.5) * pitch,
  ];
  const isInside = ([x, y]: number[]): boolean => x >= 0 && x <= COLUMNS && y > 0;
  const lines = (findLinks(timeline, window, MAX_ARROWS).messages ?? [])
    .map(({ sent, received }) => [sent, received].map(place))
    .filter((ends) => ends.every(isInside));
  return (
    <g stroke="#10151c" stroke-linecap="round" opacity="0.8">
      <path stroke-width="0.8" d={lines.map(([from, to]) => `M${from}L${to}`).join("")} />
      <path stroke-width="4" d={lines.map(([, to]) => `M${to}h0`).join("")} />
    </g>
  );
}

export interface TimelineChart extends RankRange {
  readonly name: string;
  readonly title: string;
  readonly strips: readonly Strip[];
  /** The time across. */
  readonly seconds: number;
  /** A close-up tells MPI functions apart, and shows messages. */
  readonly isCloseUp?: boolean;
}

/** Timelines one above the other, on one scale. */
export function timelineFigure(chart: TimelineChart, palette: Palette): Figure {
  const { name, title, strips, seconds, isCloseUp = false } = chart;
  const ranks = { rank: chart.rank, ranks: chart.ranks };
  const shownRanks = ranksIn(ranks, strips[0].timeline.selectedRanks);
  const rows = rankRows(shownRanks, MAX_ROWS);
  const perRow = ranksPerRow(shownRanks.length, MAX_ROWS);
  const pitch = Math.max(4, Math.min(22, Math.floor(200 / rows.length)));
  const hasArrows = isCloseUp && pitch >= ARROW_ROW_PIXELS;
  const stripHeight = HEADING + rows.length * pitch + AXIS;
  const legend = new Map<string, LegendEntry>();
  let sampled: number | undefined;
  const body = strips.map(({ label, timeline, from }, index) => {
    const range = { from, to: from + seconds };
    const picture = drawPicture(timeline, { ...range, columns: COLUMNS, rows, grouped: !isCloseUp });
    for (const entry of picture.legend) legend.set(entry.name, legend.get(entry.name) ?? entry);
    sampled ??= picture.sampled;
    return (
      <g key={label} transform={`translate(${LEFT} ${index * stripHeight + HEADING})`}>
        <text y="-7" font-weight="600">
          {label}
        </text>
        <rect width={COLUMNS} height={rows.length * pitch} opacity="0.05" />
        <Rows picture={picture} pitch={pitch} palette={palette} />
        {hasArrows && <Arrows timeline={timeline} window={{ ...range, ...ranks }} pitch={pitch} />}
        <Axes rows={rows} pitch={pitch} range={range} />
      </g>
    );
  });
  const merged =
    perRow > 1
      ? ` A row stands for ${formatCount(perRow)} ranks${sampled ? `, drawn from ${sampled} of them` : ""}.`
      : "";
  const regions = [...legend.values()].sort((a, b) => b.pixels - a.pixels).slice(0, MAX_LEGEND);
  const unnamed =
    legend.size > MAX_LEGEND ? ` The legend names the largest of ${formatCount(legend.size)} regions.` : "";
  const svg = frameSvg(title, WIDE, {
    body,
    height: strips.length * stripHeight,
    note: `A pixel is reddened by the share spent waiting, and has the colour of the region that took most of the rest.${merged}${hasArrows ? " A line is a message, and its dot the receive." : ""}${unnamed}`,
    legend: [
      ...regions.map(({ name }) => ({ name: shortName(name), colour: palette.region(name) })),
      ...(strips[0].timeline.waits ? [{ name: "Waiting", colour: COLOURS.waiting }] : []),
    ],
  });
  return { name, title, svg, isWide: true };
}
