import { type Chart, InputError, type Outputs, type Result, type Sink, type Table } from "@rankscope/core";
import { parseOptions, pause, suggestion } from "@rankscope/core/internal";
import { checkOutput } from "@rankscope/core/node";
import { count } from "@rankscope/core/schema";
import { writeNamedFile } from "@rankscope/formats/node";
import { renderJson, renderMarkdown, renderText } from "@rankscope/report";
import type { Command } from "commander";
import * as z from "zod";
import { checkName, formatOfName } from "./file-names.js";
import { addFlags, type Flags } from "./flags.js";
import { clearProgress, hasColor, print, tell, warn, widthOf } from "./terminal.js";

const FORMATS = ["text", "json", "csv", "markdown", "svg", "dot", "arrow", "parquet"] as const;
type Format = (typeof FORMATS)[number];

const NAME_ADVICE =
  'End the name in .txt, .json, .csv, .md, .svg, .dot, .arrow or .parquet. "rankscope report" writes HTML.';

const outputFlags = z.object({
  format: z
    .enum(FORMATS, `expected one of ${FORMATS.join(", ")}.`)
    .optional()
    .describe("how to print the result"),
  table: z.string().meta({ placeholder: "NAME" }).optional().describe("keep only this table"),
  chart: z.string().meta({ placeholder: "NAME" }).optional().describe("the chart to draw with --format svg"),
  top: count().optional().describe("how many rows and findings to show in text"),
  output: z.string().meta({ placeholder: "FILE" }).optional().describe("write the result to a file"),
});

export type OutputOptions = z.infer<typeof outputFlags> & { readonly format: Format };

export function addOutputFlags(command: Command): void {
  addFlags(command, outputFlags, "Output:");
}

/** Checks the flags before the work starts. Without `--format`, the output file's extension may name one. */
export function outputOptions(flags: Flags): OutputOptions {
  const options = parseOptions(outputFlags, { ...flags, format: (flags.format as string | undefined)?.toLowerCase() });
  const { output } = options;
  const named = FORMATS.find((format) => format === formatOfName(output ?? ""));
  const format = options.format ?? named ?? "text";
  if (output !== undefined) {
    checkName(output, format, named ? "Choose another name, or leave out --format." : NAME_ADVICE);
    checkOutput(output, flags.force === true);
  }
  return { ...options, format };
}

function findTable({ analysis, tables }: Result, name: string): Table {
  const found = tables.find((table) => table.name.toLowerCase() === name.toLowerCase());
  if (found) return found;
  const names = tables.map((table) => table.name);
  throw new InputError(
    `--table: ${analysis} has no table "${name}" here, only ${names.join(", ")}.${suggestion(name, names)}`,
  );
}

/** The chart of that name, or else the first. */
function findChart({ analysis, charts }: Result, name?: string): Chart {
  const names = charts.map((chart) => chart.name);
  const found = charts.find((chart) => name === undefined || chart.name.toLowerCase() === name.toLowerCase());
  if (charts.length === 0) throw new InputError(`${analysis} has no chart for this run. Use --format text or json.`);
  if (!found) throw new InputError(`--chart: ${analysis} has no chart "${name}" here, only ${names.join(", ")}.`);
  if (name === undefined && charts.length > 1)
    tell(`This is the chart "${found.name}". --chart gives the others: ${names.slice(1).join(", ")}.`);
  return found;
}

/** For the formats that hold one table. */
function onlyTable({ analysis, tables }: Result): Table {
  const [first, ...others] = tables;
  if (!first) throw new InputError(`${analysis} has no table for this run. Use --format text or json.`);
  if (others.length > 0)
    tell(`This is the table "${first.name}". --table gives the others: ${others.map(({ name }) => name).join(", ")}.`);
  return first;
}

async function render(
  whole: Result,
  { format, table, chart, top, output }: OutputOptions,
): Promise<Iterable<string | Uint8Array>> {
  const details = table !== undefined;
  const result = details ? { ...whole, tables: [findTable(whole, table)] } : whole;
  const forPeople = details ? { ...result, verdict: undefined, findings: undefined } : result;
  const terminal = output === undefined && { width: widthOf(process.stdout), color: hasColor(process.stdout) };
  switch (format) {
    case "text":
      return [renderText(forPeople, { top, details, ...terminal })];
    case "markdown":
      return [renderMarkdown(forPeople, { top, details })];
    case "svg":
      return [await (await import("@rankscope/report/charts")).renderChart(whole, findChart(whole, chart))];
    case "dot": {
      const graph = whole.charts.find((one) => one.kind === "graph");
      if (!graph) throw new InputError(`${whole.analysis} has no graph. --format dot is for "rankscope graph".`);
      return [(await import("@rankscope/report/graph")).graphToDot(whole, graph)];
    }
    case "arrow":
    case "parquet": {
      if (output === undefined && process.stdout.isTTY)
        throw new InputError(`--format ${format} is binary. Add --output FILE.`);
      const { toArrow, toParquet } = await import("@rankscope/report/columnar");
      return [(format === "arrow" ? toArrow : toParquet)(onlyTable(result))];
    }
    case "json":
      return renderJson(result);
    case "csv":
      return (await import("@rankscope/report/csv")).renderCsv(onlyTable(result));
  }
}

/** Prints or writes a result, tells its warnings, and sets the exit code if a threshold was crossed. */
export async function showResult(result: Result, options: OutputOptions, outputs?: Outputs): Promise<void> {
  clearProgress();
  const pieces = await render(result, options);
  const report = (): void => {
    for (const warning of result.warnings) warn(warning);
    if (result.failure === undefined) return;
    tell(result.failure, "failed: ");
    process.exitCode = 1;
  };
  // On a terminal the warnings come last, where they are seen. A pipe may close before the end, so there they lead.
  if (!process.stdout.isTTY) report();
  const fill = async (sink: Sink): Promise<void> => {
    for (const piece of pieces) {
      sink(piece);
      await pause();
    }
  };
  if (options.output !== undefined && outputs) await writeNamedFile(outputs, options.output, fill);
  else await fill(print);
  if (process.stdout.isTTY) report();
}
