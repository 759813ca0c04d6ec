import { formatPercent, formatSeconds } from "@rankscope/core";
import { shortName } from "@rankscope/core/internal";
import type { ProfileView } from "../session/call-tree.js";
import type { Figure } from "../session/section.js";
import { clipText, frameSvg, WIDE } from "./frame.js";
import { inkOn } from "./palette.js";

const ROW = 22;
const MARGIN = 8;
const MAX_DEPTH = 24;
const TITLE = "Call paths";

/** The call tree from the top down, each call path as wide as its inclusive time. Null if no time was measured. */
export function flameGraph({ tree }: ProfileView): Figure | null {
  const seconds = tree.reduce((sum, node) => sum + (node.depth === 0 ? node.subtreeSeconds : 0), 0);
  if (!(seconds > 0)) return null;
  /** By depth, where the next box begins. */
  const edges = [MARGIN];
  const boxes = tree.map((node) => {
    const x = edges[node.depth];
    const width = (node.subtreeSeconds / seconds) * (WIDE - 2 * MARGIN);
    edges[node.depth + 1] = x;
    edges[node.depth] += width;
    return { ...node, x, width };
  });
  const visible = boxes.filter(({ width }) => width >= 1.5);
  const shown = visible.filter(({ depth }) => depth < MAX_DEPTH);
  const body = shown.map(({ id, x, width, depth, name, colour, subtreeSeconds }) => (
    <g key={id} transform={`translate(${x.toFixed(1)} ${depth * ROW})`}>
      <title>{`${name}\n${formatSeconds(subtreeSeconds)}, ${formatPercent(subtreeSeconds / seconds)}`}</title>
      <rect width={(width - 0.7).toFixed(1)} height={ROW - 1} rx="2" fill={colour} />
      {width > 40 && (
        <text x="5" y="15" fill={inkOn(colour)}>
          {clipText(shortName(name), width - 8)}
        </text>
      )}
    </g>
  ));
  const cut = shown.length < visible.length ? ` Calls deeper than ${MAX_DEPTH} are left out.` : "";
  const lead = tree.some((node) => node.inclusiveSeconds > node.subtreeSeconds * 1.001)
    ? "Not all callers are known, so a box holds only its function's own time and the callees under it."
    : "Callees lie under their callers.";
  const svg = frameSvg(TITLE, WIDE, {
    body,
    height: ROW * (1 + Math.max(0, ...shown.map(({ depth }) => depth))) + MARGIN,
    note: `${lead} The whole width is ${formatSeconds(seconds)}, summed over threads.${cut}`,
  });
  return { name: "call-paths", title: TITLE, svg, isWide: true };
}
