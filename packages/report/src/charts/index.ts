import type { Chart, Result } from "@rankscope/core";
import { Palette } from "./palette.js";

const WIDTH = 720;

/** One of a result's charts as an SVG document. Observable Plot is loaded on the first call. */
export async function renderChart(result: Pick<Result, "tables">, chart: Chart): Promise<string> {
  const { drawChart, drawEmptyChart } = await import("./draw.js");
  return `${drawChart(chart, { result, palette: new Palette(), width: WIDTH }) ?? drawEmptyChart(chart, WIDTH)}\n`;
}
