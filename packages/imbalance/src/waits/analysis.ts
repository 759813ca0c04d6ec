import {
  COMMUNICATION,
  callPathNamer,
  type Finding,
  formatPercent,
  formatSeconds,
  type Outcome,
  PATTERNS,
  type Run,
  type Table,
  table,
} from "@rankscope/core";
import { minShareOf } from "@rankscope/core/internal";
import { instanceOf, place } from "../findings/wording.js";
import { CLASSIC_PATTERNS, IS_THREAD, Pattern, WAITING_FOR } from "../patterns.js";
import { WAIT_TOTALS, WAITING } from "./keys.js";
import { relatedTables } from "./related.js";
import type { WaitTotals } from "./totals.js";
import { mayBeUnseen } from "./unknown.js";

const shareOf = ({ rankTicks, threadTicks }: WaitTotals, pattern: number, ticks: number): number =>
  Math.min(1, ticks / (IS_THREAD[pattern] ? threadTicks : rankTicks));

async function patternsTable(run: Run, totals: WaitTotals): Promise<Table> {
  const unseen = await mayBeUnseen(run);
  const rows = PATTERNS.flatMap((name, pattern) => {
    const own = totals.symptoms.filter((symptom) => symptom.pattern === pattern);
    if (own.length === 0 && pattern >= CLASSIC_PATTERNS) return [];
    const isUnknown = own.length === 0 && unseen[pattern];
    const ticks = own.reduce((sum, symptom) => sum + symptom.ticks, 0);
    const waits = own.reduce((sum, symptom) => sum + symptom.count, 0);
    return {
      pattern: name,
      ...(isUnknown ? {} : { seconds: ticks / run.ticksPerSecond, fraction: shareOf(totals, pattern, ticks), waits }),
    };
  }).sort((a, b) => (b.seconds ?? 0) - (a.seconds ?? 0));
  const columns = {
    pattern: "text",
    seconds: "seconds",
    fraction: { unit: "fraction", label: "Share" },
    waits: "count",
  } as const;
  const note = rows.some(({ seconds }) => seconds === undefined)
    ? "A dash is waiting that this trace cannot show."
    : undefined;
  const display = table(
    "patterns",
    "Waiting by pattern",
    columns,
    rows.filter(({ seconds }) => seconds !== 0),
    { note, topRows: PATTERNS.length },
  );
  return table("patterns", "Waiting by pattern", columns, rows, { display });
}

function ranksTable({ ticksPerSecond }: Run, { byRank }: WaitTotals): Table {
  const rows = [];
  for (let at = 0; at < byRank.length; at++) {
    if (byRank[at] === 0) continue;
    rows.push({
      rank: Math.floor(at / PATTERNS.length),
      pattern: PATTERNS[at % PATTERNS.length],
      seconds: byRank[at] / ticksPerSecond,
    });
  }
  return table(
    "ranks",
    "Waiting by rank",
    { rank: "rank", pattern: "text", seconds: "seconds" },
    rows.sort((a, b) => b.seconds - a.seconds),
    { topRows: 8 },
  );
}

function callPathsTable(run: Run, { symptoms }: WaitTotals): Table {
  const names = callPathNamer(run);
  return table(
    "callPaths",
    "Waiting by call path",
    {
      callPath: "callPath",
      pattern: "text",
      seconds: "seconds",
      waits: { unit: "count", detail: true },
      longestSeconds: "seconds",
    },
    symptoms.map(({ callPath, pattern, ticks, count, longestTicks }) => ({
      callPath: names(callPath),
      pattern: PATTERNS[pattern],
      seconds: ticks / run.ticksPerSecond,
      waits: count,
      longestSeconds: longestTicks / run.ticksPerSecond,
    })),
    { topRows: 8 },
  );
}

async function symptomFindings(run: Run, totals: WaitTotals): Promise<Finding[]> {
  const [communication, { waits }] = await Promise.all([run.get(COMMUNICATION), run.get(WAITING)]);
  const names = callPathNamer(run);
  const significant = totals.symptoms.filter(
    ({ pattern, ticks }) => shareOf(totals, pattern, ticks) >= minShareOf(run),
  );
  return significant.map(({ pattern, callPath, ticks, longest }) => {
    const ofRank = (rank: number): number => totals.byRank[rank * PATTERNS.length + pattern];
    const all = [...new Set(communication.rankOf)];
    const most = all.reduce((time, rank) => Math.max(time, ofRank(rank)), 0);
    const where = pattern === Pattern["idle-threads"] ? "" : ` in ${place(names(callPath))}`;
    return {
      id: PATTERNS[pattern],
      title: `${formatPercent(shareOf(totals, pattern, ticks))} of the run is spent waiting${where} ${WAITING_FOR[PATTERNS[pattern]]}.`,
      advice: 'Waiting is a symptom. "rankscope causes" names the work behind it.',
      seconds: ticks / run.ticksPerSecond,
      callPath: names(callPath),
      ranks: all.filter((rank) => ofRank(rank) >= most / 2),
      instance: instanceOf(
        run,
        communication,
        waits.start.get(longest),
        waits.start.get(longest) + waits.ticks.get(longest),
      ),
    };
  });
}

export async function waitsOf(run: Run, isForSummary: boolean): Promise<Outcome> {
  const totals = await run.get(WAIT_TOTALS);
  const mpiTicks = totals.symptoms.reduce((sum, { pattern, ticks }) => sum + (IS_THREAD[pattern] ? 0 : ticks), 0);
  const atLeast = run.warnings.some(({ blind }) => blind) ? "at least " : "";
  const share = formatPercent(Math.min(1, mpiTicks / totals.rankTicks) || 0);
  const threads =
    totals.ticks > mpiTicks
      ? ` Threads wait or idle for ${formatSeconds((totals.ticks - mpiTicks) / run.ticksPerSecond)}.`
      : "";
  return {
    verdict: `Ranks wait for each other for ${atLeast}${formatSeconds(mpiTicks / run.ticksPerSecond)} in all, ${share} of their time.${threads}`,
    tables: [
      await patternsTable(run, totals),
      callPathsTable(run, totals),
      ranksTable(run, totals),
      ...(isForSummary ? [] : await relatedTables(run)),
    ],
    findings: await symptomFindings(run, totals),
    charts: [
      {
        kind: "bar",
        name: "patterns",
        title: "Waiting by pattern",
        table: "patterns",
        category: "pattern",
        values: ["seconds"],
      },
      {
        kind: "bar",
        name: "ranks",
        title: "Waiting by rank",
        table: "ranks",
        category: "rank",
        values: ["seconds"],
        series: "pattern",
      },
    ],
  };
}
