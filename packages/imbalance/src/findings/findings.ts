import { CallKind, PATTERNS } from "@rankscope/core";
import type { Cause } from "../causes/causes.js";
import { Payer } from "../causes/delay.js";
import type { Diagnosis } from "../causes/diagnosis.js";
import { barrierSuspects, pollingSuspects } from "./calls.js";
import { chainSuspect } from "./chains.js";
import { byFunction, byLateRanks, type Cluster, clustersBy } from "./clusters.js";
import { couplingSuspects } from "./coupling.js";
import { delaySuspect } from "./delays.js";
import { masterSuspect } from "./master.js";
import { tinyMessageSuspects, unevenTrafficSuspect } from "./messages.js";
import { slowNodeSuspect } from "./nodes.js";
import type { Suspect } from "./stake.js";
import { symptomOf } from "./symptom.js";
import { contentionSuspect, isInRuntime } from "./threads.js";

/**
 * Each cause gives one finding: the more specific explanations come first, and take their causes off the list. Causes
 * are grouped before any threshold applies, so one that is spread thin is still found.
 */
export function suspectsOf(diagnosis: Diagnosis): Suspect[] {
  const {
    callTree,
    definitions: { regions },
  } = diagnosis.run;
  const suspects = [...barrierSuspects(diagnosis), ...pollingSuspects(diagnosis)];
  let open: readonly Cause[] = diagnosis.causes;
  const take = (found: readonly (Suspect | undefined)[]): void => {
    const some = found.filter((suspect) => suspect !== undefined);
    const explained = new Set(some.flatMap(({ causes }) => causes));
    suspects.push(...some);
    open = open.filter((cause) => !explained.has(cause));
  };
  const delays = (clusters: readonly Cluster[]): (Suspect | undefined)[] =>
    clusters.map((cluster) => delaySuspect(diagnosis, cluster));
  const isWork = ({ callPath }: Cause): boolean =>
    diagnosis.kinds[callPath] === CallKind.None &&
    regions[callTree.region[callPath]]?.paradigm !== "measurement" &&
    !isInRuntime(diagnosis, callPath);
  const work = (payer: Payer): Cause[] => open.filter((cause) => cause.payer === payer && isWork(cause));

  take([masterSuspect(diagnosis)]);
  take(couplingSuspects(diagnosis, open));
  open = open.filter(({ payer }) => payer !== Payer.OtherGroup);
  take([slowNodeSuspect(diagnosis, open)]);
  for (const chain of diagnosis.chains) take([chainSuspect(diagnosis, chain, open)]);
  take(tinyMessageSuspects(diagnosis, open));

  take(delays(byLateRanks(diagnosis, byFunction(diagnosis, work(Payer.Ranks)))).filter((one) => !one?.isDiffuse));
  // What is left falls on no ranks in particular.
  const rest = byFunction(diagnosis, work(Payer.Ranks)).flatMap(({ members }) => members);
  take(delays(clustersBy(diagnosis, rest, () => "")));

  take([contentionSuspect(diagnosis, open)]);
  // All serial code keeps the threads idle alike, but each uneven loop has its own schedule.
  const ofThreads = byFunction(diagnosis, work(Payer.Threads));
  const isSerial = (cluster: Cluster): boolean =>
    PATTERNS[symptomOf(diagnosis, cluster)?.pattern ?? -1] === "idle-threads";
  take(delays(ofThreads.filter((cluster) => !isSerial(cluster))));
  take(
    delays(
      clustersBy(
        diagnosis,
        ofThreads.filter(isSerial).flatMap(({ members }) => members),
        () => "",
      ),
    ),
  );

  const inMpi = open.filter(
    (cause) => cause.payer === Payer.Ranks && diagnosis.kinds[cause.callPath] !== CallKind.None,
  );
  take(byLateRanks(diagnosis, byFunction(diagnosis, inMpi)).map((cluster) => unevenTrafficSuspect(diagnosis, cluster)));
  return suspects;
}
