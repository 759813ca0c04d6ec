import { once } from "node:events";
import path from "node:path";
import { InputError, type Outputs, parseOptions, type Result, suggestion, type Table } from "@rankscope/core";
import { checkOutput } from "@rankscope/core/node";
import { count } from "@rankscope/core/schema";
import { renderJson, renderMarkdown, renderText } from "@rankscope/report";
import type { Command } from "commander";
import * as z from "zod";
import { addFlags, type Flags } from "./flags.js";
import { clearProgress, hasColor, tell, warn, widthOf } from "./terminal.js";

const FORMATS = ["text", "json", "csv", "markdown"] as const;
type Format = (typeof FORMATS)[number];

const outputFlags = z.object({
  format: z
    .enum(FORMATS, `expected one of ${FORMATS.join(", ")}.`)
    .optional()
    .describe("how to print the result"),
  table: z.string().meta({ placeholder: "NAME" }).optional().describe("keep only this table"),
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
  if (options.output !== undefined) checkOutput(options.output, flags.force === true);
  const extension = path
    .extname(options.output ?? "")
    .slice(1)
    .toLowerCase()
    .replace(/^md$/, "markdown");
  return { ...options, format: options.format ?? FORMATS.find((format) => format === extension) ?? "text" };
}

function findTable({ analysis, tables }: Result, name: string): Table {
  const found = tables.find((table) => table.name.toLowerCase() === name.toLowerCase());
  if (found) return found;
  const names = tables.map((table) => table.name);
  throw new InputError(
    `--table: ${analysis} has no table "${name}" here, only ${names.join(", ")}.${suggestion(name, names)}`,
  );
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
  { format, table, top, output }: OutputOptions,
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
  if (options.output !== undefined && outputs) {
    await outputs.file(options.output, (sink) => {
      for (const piece of pieces) sink(piece);
    });
  } else {
    for (const piece of pieces) if (!process.stdout.write(piece)) await once(process.stdout, "drain");
  }
  for (const warning of result.warnings) warn(warning);
  if (result.failure === undefined) return;
  tell(result.failure, "failed: ");
  process.exitCode = 1;
}
