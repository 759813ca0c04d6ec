import {
  type Analysis,
  type AnalysisContext,
  type Chart,
  messageOf,
  type Outcome,
  parseOptions,
  type Run,
  type Table,
  type Warning,
} from "@rankscope/core";
import {
  breakdownCharts,
  breakdownTable,
  hotspotsTable,
  mpiFunctionsTable,
  rankBreakdownTable,
  timeBreakdown,
} from "@rankscope/metrics/internal";
import { explainImbalances } from "./counters.js";
import { rankByGain } from "./gains.js";
import { partsOverview, runOverview } from "./overview.js";

const TOP_ROWS = 3;
const MAIN_THREADS = 'These are the times of the main threads; "rankscope profile" counts all threads.';

/** A part that fails is named, and the others still run. */
async function runPart(part: Analysis, run: Run, options: object, context: AnalysisContext): Promise<Outcome> {
  try {
    const outcome = await part.run([run], parseOptions(part.options, options), { ...context, isSummary: true });
    return {
      ...outcome,
      tables: outcome.tables.filter(
        ({ name, columns }) => columns && (!part.summary || (part.summary.tables?.includes(name) ?? true)),
      ),
    };
  } catch (error) {
    const plugin = context.plugins.find(({ analyses }) => analyses?.includes(part))?.name ?? "built-in";
    const message = `The analysis "${part.name}" of the plugin "${plugin}" is left out: ${messageOf(error)}`;
    return { tables: [], warnings: [{ code: "analysis-failed", message, blind: true }] };
  }
}

/** Each part takes those of the `options` that it knows. */
export async function summaryOf(
  run: Run,
  parts: readonly Analysis[],
  options: object,
  context: AnalysisContext,
): Promise<Outcome> {
  const breakdown = await timeBreakdown(run);
  const overview = await runOverview(run, breakdown);
  const steps = await partsOverview(run);
  const hasOtherThreads = run.definitions.locations.some(({ kind }, at) => kind === "thread" && !breakdown.counted[at]);
  const timed =
    breakdown.seconds > 0
      ? [
          breakdownTable(breakdown),
          await mpiFunctionsTable(run, TOP_ROWS),
          { ...(await hotspotsTable(run, TOP_ROWS)), ...(hasOtherThreads && { note: MAIN_THREADS }) },
          rankBreakdownTable(breakdown),
        ]
      : [];
  const tables: Table[] = [
    overview.table,
    ...(steps ? [steps.table] : []),
    ...timed.map((table) => (table.columns[0].values.length > 0 ? table : { ...table, detail: true })),
  ];
  const charts: Chart[] = breakdownCharts(breakdown);
  const warnings: Warning[] = [];
  const outcomes = new Map<Analysis, Outcome>();
  for (const part of parts) outcomes.set(part, await runPart(part, run, options, context));

  for (const [part, outcome] of outcomes) {
    const names = new Map(
      outcome.tables.map(({ name }) => [
        name,
        tables.some((taken) => taken.name === name) ? `${part.name}.${name}` : name,
      ]),
    );
    tables.push(...outcome.tables.map((table) => ({ ...table, name: names.get(table.name) as string })));
    for (const chart of outcome.charts ?? []) {
      const [table, points] = [names.get(chart.table), chart.kind === "line" ? chart.points?.table : undefined];
      if (table && (points === undefined || names.get(points) === points)) charts.push({ ...chart, table });
    }
    warnings.push(...(outcome.warnings ?? []));
  }
  // Those of `waits` are symptoms, whose causes are shown instead.
  const findings = [...outcomes].flatMap(([{ name }, outcome]) => (name === "waits" ? [] : (outcome.findings ?? [])));
  return {
    verdict: [overview.verdict, steps?.verdict].filter(Boolean).join(" "),
    tables,
    findings: await rankByGain(run, explainImbalances(findings)),
    isRanked: true,
    warnings,
    charts,
  };
}
