import type { PatternName } from "@rankscope/core";
import { patternFlags } from "@rankscope/engine";

export { IS_MESSAGE, Pattern } from "@rankscope/engine";

/** The patterns that Scalasca defines come first. */
export const CLASSIC_PATTERNS = 7;

export const IS_THREAD = patternFlags(["wait-at-omp-barrier", "idle-threads"]);

/** Completes "… is spent waiting". */
export const WAITING_FOR: Readonly<Record<PatternName, string>> = {
  "late-sender": "for messages that are not yet sent",
  "late-receiver": "for receives that are not yet posted",
  "wait-at-barrier": "for the last rank",
  "wait-at-nxn": "for the last rank",
  "late-broadcast": "for the root",
  "early-reduce": "for the last sender",
  "early-scan": "for lower ranks",
  "late-sender-probe": "for messages that are not yet sent",
  "late-receiver-sendrecv": "for receives that are not yet posted",
  "late-receiver-waitall": "for receives that are not yet posted",
  "late-member": "for late members of the collective",
  "wait-in-poll": "for the partners of its messages",
  "late-target": "for targets that are outside MPI",
  "wait-at-epoch": "for partners to open or close a window's epoch",
  "wait-at-alltoallv": "for the last rank",
  "wait-at-nonblocking-collective": "for the last rank to start the collective",
  "wait-at-communicator-creation": "for the last rank",
  "wait-at-file-collective": "for the last rank",
  "wait-at-fence": "for the last rank",
  "wait-at-lock": "for another rank's lock",
  "wait-at-finalize": "for the last rank",
  "wait-at-omp-barrier": "for the last thread",
  "idle-threads": "for the next parallel region",
  "wait-at-device-collective": "for the last rank's device",
};
