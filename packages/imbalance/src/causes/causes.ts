import { PATTERNS, type Run } from "@rankscope/core";
import { FILINGS, type FiledCharges, Payer } from "./delay.js";
import { type Part, PERIODS, partOfPeriod } from "./periods.js";

/** The delay costs of one call path in one part of the run. Times are ticks. */
export interface Cause {
  readonly callPath: number;
  readonly part: Part;
  readonly payer: Payer;
  ticks: number;
  readonly byRank: Map<number, number>;
  readonly byPeriod: Float64Array;
  /** Where it makes others wait, by waiting call path × number of patterns + pattern. */
  readonly symptoms: Map<
    number,
    { callPath: number; pattern: number; ticks: number; worstTicks: number; worst: number }
  >;
}

/** A cost just outside the loop that is no larger than a few steps' is the loop's first or last turn. */
const STEPS_IN_EDGE = 3;

const payerOf = (filing: number): Payer => Math.floor(filing / PERIODS);

/** Groups the delay costs into causes, costliest first. */
export function causesOf({ definitions }: Run, { charges, symptoms, periods }: FiledCharges): Cause[] {
  const ticksAt = (row: number): number => charges.sums[2 * row] + charges.sums[2 * row + 1];
  const partOf = (filing: number): Part => partOfPeriod(filing % PERIODS);
  const nameOf = (callPath: number, filing: number, part: Part): string => `${callPath} ${payerOf(filing)} ${part}`;
  const totals = new Map<string, number>();
  const byFiling = new Map<number, number>();
  for (let row = 0; row < charges.length; row++) {
    const filed = charges.first[row] * FILINGS + (charges.second[row] % FILINGS);
    byFiling.set(filed, (byFiling.get(filed) ?? 0) + ticksAt(row));
  }
  for (const [filed, ticks] of byFiling) {
    const name = nameOf(Math.floor(filed / FILINGS), filed % FILINGS, partOf(filed % FILINGS));
    totals.set(name, (totals.get(name) ?? 0) + ticks);
  }

  const steps = periods.lengths.reduce((sum, length) => sum + length, 0);
  const causes = new Map<string, Cause>();
  const causeOf = new Map<number, Cause>();
  for (const [filed, ticks] of byFiling) {
    const [callPath, filing] = [Math.floor(filed / FILINGS), filed % FILINGS];
    const isEdge = ticks <= ((totals.get(nameOf(callPath, filing, "steady")) ?? 0) / steps) * STEPS_IN_EDGE;
    const part = isEdge ? "steady" : partOf(filing);
    const name = nameOf(callPath, filing, part);
    const cause = causes.get(name) ?? {
      callPath,
      part,
      payer: payerOf(filing),
      ticks: 0,
      byRank: new Map(),
      byPeriod: new Float64Array(PERIODS),
      symptoms: new Map(),
    };
    causes.set(name, cause);
    causeOf.set(filed, cause);
    cause.ticks += ticks;
    cause.byPeriod[filing % PERIODS] += ticks;
  }
  for (let row = 0; row < charges.length; row++) {
    const { byRank } = causeOf.get(charges.first[row] * FILINGS + (charges.second[row] % FILINGS)) as Cause;
    const { rank } = definitions.locations[Math.floor(charges.second[row] / FILINGS)];
    byRank.set(rank, (byRank.get(rank) ?? 0) + ticksAt(row));
  }
  for (let row = 0; row < symptoms.length; row++) {
    const [ticks, worstTicks, worst] = symptoms.sums.subarray(3 * row, 3 * row + 3);
    const place = symptoms.second[row];
    const known = (causeOf.get(symptoms.first[row]) as Cause).symptoms;
    const symptom = known.get(place) ?? {
      callPath: Math.floor(place / PATTERNS.length),
      pattern: place % PATTERNS.length,
      ticks: 0,
      worstTicks: -1,
      worst,
    };
    known.set(
      place,
      Object.assign(
        symptom,
        { ticks: symptom.ticks + ticks },
        worstTicks > symptom.worstTicks && { worstTicks, worst },
      ),
    );
  }
  return [...causes.values()].filter(({ payer }) => payer !== Payer.Bystanders).sort((a, b) => b.ticks - a.ticks);
}
