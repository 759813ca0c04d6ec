import type { PatternName } from "@rankscope/core";
import { IS_MESSAGE, patternFlags } from "@rankscope/engine";
import { Trait } from "./pattern-traits.js";

export { IS_MESSAGE, Pattern } from "@rankscope/engine";

/** The patterns that Scalasca defines come first. */
export const CLASSIC_PATTERNS = 7;

export const IS_THREAD = patternFlags(["wait-at-omp-barrier", "idle-threads"]);

const IS_FURTHER = patternFlags([
  "late-sender-probe",
  "late-receiver-sendrecv",
  "wait-at-nonblocking-collective",
  "late-member",
  "late-target",
]);
const IS_COLLECTIVE = patternFlags([
  "wait-at-barrier",
  "wait-at-nxn",
  "late-broadcast",
  "early-reduce",
  "early-scan",
  "wait-at-alltoallv",
  "wait-at-communicator-creation",
  "wait-at-file-collective",
  "wait-at-fence",
]);
/** These synchronise nobody, or all members of their collective anyway. */
const LEAVES_NO_MARK = patternFlags([
  "wait-at-barrier",
  "wait-at-nxn",
  "early-scan",
  "wait-at-omp-barrier",
  "idle-threads",
  "wait-at-device-collective",
]);
const IS_ON_DEVICE = patternFlags(["wait-at-device-collective"]);

/** By pattern: its flags of `Trait`. */
export const TRAITS = IS_MESSAGE.map(
  (isMessage, pattern) =>
    isMessage * Trait.Message +
    IS_THREAD[pattern] * Trait.Thread +
    (1 - LEAVES_NO_MARK[pattern]) * Trait.Pairs +
    IS_FURTHER[pattern] * Trait.Further +
    IS_COLLECTIVE[pattern] * Trait.Collective +
    IS_ON_DEVICE[pattern] * Trait.OnDevice,
);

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
