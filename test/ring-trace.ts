import { runFromPrograms } from "@rankscope/core/testing";
import { nodeHost } from "@rankscope/engine/node";
import { formatsPlugin } from "@rankscope/formats";

/** Few events, but files enough for a second thread. An Allreduce of this many ranks takes long to simulate. */
export const WIDE = { ranks: 3200, steps: 4, delayedRank: 5, closing: { collective: "Bcast", root: 5 } };

/** Writes an OTF2 trace of a ring exchange in which one rank computes half as long again. */
export function writeRingTrace(folder, { ranks, steps, delayedRank, closing = { collective: "Allreduce" } }) {
  const programs = Array.from({ length: ranks }, (_, rank) =>
    Array.from({ length: steps }, (_, step) => [
      // Ranks start in different regions, so that shards number their call paths differently.
      { compute: step % 100 === 0 ? `only${rank % 37}` : "solve", seconds: rank === delayedRank ? 0.003 : 0.002 },
      { call: "Sendrecv", to: (rank + 1) % ranks, from: (rank + ranks - 1) % ranks },
      closing,
    ]).flat(),
  );
  return runFromPrograms(programs, { host: nodeHost(), plugins: [formatsPlugin], latency: 1e-5 }).export(
    "otf2",
    folder,
  );
}
