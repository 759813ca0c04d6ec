import { CallKind, callKindOf, type Finding } from "@rankscope/core";
import type { Cause } from "../causes/causes.js";
import { Payer } from "../causes/delay.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import { barrierFindings, pollingFindings, tinyMessageFindings } from "./calls.js";
import { chainFinding, explains } from "./chains.js";
import { couplingFindings } from "./coupling.js";
import { delayFinding } from "./delays.js";
import { findSlowNodes, slowNodeFinding, ticksOn } from "./nodes.js";
import { sharedCoreFindings } from "./pinning.js";
import { joinScattered } from "./stacks.js";

/** Smaller causes can be part of a finding, but are never worth a look by themselves. */
const MAX_CAUSES = 200;

/** Each cause gives one finding: the more specific explanations come first, and take their causes off the list. */
export function findingsOf(diagnosis: Diagnosis): Finding[] {
  const { run } = diagnosis;
  const findings = [
    ...couplingFindings(diagnosis),
    ...barrierFindings(diagnosis),
    ...pollingFindings(diagnosis),
    ...sharedCoreFindings(run),
  ];
  let causes = diagnosis.causes.filter(({ payer }) => payer !== Payer.OtherGroup).slice(0, MAX_CAUSES);
  const explain = (
    isExplained: (cause: Cause) => boolean,
    findingFor: (ticks: number) => Finding | undefined,
  ): void => {
    const explained = causes.filter(isExplained);
    const finding = findingFor(explained.reduce((sum, { ticks }) => sum + ticks, 0));
    if (!finding) return;
    findings.push(finding);
    causes = causes.filter((cause) => !explained.includes(cause));
  };
  const kindOf = ({ callPath }: Cause): number => {
    const region = run.definitions.regions[run.callTree.region[callPath]];
    return region ? callKindOf(region) : CallKind.None;
  };

  const slow = findSlowNodes(diagnosis);
  if (slow.length > 0) {
    explain(
      (cause) => slow.reduce((sum, node) => sum + ticksOn(node, cause), 0) > cause.ticks / 2,
      (ticks) => slowNodeFinding(diagnosis, slow, ticks),
    );
  }
  for (const chain of diagnosis.chains) {
    explain(
      (cause) => explains(diagnosis, chain, cause),
      (ticks) => chainFinding(diagnosis, chain, ticks),
    );
  }
  for (const { caller, ...finding } of tinyMessageFindings(diagnosis)) {
    explain(
      (cause) => kindOf(cause) !== CallKind.None && run.callTree.parent[cause.callPath] === caller,
      () => finding,
    );
  }
  // Time in a test is waiting for somebody else, so it is no cause.
  return [
    ...findings,
    ...joinScattered(run, causes).flatMap((cause) =>
      kindOf(cause) === CallKind.Test ? [] : (delayFinding(diagnosis, cause) ?? []),
    ),
  ];
}
