import type { Finding } from "@rankscope/core";

const isFromCounters = ({ id }: Finding): boolean => id.startsWith("imbalance-of-");

function isSameImbalance(traced: Finding, counted: Finding): boolean {
  return (
    traced.id === "load-imbalance" &&
    traced.callPath?.at(-1) === counted.callPath?.at(-1) &&
    (counted.ranks ?? []).some((rank) => traced.ranks?.includes(rank))
  );
}

/** One cause gives one finding: what the counters say about an imbalance becomes evidence for the waiting behind it. */
export function mergeFindings(findings: readonly Finding[]): Finding[] {
  const counted = findings.filter(isFromCounters);
  return findings.flatMap((finding) => {
    if (isFromCounters(finding)) return findings.some((other) => isSameImbalance(other, finding)) ? [] : finding;
    const twin = counted.find((other) => isSameImbalance(finding, other));
    if (!twin) return finding;
    const advice = twin.id === "imbalance-of-speed" ? twin.advice : finding.advice;
    return { ...finding, advice, evidence: [...(finding.evidence ?? []), twin.title, ...(twin.evidence ?? [])] };
  });
}
