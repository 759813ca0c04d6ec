import { formatRanks, formatSeconds, type Outcome, type Run } from "@rankscope/core";
import { functionAt } from "@rankscope/core/internal";
import { suspectsOf } from "../findings/findings.js";
import type { Suspect } from "../findings/stake.js";
import { type Diagnosis, diagnose } from "./diagnosis.js";
import { busiestOnOtherThreads } from "./loads.js";
import {
  causesTable,
  chainsTable,
  criticalPathTables,
  groupsTables,
  imbalanceTable,
  longestWaitsTable,
} from "./tables.js";

/** The outcome of `causes`, and what its findings rest on. */
export interface Explanation {
  readonly outcome: Outcome;
  readonly suspects: readonly Suspect[];
  readonly diagnosis: Diagnosis;
}

/** Delay costs follow the thread that calls MPI. If that only waits for its rank's other threads, the work is theirs. */
async function withOtherThreads(run: Run, suspect: Suspect): Promise<Suspect> {
  const { finding } = suspect;
  const { remedy, ranks = [], seconds, evidence = [] } = finding;
  const other = remedy?.kind === "balance" ? await busiestOnOtherThreads(run, ranks) : undefined;
  if (!other || other.seconds / ranks.length < (seconds ?? 0) / run.definitions.ranks) return suspect;
  const line = `Other threads of ${formatRanks(ranks)} spend ${formatSeconds(other.seconds)} in ${functionAt(run, other.callPath, true)}. The main thread may be waiting for that.`;
  return { ...suspect, finding: { ...finding, evidence: [...evidence, line] } };
}

export async function explainWaiting(run: Run, isForSummary: boolean): Promise<Explanation> {
  const diagnosis = await diagnose(run);
  const suspects = await Promise.all(suspectsOf(diagnosis).map((suspect) => withOtherThreads(run, suspect)));
  const findings = suspects.map(({ finding }) => finding);
  return { outcome: { ...(await outcomeOf(diagnosis, isForSummary)), findings }, suspects, diagnosis };
}

async function outcomeOf(diagnosis: Diagnosis, isForSummary: boolean): Promise<Outcome> {
  const { run } = diagnosis;
  const [criticalPath, criticalRanks] = await criticalPathTables(diagnosis);
  if (isForSummary) return { tables: [...groupsTables(diagnosis), { ...criticalPath, detail: true }] };
  const pathSeconds = Array.from(criticalPath.columns[1].values as number[]).reduce((sum, seconds) => sum + seconds, 0);
  return {
    verdict: `The waiting adds up to ${formatSeconds(diagnosis.totals.ticks / run.ticksPerSecond)}, and the critical path takes ${formatSeconds(pathSeconds)}.`,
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
