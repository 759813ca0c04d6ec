import {
  type Analysis,
  type AnalysisContext,
  type Chart,
  type Finding,
  type Outcome,
  type Run,
  rowCount,
  type Table,
  type Warning,
} from "@rankscope/core";
import { consistentPart, messageOf, parseOptions } from "@rankscope/core/internal";
import { ideal } from "@rankscope/ideal";
import { causes, waits } from "@rankscope/imbalance";
import { type Explanation, explainWaiting } from "@rankscope/imbalance/internal";
import {
  breakdownCharts,
  breakdownTable,
  hotspotsTable,
  mpiFunctionsTable,
  rankBreakdownTable,
  timeBreakdown,
} from "@rankscope/metrics/internal";
import { secondsOf } from "./account/account.js";
import { ACCOUNT_CHART, accountTable } from "./account/table.js";
import { diagnose } from "./diagnosis.js";
import { HEALTHY_LOSS, lostShare } from "./findings/losses.js";
import { accountVerdict, phasesOverview, runOverview } from "./overview.js";

const TOP_ROWS = 3;
/** The account says in text what these say, on one basis. They are there for `--table`. */
const SUPERSEDED = ["breakdown", "patterns", "efficiency", "balance", "imbalance"];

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

/** Adds a part's tables and charts. A table whose name is taken gets the part's name in front. */
function addTables(tables: Table[], charts: Chart[], part: string, outcome: Outcome): void {
  const names = new Map(
    outcome.tables.map(({ name }) => [name, tables.some((taken) => taken.name === name) ? `${part}.${name}` : name]),
  );
  tables.push(...outcome.tables.map((table) => ({ ...table, name: names.get(table.name) as string })));
  for (const chart of outcome.charts ?? []) {
    const [table, points] = [names.get(chart.table), chart.kind === "line" ? chart.points?.table : undefined];
    if (table && (points === undefined || names.get(points) === points)) charts.push({ ...chart, table });
  }
}

/** The table of ranks, with what our own recorder notes of each process. */
function withUsage({ definitions: { rankProperties = {} } }: Run, ranks: readonly number[], table: Table): Table {
  const formats = [
    { name: "cpuSeconds", unit: "seconds", label: "CPU time" },
    { name: "peakMemoryBytes", unit: "bytes", label: "Peak memory" },
  ] as const;
  const columns = formats
    .filter(({ name }) => rankProperties[name])
    .map((format) => ({
      ...format,
      values: Float64Array.from(ranks, (rank) => Number(rankProperties[format.name][rank])),
    }));
  return { ...table, columns: [...table.columns, ...columns] };
}

/** The analyses that take part. Each takes those of the summary's options that it knows. */
export interface Parts {
  readonly builtIn: readonly Analysis[];
  readonly foreign: readonly Analysis[];
}

export async function summaryOf(
  run: Run,
  { builtIn, foreign }: Parts,
  options: object,
  context: AnalysisContext,
): Promise<Outcome> {
  const breakdown = await timeBreakdown(run);
  const overview = await runOverview(run, breakdown);
  let explanation: Explanation | undefined;
  const explaining: Analysis = {
    ...causes,
    async run() {
      explanation = await explainWaiting(await consistentPart(run), true);
      return explanation.outcome;
    },
  };
  const outcomes = new Map<Analysis, Outcome>([...builtIn, ...foreign].map((part) => [part, { tables: [] }]));
  const take = async (part: Analysis): Promise<void> =>
    void outcomes.set(part, await runPart(part === causes ? explaining : part, run, options, context));
  // The ideal replay has no findings and takes one thread, so it runs beside the replays of the remedies.
  let replayed: Promise<void> | undefined;
  for (const part of outcomes.keys()) {
    if (part === ideal) replayed = take(part);
    else await take(part);
  }
  const findingsOf = (parts: readonly Analysis[]): Finding[] =>
    parts.flatMap((part) => outcomes.get(part)?.findings ?? []);
  // Those of `waits` are symptoms, whose causes are shown instead.
  const others = builtIn.filter((part) => part !== causes && (part !== waits || !explanation));
  const { account, findings } = await diagnose(
    run,
    { explanation, builtIn: findingsOf(others), foreign: findingsOf(foreign) },
    true,
  );
  await replayed;

  const phases = phasesOverview(run, account.basis);
  const isTimed = breakdown.seconds > 0;
  const timed = isTimed
    ? [
        accountTable(account, run),
        { ...breakdownTable(breakdown), title: "Time by class of call, in the whole run" },
        await hotspotsTable(run, TOP_ROWS),
        await mpiFunctionsTable(run, TOP_ROWS),
        withUsage(run, breakdown.ranks, rankBreakdownTable(breakdown)),
      ]
    : [];
  const whole = account.basis.edges || !run.trace ? ", in the whole run" : "";
  const tables: Table[] = [
    overview.table,
    ...(phases.table ? [phases.table] : []),
    ...timed.map((table) => (rowCount(table) === 0 ? { ...table, detail: true } : table)),
  ].map((table) => (["hotspots", "mpiFunctions"].includes(table.name) ? retitled(table, table.title + whole) : table));
  const charts: Chart[] = isTimed
    ? [ACCOUNT_CHART, ...breakdownCharts(breakdown).filter(({ table }) => table !== "breakdown")]
    : [];
  for (const [{ name }, outcome] of outcomes) addTables(tables, charts, name, outcome);
  const warnings: Warning[] = [...outcomes.values()].flatMap((outcome) => outcome.warnings ?? []);

  const isJudged = breakdown.mpiFraction !== null && secondsOf(account.in("steady")) > 0;
  const isHealthy =
    lostShare(account) <= HEALTHY_LOSS &&
    findings.every(({ part }) => part !== undefined) &&
    ![...run.warnings, ...warnings].some(({ blind }) => blind);
  return {
    verdict: [
      overview.verdict,
      phases.verdict,
      isJudged && (await accountVerdict(run, account, isHealthy, breakdown.ranks)),
    ]
      .filter(Boolean)
      .join(" "),
    tables: tables.map((table) => (SUPERSEDED.includes(table.name) ? { ...table, detail: true } : table)),
    findings,
    isRanked: true,
    warnings,
    charts,
  };
}

const retitled = (table: Table, title: string): Table => ({
  ...table,
  title,
  display: table.display && { ...table.display, title },
});
