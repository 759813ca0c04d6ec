import { formatSeconds, type Outcome, type Run } from "@rankscope/core";
import { findingsOf } from "../findings/findings.js";
import { diagnose } from "./diagnosis.js";
import {
  causesTable,
  chainsTable,
  criticalPathTables,
  groupsTables,
  imbalanceTable,
  longestWaitsTable,
} from "./tables.js";

export async function causesOutcome(run: Run, isForSummary: boolean): Promise<Outcome> {
  const diagnosis = await diagnose(run);
  const findings = findingsOf(diagnosis);
  const [criticalPath, criticalRanks] = await criticalPathTables(diagnosis);
  if (isForSummary) return { findings, tables: [...groupsTables(diagnosis), { ...criticalPath, detail: true }] };
  const pathSeconds = Array.from(criticalPath.columns[1].values as number[]).reduce((sum, seconds) => sum + seconds, 0);
  return {
    verdict: `The waiting adds up to ${formatSeconds(diagnosis.totals.ticks / run.ticksPerSecond)}, and the critical path takes ${formatSeconds(pathSeconds)}.`,
    findings,
    tables: [
      causesTable(diagnosis),
      criticalPath,
      chainsTable(diagnosis),
      imbalanceTable(diagnosis),
      longestWaitsTable(diagnosis),
      ...groupsTables(diagnosis),
      criticalRanks,
    ],
    charts: [
      {
        kind: "bar",
        name: "causes",
        title: "Waiting by its cause",
        table: "causes",
        category: "callPath",
        values: ["directSeconds", "indirectSeconds"],
      },
      {
        kind: "bar",
        name: "criticalPath",
        title: "Critical path",
        table: "criticalPath",
        category: "callPath",
        values: ["seconds"],
      },
    ],
  };
}
