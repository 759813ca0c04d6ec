// What a user's plugin must look like. The built-in ones are checked by the compiler instead.
import type { Chart, Outcome, Plugin, Unit } from "@rankscope/core";
import { finding, warning } from "@rankscope/core/schema";
import * as z from "zod";

const aFunction = z.custom((value) => typeof value === "function", "expected a function");
const commandName = z.string().regex(/^[a-z][a-z0-9-]*$/i, "expected letters, digits and hyphens");
const zodObject = z.custom((value) => Object(value)._zod?.def.type === "object", "expected a zod 4 object");
const key = z.object({ name: z.string() }, "expected a key, such as WAIT_STATES");
const names = z.array(z.string());

const providers = z.array(z.object({ key, needs: z.array(key).optional(), compute: aFunction })).optional();

const analysis = z.object({
  name: commandName,
  description: z.string(),
  examples: names.optional(),
  inputs: z.object({ min: z.number(), max: z.number().or(z.literal(Number.POSITIVE_INFINITY)) }).optional(),
  requires: z.literal("trace").optional(),
  needs: z.array(key).optional(),
  providers,
  options: zodObject.optional(),
  summary: z
    .boolean()
    .or(z.object({ tables: names.optional(), when: aFunction.optional() }))
    .optional(),
  run: aFunction,
});

const reader = z.object({
  name: z.string(),
  kind: z.enum(["trace", "profile", "counters"]),
  recognise: aFunction,
  read: aFunction,
});

const plugin = z
  .object({
    name: z.string(),
    analyses: z.array(analysis).optional(),
    readers: z.array(reader).optional(),
    exporters: z.array(z.object({ name: z.string(), write: aFunction })).optional(),
    providers,
  })
  .refine((parts) => Object.keys(parts).length > 1, "it has no analyses, readers, exporters or providers");

const UNITS: { readonly [Name in Unit]: Name } = {
  seconds: "seconds",
  bytes: "bytes",
  bytesPerSecond: "bytesPerSecond",
  fraction: "fraction",
  ratio: "ratio",
  count: "count",
  number: "number",
  rank: "rank",
  ranks: "ranks",
  callPath: "callPath",
  text: "text",
};

function fits(unit: Unit, cell: unknown): boolean {
  if (cell === null || cell === undefined) return true;
  if (unit === "ranks" || unit === "callPath") return Array.isArray(cell);
  return unit === "text" ? ["string", "number", "boolean"].includes(typeof cell) : typeof cell === "number";
}

const column = z
  .object({
    name: z.string(),
    unit: z.enum(UNITS),
    values: z.custom<ArrayLike<unknown>>(
      (values) => Array.isArray(values) || ArrayBuffer.isView(values),
      "expected an array",
    ),
  })
  .superRefine(({ name, unit, values }, context) => {
    const misfit = Array.from(values).find((cell) => !fits(unit, cell));
    if (misfit !== undefined)
      context.addIssue(`"${name}" has the unit ${unit}, but holds the ${typeof misfit} ${misfit}`);
  });

const table = z
  .object({ name: z.string(), title: z.string(), columns: z.array(column, "expected columns, as table() makes them") })
  .refine(
    ({ columns }) => new Set(columns.map(({ values }) => values.length)).size <= 1,
    "its columns differ in length",
  );

const chartBase = { name: z.string(), title: z.string(), table: z.string() };
const chart = z.discriminatedUnion("kind", [
  z.looseObject({ ...chartBase, kind: z.literal("bar"), category: z.string(), values: names }),
  z.looseObject({ ...chartBase, kind: z.literal("line"), x: z.string(), y: z.string() }),
  z.looseObject({ ...chartBase, kind: z.literal("heatmap"), x: z.string(), y: z.string(), value: z.string() }),
  z.looseObject({ ...chartBase, kind: z.literal("graph"), edges: z.string() }),
]);

const outcome = z.object({
  verdict: z.string().optional(),
  failure: z.string().optional(),
  tables: z.array(table),
  findings: z.array(finding()).optional(),
  warnings: z.array(warning()).optional(),
  charts: z.array(chart).optional(),
});

function check(schema: z.ZodType, value: unknown, subject: string): void {
  const [issue] = schema.safeParse(value).error?.issues ?? [];
  if (issue) throw new Error(`${[subject, ...issue.path].join(".")}: ${issue.message.replace(/^Invalid \w+: /, "")}.`);
}

export function checkPlugin(value: unknown): asserts value is Plugin {
  check(plugin, value, "default");
}

function columnsOf(chart: Chart): (string | undefined)[] {
  if (chart.kind === "bar") return [chart.category, ...chart.values, chart.series];
  if (chart.kind === "line") return [chart.x, chart.y, chart.series, ...(chart.band ?? [])];
  return chart.kind === "heatmap" ? [chart.x, chart.y, chart.value] : [];
}

/** A fault that is left for a renderer to meet would take the other analyses along. */
export function checkOutcome(value: Outcome): Outcome {
  check(outcome, value, "result");
  for (const chart of value.charts ?? []) {
    const columns = value.tables.find(({ name }) => name === chart.table)?.columns.map(({ name }) => name);
    if (!columns) throw new Error(`the chart "${chart.name}" is of the table "${chart.table}", which is not there.`);
    const unknown = columnsOf(chart).find((name) => name !== undefined && !columns.includes(name));
    if (unknown)
      throw new Error(`the chart "${chart.name}" needs a column "${unknown}" in the table "${chart.table}".`);
  }
  return value;
}
