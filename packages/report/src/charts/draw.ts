import type { Chart } from "@rankscope/core";
import { h } from "preact";
import { drawGraph } from "../graph/draw.js";
import { drawBars } from "./bar.js";
import type { ChartContext } from "./columns.js";
import { type Drawing, frameSvg } from "./frame.js";
import { drawHeatmap } from "./heatmap.js";
import { drawLines } from "./line.js";

const NOTHING: Drawing = { body: h("text", { x: 8, y: 16, opacity: 0.7 }, "There is nothing to draw."), height: 28 };

function drawingOf(chart: Chart, context: ChartContext): Drawing | null {
  if (chart.kind === "bar") return drawBars(chart, context);
  if (chart.kind === "line") return drawLines(chart, context);
  if (chart.kind === "heatmap") return drawHeatmap(chart, context);
  if (chart.kind === "graph") return drawGraph(chart, context);
  return null;
}

/** Null if its table holds nothing to draw. */
export function drawChart(chart: Chart, context: ChartContext): string | null {
  const drawing = drawingOf(chart, context);
  return drawing && frameSvg(chart.title, context.width, drawing);
}

export function drawEmptyChart({ title }: Chart, width: number): string {
  return frameSvg(title, width, NOTHING);
}
