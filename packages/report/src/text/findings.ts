import { type Finding, formatSeconds, plural, type Result } from "@rankscope/core";
import { NOTHING_SIGNIFICANT, type RowOptions } from "./cells.js";

const DEFAULT_TOP_FINDINGS = 3;

/** A finding's advice, and what a replay of it gained unless its headline says so. */
export function adviceOf({ advice, gainSeconds, headline }: Finding): string {
  if (gainSeconds === undefined || headline) return advice;
  if (gainSeconds <= 0) return `${advice} In a replay, that alone does not shorten the run.`;
  return `${advice} In a replay, that shortens the run by ${formatSeconds(gainSeconds)}.`;
}

/** The findings that people see, and a line for those left out or for there being none. */
export function shownFindings(
  { findings, warnings }: Result,
  { top }: RowOptions,
): { shown: Finding[]; note?: string } {
  if (!findings) return { shown: [] };
  const shown = findings.slice(0, top ?? DEFAULT_TOP_FINDINGS);
  if (shown.length < findings.length) {
    return { shown, note: `${plural(findings.length - shown.length, "smaller finding")}; --top N shows more.` };
  }
  if (shown.length > 0) return { shown };
  const isBlind = warnings.some(({ blind }) => blind);
  return {
    shown,
    note: isBlind ? "No finding, but part of the run could not be analysed: see the warnings." : NOTHING_SIGNIFICANT,
  };
}
