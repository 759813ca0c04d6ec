import { type Finding, plural, type Run, SCOPE } from "@rankscope/core";
import { minShareOf, sum } from "@rankscope/core/internal";
import { type Cause, DIFFUSE_FACTOR, type Explanation, type Suspect } from "@rankscope/imbalance/internal";
import { measurementCost, timeBreakdown } from "@rankscope/metrics/internal";
import { Account } from "./account/account.js";
import { basisOf } from "./account/basis.js";
import { ledgerOf } from "./account/ledger.js";
import type { Part } from "./account/parts.js";
import { isChance } from "./findings/chance.js";
import { explainImbalances } from "./findings/counters.js";
import { hiddenWaitingOf, withGains, withHiddenWaiting } from "./findings/gains.js";
import { lossFindings, smallLossesFinding } from "./findings/losses.js";
import { type Ranked, rank } from "./findings/ranking.js";
import { Scale } from "./findings/scale.js";
import { CHAINS, starvationOf } from "./findings/starvation.js";
import { runSeconds } from "./overview.js";

/** With these shares of the run spent on measuring, that comes first, and its times say little about the program. */
const [NOTABLE_OVERHEAD, GRAVE_OVERHEAD] = [0.1, 0.25];
const OF_THREADS = ["thread-imbalance", "thread-contention", "idle-threads"];
/** What a profile's totals suggest about waiting. A disturbed run suggests the same. */
const GUESSES = ["likely-imbalance", "mpi-share"];

/** What the analyses have found, before it is weighed. */
export interface Evidence {
  /** Of `causes`, for a trace. */
  readonly explanation?: Explanation;
  /** Of the other built-in analyses, and of users' plugins. */
  readonly builtIn: readonly Finding[];
  readonly foreign: readonly Finding[];
}

export interface Diagnosis {
  readonly account: Account;
  readonly findings: readonly Finding[];
}

/** Accounts for a run's time, and ranks the findings. With `isComplete`, every large loss gets one. */
export async function diagnose(
  run: Run,
  { explanation, builtIn, foreign }: Evidence,
  isComplete: boolean,
): Promise<Diagnosis> {
  const [breakdown, basis, { rankCount }] = await Promise.all([timeBreakdown(run), basisOf(run), run.get(SCOPE)]);
  const ledger = await ledgerOf(run, breakdown, basis, rankCount * ((await runSeconds(run)) ?? 0));
  const [starvation, overhead] = await Promise.all([starvationOf(run, breakdown), measurementCost(run)]);
  const isDistorted = overhead.fraction >= GRAVE_OVERHEAD;

  const all = explanation?.suspects ?? [];
  const isExplained = (suspect: Suspect): boolean =>
    starvation.explains(suspect) || (isDistorted && suspect.isDiffuse === true);
  const causes = explanation?.diagnosis.causes ?? [];
  const knowledge = {
    causes,
    explained: new Map<Cause, Part>(),
    hiddenWaitingSeconds: 0,
    serverSeconds: (explanation?.diagnosis.costs.serverTicks ?? 0) / run.ticksPerSecond,
    offCpuSeconds: starvation.seconds,
    measurementSeconds: overhead.fraction * breakdown.seconds,
  };
  // The findings move time between the parts of the account, but change no phase's total.
  const scale = new Scale(run, new Account(run, breakdown, basis, ledger, knowledge), rankCount);
  const matters = (suspect: Suspect): boolean => {
    const share = scale.fractionOf(suspect.finding);
    // A longer job dwarfs what lies outside the steps.
    if (isComplete && suspect.finding.part && share < minShareOf(run) * DIFFUSE_FACTOR) return false;
    return !isExplained(suspect) && !isChance(run, suspect, share, causes);
  };
  const suspects = await withGains(explanation?.diagnosis.run ?? run, all.filter(matters), rankCount);
  const explained = new Map<Cause, Part>();
  for (const { causes, finding } of suspects)
    for (const cause of CHAINS.includes(finding.id) ? causes : []) explained.set(cause, "serialization");
  for (const { causes } of starvation.seconds > 0 ? all.filter(starvation.explains) : [])
    for (const cause of causes) explained.set(cause, "off-cpu");

  const hiddenWaitingSeconds = Math.max(0, ...suspects.map((one) => hiddenWaitingOf(one, scale))) / basis.weight;
  const account = new Account(run, breakdown, basis, ledger, { ...knowledge, explained, hiddenWaitingSeconds });
  const withoutGuesses = builtIn.filter(
    ({ id }) => !((isDistorted || (starvation.isGrave && starvation.seconds > 0)) && GUESSES.includes(id)),
  );
  const found = explainImbalances([
    ...suspects.map((one) => withinAccount(withHiddenWaiting(one, scale), account, scale)),
    ...withoutGuesses,
    ...(isComplete && overhead.finding ? [overhead.finding] : []),
  ]);
  const losses = isComplete
    ? await lossFindings(run, account, scale, found, new Set(suspects.flatMap(({ causes }) => causes)))
    : [];
  // Ranks without a core, or blocked for good, pass their time in whatever call they are in.
  const hasHung = builtIn.some(({ id }) => id === "hang");
  const kept = hasHung || starvation.isGrave ? losses.filter(({ id }) => id === "file-time" && !hasHung) : losses;
  const withheld =
    all.filter(isExplained).length + builtIn.length - withoutGuesses.length + losses.length - kept.length;
  const findings = [...found, ...kept];
  if (starvation.finding) {
    const note =
      (starvation.isGrave && withheld > 0) || all.some(starvation.explains)
        ? [`That would explain ${plural(withheld, "other finding")}, which ${withheld > 1 ? "are" : "is"} left out.`]
        : [];
    findings.push({ ...starvation.finding, evidence: [...(starvation.finding.evidence ?? []), ...note] });
  }
  const small = isComplete && !findings.some(({ part }) => !part) && smallLossesFinding(account, scale);
  if (small) findings.push(small);

  const totals = explanation?.diagnosis.totals;
  const threadsPerRank = (totals && totals.threadTicks / totals.rankTicks) || 1;
  const ranked = findings.map(
    (finding): Ranked => ({
      finding,
      rankSeconds:
        (finding.seconds ?? 0) / (OF_THREADS.includes(finding.id) && !losses.includes(finding) ? threadsPerRank : 1),
      isFirst:
        (finding.id === "starved-ranks" && starvation.isGrave) ||
        (finding === overhead.finding && overhead.fraction >= NOTABLE_OVERHEAD),
    }),
  );
  const others = foreign.map((finding): Ranked => ({ finding, rankSeconds: finding.seconds ?? 0, isForeign: true }));
  return { account, findings: rank([...ranked, ...others], scale) };
}

/** No fix can gain more than the run loses. */
function withinAccount(finding: Finding, account: Account, scale: Scale): Finding {
  if (finding.gainSeconds === undefined) return finding;
  const lost = sum(
    account.entries
      .filter(({ part }) => part !== "useful")
      .map(({ phase, seconds }) => scale.fields(phase, seconds).seconds),
  );
  return { ...finding, gainSeconds: Math.min(finding.gainSeconds, lost / scale.ranks) };
}
