import type { GraphChart } from "@rankscope/core";
import type { VNode } from "preact";
import type { ChartContext } from "../charts/columns.js";
import { clipText, type Drawing } from "../charts/frame.js";
import { layOut, type Placed } from "./layout.js";
import { CRITICAL, FILLS, type GraphEdge, graphOf, MESSAGE } from "./model.js";

const LINE = "#8a94a3";
const INK = "#10151c";
/** Room beside the tasks: on the left for edges that skip some, and on the right for messages. */
const [LEFT, RIGHT] = [40, 150];

function Frame({ node, x, y, width, height }: Placed): VNode {
  return (
    <g>
      <rect x={x} y={y} width={width} height={height} rx="8" fill={LINE} fill-opacity="0.07" stroke={LINE} />
      <text x={x + 8} y={y + 15} font-weight="600">
        <title>{`${node.label} · ${node.detail}`}</title>
        {clipText(`${node.label} · ${node.detail}`, width - 16)}
      </text>
    </g>
  );
}

function Task({ node, x, y, width, height }: Placed): VNode {
  const outline = node.isCritical ? { stroke: CRITICAL, "stroke-width": 2.5 } : { stroke: LINE };
  return (
    <g fill={INK} text-anchor="middle">
      <title>{[node.label, node.detail, node.tooltip].filter(Boolean).join("\n")}</title>
      <rect x={x} y={y} width={width} height={height} rx="5" fill={FILLS[node.kind] ?? FILLS.group} {...outline} />
      <text x={x + width / 2} y={y + 14}>
        {clipText(node.label, width - 10)}
      </text>
      <text x={x + width / 2} y={y + 28} font-size="10">
        {clipText(node.detail, width * 1.3)}
      </text>
    </g>
  );
}

/** A path that ends at (x, y), heading down (0), right (1) or left (-1). Markers would need ids, which pages share. */
function arrow(path: string, x: number, y: number, heading: number, colour: string, dashes?: string): VNode {
  const head = heading === 0 ? "l-3.5 -6h7z" : `l${-6 * heading} -3.5v7z`;
  return (
    <g>
      <path d={path} fill="none" stroke={colour} stroke-dasharray={dashes} />
      <path d={`M${x} ${y}${head}`} fill={colour} />
    </g>
  );
}

function nextEdge(from: Placed, to: Placed): VNode {
  if (to.row === from.row + 1) {
    const [x0, y0, x1, y1] = [from.x + from.width / 2, from.y + from.height, to.x + to.width / 2, to.entry];
    return arrow(`M${x0} ${y0}V${y1 - 10}H${x1}V${y1}`, x1, y1, 0, LINE);
  }
  const [y0, y1] = [from.y + from.height - 8, to.y + 8];
  const side = Math.max(4, Math.min(from.x, to.x) - 14 - 3 * Math.abs(to.row - from.row));
  return arrow(`M${from.x} ${y0}H${side}V${y1}H${to.x}`, to.x, y1, 1, LINE);
}

function messageEdge(from: Placed, to: Placed, { label }: GraphEdge, side: number, isLabelled: boolean): VNode {
  const [x0, y0, x1, y1] = [from.x + from.width, from.y + from.height - 9, to.x + to.width, to.y + 9];
  return (
    <g>
      <title>{label}</title>
      {arrow(`M${x0} ${y0}H${side}V${y1}H${x1}`, x1, y1, -1, MESSAGE, "4 3")}
      {isLabelled && (
        <text x={side + 5} y={y0} font-size="10">
          {label}
        </text>
      )}
    </g>
  );
}

export function drawGraph(chart: GraphChart, { result, width }: ChartContext): Drawing | null {
  const { roots, edges } = graphOf(result, chart);
  const { placed, height } = layOut(roots, LEFT, width - RIGHT);
  if (placed.length === 0) return null;
  const byId = new Map(placed.map((one) => [one.node.id, one]));
  const labelled = new Set<number>();
  const lines = edges.map((edge) => {
    const [from, to] = [byId.get(edge.from) as Placed, byId.get(edge.to) as Placed];
    // A loop's frame says that it repeats.
    if (edge.kind !== "message") return edge.kind === "repeat" ? null : nextEdge(from, to);
    const isFirst = !labelled.has(from.row);
    labelled.add(from.row);
    return messageEdge(from, to, edge, width - RIGHT + 10 + 3 * Math.min(6, Math.abs(to.row - from.row)), isFirst);
  });
  const frames = placed.filter(({ row }) => row < 0).map(Frame);
  const tasks = placed.filter(({ row }) => row >= 0).map(Task);
  const legend = [
    { name: "computation", colour: FILLS.computation },
    { name: "communication", colour: FILLS.communication },
    { name: "messages", colour: MESSAGE },
    ...(placed.some(({ node }) => node.isCritical) ? [{ name: "critical path", colour: CRITICAL }] : []),
  ];
  return { body: [frames, lines, tasks], height, legend };
}
