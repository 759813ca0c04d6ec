import { COMMUNICATION, PATTERNS, type PatternName, type Run } from "@rankscope/core";
import { IS_MESSAGE } from "../patterns.js";
import { WAITING } from "./keys.js";

/** The functions in which each classic pattern can occur. */
const FUNCTIONS: Partial<Record<PatternName, RegExp>> = {
  "late-sender": /^p?mpi_(m?recv|sendrecv|wait)/i,
  "late-receiver": /^p?mpi_(s?send(?!recv)|wait)/i,
  "wait-at-barrier": /^p?mpi_barrier/i,
  "wait-at-nxn": /^p?mpi_(allreduce|allgather|alltoall(?![vw])|reduce_scatter)/i,
  "late-broadcast": /^p?mpi_(bcast|scatter)/i,
  "early-reduce": /^p?mpi_(reduce(?!_scatter)|gather)/i,
  "early-scan": /^p?mpi_(ex)?scan/i,
};

/** By pattern: whether it may have occurred unseen, so that finding none of it does not mean that there was none. */
export async function mayBeUnseen(run: Run): Promise<boolean[]> {
  const [{ unmatched, sends }, { blindTicks }] = await Promise.all([run.get(COMMUNICATION), run.get(WAITING)]);
  const { callTree, definitions } = run;
  const unrecorded = new Set<string>();
  for (const [node, ticks] of blindTicks.entries()) {
    if (ticks > 0 && definitions.ranks > 1) unrecorded.add(definitions.regions[callTree.region[node]].name);
  }
  // Calls with MPI_PROC_NULL or a null request have no message either, so there it takes more than one such call.
  const lacksMessages = sends.length === 0 || run.warnings.some(({ code }) => code === "unrecorded-messages");
  return PATTERNS.map((name, pattern) => {
    const isUnrecorded = [...unrecorded].some((region) => FUNCTIONS[name]?.test(region));
    return IS_MESSAGE[pattern]
      ? unmatched.sends + unmatched.receives > 0 || (isUnrecorded && lacksMessages)
      : unmatched.collectives > 0 || isUnrecorded;
  });
}
