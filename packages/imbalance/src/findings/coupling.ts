import { type Finding, formatRanks, sourceOf } from "@rankscope/core";
import { Payer } from "../causes/delay.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import { stakeOf } from "./stake.js";
import { instanceOf, place } from "./wording.js";

/** One finding for each program of a coupled code that the others wait for. */
export function couplingFindings(diagnosis: Diagnosis): Finding[] {
  const { run, groups, groupOfRank, causes, costs, names, waits, communication } = diagnosis;
  const { first, second, sums, length } = costs.betweenGroups;
  return groups.flatMap(({ name, ranks }, group) => {
    const rows = [...first.subarray(0, length).keys()]
      .filter((row) => second[row] === group)
      .sort((a, b) => sums[b] - sums[a]);
    const own = causes
      .filter(({ payer }) => payer === Payer.OtherGroup)
      .map((cause) => ({
        cause,
        ticks: [...cause.byRank].reduce((sum, [rank, ticks]) => sum + (groupOfRank[rank] === group ? ticks : 0), 0),
      }));
    return (["steady", "start-up", "shutdown"] as const).flatMap((part) => {
      const inPart = own
        .filter(({ cause, ticks }) => cause.part === part && ticks > 0)
        .sort((a, b) => b.ticks - a.ticks);
      const stake = stakeOf(
        diagnosis,
        inPart.reduce((sum, { ticks }) => sum + ticks, 0),
        { part },
      );
      const [symptom] = [...(inPart[0]?.cause.symptoms.values() ?? [])].sort((a, b) => b.ticks - a.ticks);
      if (!stake.isSignificant || !symptom) return [];
      const { callPath } = inPart[0].cause;
      const waiting = groups[first[rows[0]]];
      const start = waits.start.get(symptom.worst);
      return {
        id: "slow-program",
        title:
          `${part === "steady" ? "" : `In ${part}, `}${stake.share} is spent waiting for ${name} (${formatRanks(ranks)}): ${waiting.name} (${formatRanks(waiting.ranks)}) ` +
          `waits in ${place(names(symptom.callPath))}, while ${name} is still in ${place(names(callPath))}.`,
        advice: `Move ranks from ${waiting.name} to ${name}, until both take the same time between two couplings.`,
        ...stake.fields,
        callPath: names(callPath),
        ranks,
        source: sourceOf(run.definitions.regions[run.callTree.region[callPath]]),
        instance: instanceOf(run, communication, start, start + waits.ticks.get(symptom.worst)),
      };
    });
  });
}
