import type { Run } from "@rankscope/core";
import { remedyGain } from "@rankscope/ideal/internal";
import type { Suspect } from "@rankscope/imbalance/internal";

/** A replay takes about a tenth as long as the whole diagnosis. Later findings are too small to come first. */
const MAX_REPLAYS = 6;
/** A remedy that gains less than this share of the time at stake does not remove the cause. */
const MIN_YIELD = 0.1;

/** Replays the remedies, and drops the suspects whose remedy gains nothing. Their time is left for the account to explain. */
export async function withGains(run: Run, suspects: readonly Suspect[], ranks: number): Promise<Suspect[]> {
  const ordered = suspects.toSorted(
    ({ finding: a }, { finding: b }) =>
      Number(a.part !== undefined) - Number(b.part !== undefined) || (b.seconds ?? 0) - (a.seconds ?? 0),
  );
  const kept: Suspect[] = [];
  let replays = 0;
  for (const suspect of ordered) {
    const { finding, maxGainSeconds = Number.POSITIVE_INFINITY, hiddenSeconds = 0 } = suspect;
    // With --production-steps a finding has no part, but its causes still do.
    const part = suspect.causes[0]?.part ?? "steady";
    const least = (MIN_YIELD * (finding.seconds ?? 0)) / ranks;
    const gain = finding.remedy && replays++ < MAX_REPLAYS ? await remedyGain(run, finding.remedy, part) : null;
    if (gain === null) kept.push(suspect);
    else if (gain + hiddenSeconds > least)
      kept.push({ ...suspect, finding: { ...finding, gainSeconds: Math.min(gain + hiddenSeconds, maxGainSeconds) } });
    else {
      const wider = replays++ < MAX_REPLAYS ? suspect.wider?.() : undefined;
      const gainSeconds = (wider && (await remedyGain(run, wider.remedy, part))) ?? 0;
      if (!wider || gainSeconds <= least) continue;
      const advice = `${finding.advice} ${wider.advice}`;
      kept.push({ ...suspect, finding: { ...finding, remedy: wider.remedy, advice, gainSeconds } });
    }
  }
  return kept;
}
