import type { Definitions, Warning } from "@rankscope/core";
import { formatRanks, formatSeconds, plural } from "@rankscope/core";
import type { Extent } from "@rankscope/core/internal";
import { formatList, shortName } from "@rankscope/core/internal";

/** Says what a pass over the events found missing or had to mend, and which figures that touches. */
export function damageWarnings(
  extents: readonly Extent[],
  definitions: Definitions,
  ticksPerSecond: number,
): Warning[] {
  const warnings: Warning[] = [];
  /** Adds a warning if `amount` is positive anywhere. */
  const check = (
    code: string,
    amount: (extent: Extent) => number,
    describe: (total: number, ranks: string, affected: Extent[]) => string,
    flags: Pick<Warning, "repair" | "blind">,
  ): void => {
    const affected = extents.flatMap((extent, location) => (amount(extent) > 0 ? [location] : []));
    if (affected.length === 0) return;
    const total = affected.reduce((sum, location) => sum + amount(extents[location]), 0);
    const ranks = formatRanks([...new Set(affected.map((location) => definitions.locations[location].rank))]);
    const message = describe(
      total,
      ranks,
      affected.map((location) => extents[location]),
    );
    warnings.push({ code, message, ...flags });
  };

  const seconds = (ticks: number): string => formatSeconds(ticks / ticksPerSecond);
  const namesOf = (regions: number[]): string => {
    const distinct = [...new Set(regions)];
    const names = distinct.slice(0, 5).map((region) => shortName(definitions.regions[region].name));
    return formatList(distinct.length > 5 ? [...names, `${distinct.length - 5} more`] : names);
  };

  check(
    "incomplete-events",
    ({ damage }) => Number(damage !== undefined),
    (total, ranks, affected) => {
      const others = total > 1 ? `; ${plural(total - 1, "other file")} cannot be read in full either` : "";
      const kept = affected.reduce((sum, { start, end }) => sum + (end - start || 0), 0);
      const length = extents.reduce((most, { start, end }) => Math.max(most, end - start || 0), 0);
      const what =
        kept > 0
          ? `The events before that are analysed: ${seconds(kept / total)}${total > 1 ? " on average" : ""} of the trace's ${seconds(length)}.`
          : `${total > 1 ? "Their" : "Its"} events are left out.`;
      return `${affected[0].damage}${others}. ${what} Times and counts of ${ranks}, and the totals, are lower bounds.`;
    },
    { repair: true, blind: true },
  );
  check(
    "unknown-records",
    ({ unknownRecords = 0 }) => unknownRecords,
    (total, ranks) =>
      `Skipped ${plural(total, "event record")} on ${ranks} that this version of rankscope does not know. If they ` +
      "describe communication, messages and waiting are lower bounds.",
    { blind: true },
  );
  check(
    "unfinished-regions",
    ({ unfinished }) => unfinished.length,
    (_, ranks, affected) => {
      const isBlocked = ({ damage, unfinished }: Extent): boolean =>
        !damage && unfinished.some((region) => definitions.regions[region].paradigm === "mpi");
      return (
        `The events of ${ranks} end inside ${namesOf(affected.flatMap(({ unfinished }) => unfinished))}. These are ` +
        "unfinished and count up to the last event, so their times are lower bounds." +
        (affected.some(isBlocked) ? ' "rankscope hang" shows who was waiting for whom.' : "")
      );
    },
    { repair: true },
  );
  check(
    "bad-nesting",
    ({ overlapped }) => overlapped,
    (total, ranks, affected) => {
      const lost = affected.reduce((sum, { overlappedTicks }) => sum + overlappedTicks, 0);
      return (
        `${plural(total, "call")} of ${namesOf(affected.flatMap(({ overlappedRegions }) => overlappedRegions))} on ` +
        `${ranks} outlasted the region around ${total > 1 ? "them and were" : "it and was"} ended with it, so that ` +
        `time is a lower bound${lost > 0 ? `, short by at least ${seconds(lost)}` : ""}.`
      );
    },
    { repair: true },
  );
  check(
    "bad-nesting",
    ({ strayLeaves }) => strayLeaves,
    (total, ranks) =>
      `Skipped ${plural(total, "leave")} without an enter on ${ranks}. That time counts for the region around it.`,
    { repair: true },
  );
  check(
    "time-runs-backwards",
    ({ backwardTimes }) => backwardTimes,
    (total, ranks) =>
      `${plural(total, "event")} on ${ranks} came before the one ahead of them and were moved up to it. ` +
      "The times of the regions around them are uncertain.",
    { repair: true },
  );
  check(
    "measurement-off",
    ({ measurementOffTicks }) => measurementOffTicks,
    (total, ranks) =>
      `Measurement was off for ${seconds(total)} in all on ${ranks}. That time counts for ` +
      "the region that was open, and calls, messages and waiting are lower bounds.",
    { repair: true, blind: true },
  );
  check(
    "buffer-flush",
    ({ flushTicks }) => flushTicks,
    (total, ranks) =>
      `The recorder stopped ${ranks} for ${seconds(total)} in all to write its buffer. That ` +
      "time counts for the region that was open and may make other ranks wait. Record with a larger buffer.",
    {},
  );
  return warnings;
}
