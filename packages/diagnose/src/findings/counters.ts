import type { Finding } from "@rankscope/core";

/** The findings of other analyses that say that some ranks take longer in a region. */
const IMBALANCES = ["load-imbalance", "likely-imbalance"];

const REASONS = new Map([
  ["imbalance-of-instructions", "These ranks execute more instructions there."],
  ["imbalance-of-speed", "These ranks mostly lose the time by executing instructions more slowly."],
  ["imbalance-of-both", "These ranks execute more instructions there, and more slowly."],
]);

function isAbout(reason: Finding, { id, callPath, remedy, ranks = [] }: Finding): boolean {
  const functions = [callPath?.at(-1), ...((remedy?.kind === "balance" && remedy.functions) || [])];
  if (!IMBALANCES.includes(id) || !functions.includes(reason.callPath?.at(-1))) return false;
  const slow = new Set(reason.ranks);
  return ranks.some((rank) => slow.has(rank));
}

function explained(finding: Finding, { id, advice, evidence = [] }: Finding): Finding {
  return {
    ...finding,
    evidence: [...(finding.evidence ?? []), [REASONS.get(id), ...evidence].join(" ")],
    advice: id === "imbalance-of-instructions" ? finding.advice : advice,
  };
}

/** One cause gives one finding, so what counters tell of an imbalance joins the finding that already names it. */
export function explainImbalances(findings: readonly Finding[]): Finding[] {
  const reasons = findings.filter(({ id }) => REASONS.has(id));
  return findings.flatMap((finding) => {
    if (reasons.includes(finding)) return findings.some((other) => isAbout(finding, other)) ? [] : finding;
    const reason = reasons.find((known) => isAbout(known, finding));
    return reason ? explained(finding, reason) : finding;
  });
}
