import { CallKind, formatPercent, PATTERNS, plural } from "@rankscope/core";
import { formatList, functionAt, sum } from "@rankscope/core/internal";
import type { Cause } from "../causes/causes.js";
import { Payer } from "../causes/delay.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import { workersOf } from "../causes/star.js";
import { located } from "./calls.js";
import { byFunction, clusterOf } from "./clusters.js";
import { type Suspect, stakeOf, ticksOf } from "./stake.js";
import { symptomOf } from "./symptom.js";

/** A master that waits for more than this share of its time keeps up. */
const MAX_WAITING = 0.2;
/** The share of its delays that must lie in passing messages. With less, it is a rank with too much work. */
const MIN_IN_MESSAGES = 0.3;

/** One rank that many talk to, and only to it, and that cannot keep up. Its work and its messages are one cause. */
export function masterSuspect(diagnosis: Diagnosis): Suspect | undefined {
  const { run, kinds, totals, scope, groups, groupOfRank } = diagnosis;
  const steady = diagnosis.causes.filter(({ part, payer }) => part === "steady" && payer !== Payer.Threads);
  if (steady.length === 0) return undefined;
  const [master] = [...clusterOf(diagnosis, steady).byRank].reduce((a, b) => (b[1] > a[1] ? b : a));
  const causes = steady.filter(({ byRank, ticks }) => (byRank.get(master) ?? 0) > ticks / 2);
  const stake = stakeOf(diagnosis, ticksOf(causes));
  const isMessage = ({ callPath }: Cause): boolean =>
    kinds[callPath] >= CallKind.Send && kinds[callPath] <= CallKind.Probe;
  const { isRole, ranks } = groups[groupOfRank[master]];
  const isApart =
    (isRole && ranks.length === 1) || ticksOf(causes.filter(isMessage)) >= MIN_IN_MESSAGES * ticksOf(causes);
  const waited = sum([...totals.byRank.subarray(master * PATTERNS.length, (master + 1) * PATTERNS.length)]);
  const isBusy = waited <= (MAX_WAITING * totals.rankTicks) / scope.rankCount;
  if (causes.length === 0 || !stake.isSignificant || !isApart || !isBusy) return undefined;
  const workers = workersOf(diagnosis.communication, master);
  const symptom = symptomOf(diagnosis, clusterOf(diagnosis, causes));
  if (workers.length === 0 || !symptom) return undefined;

  const parts = byFunction(diagnosis, causes).filter(
    ({ ticks }, at) => at === 0 || (at < 3 && ticks >= ticksOf(causes) / 10),
  );
  const list = parts.map(
    ({ callPath, ticks }) =>
      `${functionAt(run, diagnosis.functions[callPath], true)} (${formatPercent(ticks / ticksOf(causes))})`,
  );
  const finding = {
    id: "busy-master",
    title: `Rank ${master} serves ${plural(workers.length, "rank")} and cannot keep up, so they wait for it ${symptom.where}.`,
    advice:
      "Hand out more work with each message, let workers ask for the next piece before they finish, or split them among several masters.",
    evidence: [`All the waiting that this causes is ${stake.share}.`, `They wait while it is in ${formatList(list)}.`],
    ...stake.fields,
    ...located(diagnosis, parts[0].callPath),
    ranks: [master],
  };
  return { finding, causes };
}
