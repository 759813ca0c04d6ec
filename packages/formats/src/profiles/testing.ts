import { type Key, PROFILE, type ProfileTable, type Run } from "@rankscope/core";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { gzipSync } from "fflate";
import { formatsPlugin } from "../plugin.js";

export function openFiles(files: Readonly<Record<string, Uint8Array | string>>, path = "."): Promise<Run> {
  return readRun(path, { host: memoryHost(files), plugins: [formatsPlugin] });
}

/** Calls, inclusive and exclusive value. */
export type Totals = Record<string, [number, number, number]>;

function totals(table: ProfileTable, nameOf: (id: number) => string, counter?: number): Totals {
  const values = counter === undefined ? table.seconds : table.counters[counter];
  const sums = new Map<string, number[]>();
  for (const [row, id] of table.id.entries()) {
    const sum = sums.get(nameOf(id));
    const figures = [table.calls[row], values?.inclusive[row] ?? Number.NaN, values?.exclusive[row] ?? Number.NaN];
    sums.set(
      nameOf(id),
      figures.map((figure, at) => figure + (sum?.[at] ?? 0)),
    );
  }
  return Object.fromEntries(
    [...sums].map(([name, sum]) => [name, sum.map((figure) => Number(figure.toPrecision(12)))]),
  ) as Totals;
}

/** Summed over locations: the seconds, or else a counter. */
export async function regionTotals(run: Run, counter?: number): Promise<Totals> {
  return totals((await run.get(PROFILE)).regions, (id) => run.definitions.regions[id].name, counter);
}

export async function callPathTotals(run: Run, counter?: number): Promise<Totals> {
  const { callPaths } = await run.get(PROFILE);
  return totals(callPaths, (id) => run.callTree.names(id, run.definitions.regions).join(" > "), counter);
}

/** A provided table of columns, as rows. */
export async function providedRows(run: Run, key: Key<object>): Promise<Record<string, unknown>[]> {
  const columns: [string, unknown[]][] = Object.entries(await run.get(key)).filter(([name]) => name !== "names");
  return columns[0][1].map((_, row) => Object.fromEntries(columns.map(([name, values]) => [name, values[row]])));
}

export const warningCodes = (run: Run): string[] => run.warnings.map(({ code }) => code);

/** A text as editors, other systems and job logs change it. */
export const UNTIDY: Readonly<Record<string, (text: string) => string | Uint8Array>> = {
  CRLF: (text) => text.replaceAll("\n", "\r\n"),
  "a byte-order mark": (text) => `\uFEFF${text}`,
  "UTF-16": (text) => new Uint8Array(Uint16Array.from(`\uFEFF${text}`, (letter) => letter.charCodeAt(0)).buffer),
  "job output above": (text) => `Job 4711 started on node n01\nstep 1 of 2: residual 1.5e-3\n${text}`,
  "much job output above": (text) => "step 1 of 2: residual 1.5e-3\n".repeat(5000) + text,
  gzip: (text) => gzipSync(new TextEncoder().encode(text)),
  "empty lines": (text) => text.replaceAll("\n", " \n\n"),
  "decimal commas": (text) => text.replace(/(?<=\s\d+)\.(?=\d)/g, ","),
  "Fortran exponents": (text) => text.replace(/(?<=\d)e(?=[+-]\d)/gi, "D"),
};
