import type { Warning } from "../contracts/result.js";
import { formatList, formatRanks, formatSeconds, plural, shortName } from "../format.js";
import type { Definitions } from "../model/definitions.js";
import type { Extent } from "../pipeline/scanner.js";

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

  check(
    "incomplete-events",
    ({ damage }) => Number(damage !== undefined),
    (total, ranks, [{ damage }]) =>
      `${damage}${total > 1 ? `; ${plural(total - 1, "other file")} too` : ""}. ` +
      `The events before that are analysed, so all figures of ${ranks}, and the totals, are lower bounds.`,
    { repair: true, blind: true },
  );
  check(
    "unfinished-regions",
    ({ unfinished }) => unfinished.length,
    (_, ranks, affected) => {
      const regions = [...new Set(affected.flatMap(({ unfinished }) => unfinished))];
      const names = regions.slice(0, 5).map((region) => shortName(definitions.regions[region].name));
      if (regions.length > 5) names.push(`${regions.length - 5} more`);
      return `The events of ${ranks} end inside ${formatList(names)}. These count up to the last event, so their times are lower bounds.`;
    },
    { repair: true },
  );
  check(
    "bad-nesting",
    ({ strayLeaves, overlapped }) => strayLeaves + overlapped,
    (total, ranks) =>
      `${plural(total, "region")} on ${ranks} did not nest. A leave without an enter was skipped, and a region ` +
      "that outlasted the one around it was ended with it, so its time is a lower bound.",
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
      `Measurement was off for ${formatSeconds(total / ticksPerSecond)} in all on ${ranks}. That time counts for ` +
      "the region that was open, and calls, messages and waiting are lower bounds.",
    { repair: true, blind: true },
  );
  check(
    "buffer-flush",
    ({ flushTicks }) => flushTicks,
    (total, ranks) =>
      `The recorder stopped ${ranks} for ${formatSeconds(total / ticksPerSecond)} in all to write its buffer. That ` +
      "time counts for the region that was open and may make other ranks wait. Record with a larger buffer.",
    {},
  );
  return warnings;
}
