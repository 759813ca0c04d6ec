import { formatCount, formatPercent, formatRanks, plural } from "@rankscope/core";
import { sourceOf } from "@rankscope/core/internal";
import type { Cause } from "../causes/causes.js";
import { Payer } from "../causes/delay.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import type { Group } from "../causes/groups.js";
import { byFunction, clusterOf } from "./clusters.js";
import { culpritOf } from "./culprit.js";
import { type Suspect, stakeOf, ticksOf } from "./stake.js";
import { symptomOf } from "./symptom.js";
import { instanceOf } from "./wording.js";

const busyTicks = ({ ticks, waitTicks }: Group): number => Math.max(0, ticks - waitTicks);

/** Both take the same time if each has ranks in proportion to its work. A group cannot have less than one rank. */
function splitAdvice(slow: Group, waiting: Group): string {
  const ranks = slow.ranks.length + waiting.ranks.length;
  const ratio = busyTicks(slow) / busyTicks(waiting);
  const even = Math.max(1, Math.round(ranks / (1 + ratio)));
  if (even < waiting.ranks.length) {
    return `Move ranks from ${waiting.name} to ${slow.name}: by their work, about ${formatCount(even)} and ${formatCount(ranks - even)} would take the same time.`;
  }
  const share =
    ratio >= 1.5 && Number.isFinite(ratio)
      ? `, or give ${slow.name} about ${plural(Math.round(ratio), "rank")} for each of those`
      : "";
  return `The split of the ranks is wrong, and ${waiting.name} has too little work. Shift work to it, let all ranks do both parts${share}.`;
}

/** One finding for each program of a coupled code, or each role within one program, that the others wait for. */
export function couplingSuspects(diagnosis: Diagnosis, open: readonly Cause[]): Suspect[] {
  const { run, groups, groupOfRank, costs, names, waits, communication } = diagnosis;
  const { first, second, sums, length } = costs.betweenGroups;
  const between = open.filter(({ payer }) => payer === Payer.OtherGroup);
  return groups.flatMap((slow, group) => {
    const [row] = [...first.subarray(0, length).keys()]
      .filter((at) => second[at] === group)
      .sort((a, b) => sums[b] - sums[a]);
    const own = between.flatMap((cause) => {
      const byRank = new Map([...cause.byRank].filter(([rank]) => groupOfRank[rank] === group));
      return byRank.size > 0
        ? { ...cause, whole: cause, byRank, ticks: [...byRank.values()].reduce((a, b) => a + b) }
        : [];
    });
    return (["steady", "start-up", "shutdown"] as const).flatMap((part) => {
      const causes = own.filter((cause) => cause.part === part).sort((a, b) => b.ticks - a.ticks);
      const stake = stakeOf(diagnosis, ticksOf(causes), { part });
      if (!stake.isSignificant || causes.length === 0) return [];
      const cluster = clusterOf(
        diagnosis,
        byFunction(diagnosis, causes).flatMap(({ members }) => members),
      );
      const symptom = symptomOf(diagnosis, cluster);
      if (!symptom) return [];
      const waiting = groups[first[row]];
      const { callPath, work } = culpritOf(diagnosis, cluster);
      const start = waits.start.get(symptom.worst);
      const [behind, ahead] = [slow, waiting].map(({ name, ranks }) => `${name} (${formatRanks(ranks)})`);
      const finding = {
        id: slow.isRole ? "uneven-roles" : "slow-program",
        title: `${slow.isRole ? "The ranks have different roles, and " : "The program "}${ahead} is waiting for ${behind} ${symptom.where}, while that runs ${work}.`,
        advice:
          part === "steady" ? splitAdvice(slow, waiting) : `Shorten that work, or let ${waiting.name} go on meanwhile.`,
        evidence: [
          `All the waiting that this causes is ${stake.share}.`,
          ...(part === "steady"
            ? [
                `${waiting.name} is busy for ${formatPercent(busyTicks(waiting) / waiting.ticks)} of its time, and ${slow.name} for ${formatPercent(busyTicks(slow) / slow.ticks)}.`,
              ]
            : []),
        ],
        ...stake.fields,
        callPath: names(callPath),
        ranks: slow.ranks,
        source: sourceOf(run.definitions.regions[run.callTree.region[callPath]]),
        instance: instanceOf(run, communication, start, start + waits.ticks.get(symptom.worst)),
      };
      return { finding, causes: causes.map(({ whole }) => whole) };
    });
  });
}
