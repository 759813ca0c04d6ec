import type { Finding, Run } from "@rankscope/core";
import { remedyGain } from "@rankscope/ideal/internal";

/** Each remedy costs a replay, so only the first findings get one. */
const REPLAYED_FINDINGS = 3;

export async function rankByGain(run: Run, findings: readonly Finding[]): Promise<Finding[]> {
  const ranked = findings.toSorted(
    (a, b) => Number(a.part !== undefined) - Number(b.part !== undefined) || (b.seconds ?? 0) - (a.seconds ?? 0),
  );
  for (const [index, finding] of ranked.slice(0, REPLAYED_FINDINGS).entries()) {
    if (!finding.remedy || finding.gainSeconds !== undefined || !run.trace) continue;
    const gainSeconds = await remedyGain(run, finding.remedy, finding.part ?? "steady");
    if (gainSeconds !== null) ranked[index] = { ...finding, gainSeconds };
  }
  return ranked;
}
