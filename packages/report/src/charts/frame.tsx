import { firstWhere } from "@rankscope/core/internal";
import type { ComponentChildren, VNode } from "preact";
import { renderToString } from "preact-render-to-string";
import { rampColour } from "./palette.js";

export interface Swatch {
  readonly name: string;
  /** Any SVG paint. */
  readonly colour: string;
}

/** A chart without its title. Whatever is no data is in `currentColor`, so that it suits light and dark pages. */
export interface Drawing {
  readonly body: ComponentChildren;
  readonly height: number;
  /** What was left out or merged. */
  readonly note?: string;
  readonly legend?: readonly Swatch[];
  readonly ramp?: { readonly low: string; readonly high: string; readonly label: string };
}

const FONT = 'system-ui, "Segoe UI", Roboto, Helvetica, Arial, sans-serif';
const FONT_SIZE = 12;
/** The width of a picture that takes the whole page. */
export const WIDE = 1140;
const LINE = 19;
const PADDING = 8;
const RAMP_STEPS = 24;

/** There is no font to measure with in Node, so this errs on the wide side. */
export function textWidth(text: string): number {
  const count = (letters: RegExp): number => text.match(letters)?.length ?? 0;
  return (
    FONT_SIZE *
    (0.63 * text.length + 0.34 * count(/[mwMW…%]/g) + 0.1 * count(/[A-Z<>+#]/g) - 0.24 * count(/[ijlftrI .,:;()-]/g))
  );
}

export function clipText(text: string, pixels: number): string {
  if (textWidth(text) <= pixels) return text;
  const tooMany = firstWhere(2, text.length, (length) => textWidth(`${text.slice(0, length)}…`) > pixels);
  return `${text.slice(0, tooMany - 1)}…`;
}

/** The lines of a text that is broken between words. Only a word that is longer than a line is cut. */
function wrapText(text: string, pixels: number): string[] {
  const lines: string[] = [];
  for (const word of text.split(" ").filter(Boolean)) {
    if (lines.length > 0 && textWidth(`${lines.at(-1)} ${word}`) <= pixels) lines[lines.length - 1] += ` ${word}`;
    else lines.push(clipText(word, pixels));
  }
  return lines;
}

function layOutLegend(legend: readonly Swatch[], width: number, top: number): { nodes: VNode[]; height: number } {
  const widths = legend.map(({ name }) => 26 + textWidth(clipText(name, width - 32)));
  const widest = Math.max(...widths);
  // Several lines read best in columns, unless one long name would leave too few.
  const hasColumns = widths.reduce((sum, each) => sum + each, 0) > width && widest < 1.5 * Math.min(...widths);
  let x = PADDING;
  let y = 0;
  const nodes = legend.map(({ name, colour }) => {
    const label = clipText(name, width - 32);
    if (x > PADDING && x + 16 + textWidth(label) > width) [x, y] = [PADDING, y + LINE];
    const transform = `translate(${Math.round(x)} ${top + y})`;
    x += hasColumns ? widest : 26 + textWidth(label);
    return (
      <g key={name} transform={transform}>
        <title>{name}</title>
        <rect y="3" width="11" height="11" rx="2" fill={colour} />
        <text x="16" y="13">
          {label}
        </text>
      </g>
    );
  });
  return { nodes, height: legend.length > 0 ? y + LINE : 0 };
}

function Ramp({ low, high, label, top }: NonNullable<Drawing["ramp"]> & { top: number }): VNode {
  const left = PADDING + 8 + Math.round(textWidth(`${label}: ${low}`));
  const colours = Array.from({ length: RAMP_STEPS }, (_, step) => rampColour(step / (RAMP_STEPS - 1)));
  return (
    <g transform={`translate(0 ${top})`}>
      <text x={PADDING} y="13">{`${label}:`}</text>
      <text x={left - 6} y="13" text-anchor="end">
        {low}
      </text>
      {colours.map((colour, step) => (
        <rect key={colour} x={left + step * 5} y="3" width="5.5" height="11" fill={colour} />
      ))}
      <text x={left + RAMP_STEPS * 5 + 6} y="13">
        {high}
      </text>
    </g>
  );
}

/** A whole SVG document, which can also stand inside a page. A page's style sheet may replace its two colours. */
export function frameSvg(title: string, width: number, { body, height, note, legend = [], ramp }: Drawing): string {
  // The title is larger, and leaves room for the link that saves the chart.
  const titles = wrapText(title, (width - 80) * 0.86);
  const notes = wrapText(note ?? "", (width - 2 * PADDING) * 1.08);
  const legendTop = 7 + LINE * (titles.length + notes.length);
  const key = layOutLegend(legend, width, legendTop);
  const top = legendTop + key.height + (ramp ? LINE : 0) + 4;
  const svg = renderToString(
    <svg
      xmlns="http://www.w3.org/2000/svg"
      class="chart"
      role="img"
      aria-label={title}
      width={width}
      height={top + height}
      viewBox={`0 0 ${width} ${top + height}`}
      style={{ color: "#1b2330" }}
      fill="currentColor"
      font-family={FONT}
      font-size={FONT_SIZE}
    >
      <rect class="paper" width="100%" height="100%" fill="#fff" />
      {titles.map((line, index) => (
        <text key={line} x={PADDING} y={18 + LINE * index} font-size="14" font-weight="600">
          {line}
        </text>
      ))}
      {notes.map((line, index) => (
        <text key={line} x={PADDING} y={18 + LINE * (titles.length + index)} opacity="0.7">
          {line}
        </text>
      ))}
      {key.nodes}
      {ramp && <Ramp {...ramp} top={legendTop} />}
      <g transform={`translate(0 ${top})`}>{body}</g>
    </svg>,
  );
  // XML has no way to write most control characters, or half a surrogate pair, and text may not hold "]]>".
  return svg.replace(/[^\P{Cc}\n\t]|[\p{Cs}\ufffe\uffff]/gu, "\ufffd").replaceAll("]]>", "]]&gt;");
}
