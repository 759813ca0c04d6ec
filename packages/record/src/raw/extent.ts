import { formatRanks, formatSeconds, type Warning } from "@rankscope/core";
import { isFinalized, ranksWhere } from "./describe.js";
import type { RankFiles, Recording } from "./ranks.js";

/** The run's time is `offset + rate * t` at a rank's own time t. */
export interface Clock {
  readonly offset: number;
  readonly rate: number;
}

export const runTime = ({ offset, rate }: Clock, time: number): number => Math.round(offset + rate * time);

/** Draws a line through the offsets measured in MPI_Init and MPI_Finalize. The first process starts at 0. */
export function alignClocks(ranks: readonly RankFiles[]): Clock[] {
  const dates = ranks.map(({ definitions }) => definitions.number("date"));
  const firstDate = dates.find((date) => date !== undefined) ?? 0;
  const clocks = ranks.map(({ definitions }, rank) => {
    const measured = definitions.numbers("clock").filter((line) => line.length === 2 && line.every(Number.isFinite));
    // Ranks measure nothing unless all of them record. The time of day is the next best.
    if (measured.length === 0) return { offset: (dates[rank] ?? firstDate) - firstDate, rate: 1 };
    const [[start, first], [end, last] = [start, first]] = measured;
    const drift = end > start ? (last - first) / (end - start) : 0;
    return { offset: first - drift * start, rate: 1 + drift };
  });
  const earliest = clocks.reduce((least, clock) => Math.min(least, clock.offset), 0);
  return clocks.map(({ offset, rate }) => ({ offset: offset - earliest, rate }));
}

/** The part of the run that every rank traced. Beyond it, a rank would seem to wait for nobody. */
export interface Extent {
  /** Infinite for a trace that reaches the end of the run. */
  readonly end: number;
  /** The job ended there, and not just its trace. */
  readonly isKilled: boolean;
  readonly warnings: Warning[];
}

export function findExtent(recording: Recording, clocks: readonly Clock[]): Extent {
  const { ranks } = recording;
  let [start, end, cause] = [0, Number.POSITIVE_INFINITY, ""];
  for (const [rank, files] of ranks.entries()) {
    const { status } = files;
    const endAt = (time: number | undefined, reason: string): void => {
      if (time !== undefined && runTime(clocks[rank], time) < end) [end, cause] = [runTime(clocks[rank], time), reason];
    };
    endAt(status.number("until"), `--${status.text("until")?.split(" ")[1]}`);
    if (status.text("failure")) endAt(status.number("saved"), "failure");
    else if (!isFinalized(files)) endAt(status.number("saved"), "killed");
    if (status.number("from")) start = Math.max(start, runTime(clocks[rank], status.number("from") ?? 0));
  }

  const warnings: Warning[] = [];
  const totals = "The totals of the whole run are in the recording's raw/totals.json.";
  const bounds = [
    start > 0 ? `starts ${formatSeconds(start / 1e9)} into the run (--start-after)` : "",
    cause.startsWith("--") ? `ends ${formatSeconds(end / 1e9)} into the run (${cause})` : "",
  ].filter(Boolean);
  if (bounds.length > 0) {
    const message = `The trace ${bounds.join(" and ")}, and all figures cover that part only. ${totals}`;
    warnings.push({ code: "recording-bounded", message });
  }
  const failed = ranksWhere(recording, ({ status }) => status.text("failure"));
  if (failed.length > 0) {
    const message =
      `The recorder could not go on writing on ${formatRanks(failed)} (${ranks[failed[0]].status.text("failure")}), ` +
      `so all figures cover only the first ${formatSeconds(end / 1e9)} of the run. ${totals}`;
    warnings.push({ code: "recording-write-failed", message, repair: true });
  }
  return { end, isKilled: cause === "killed", warnings };
}
