import { nodeHost } from "@rankscope/core/node";
import { runFromPrograms } from "@rankscope/core/testing";
import { formatsPlugin } from "@rankscope/formats";

/** Writes an OTF2 trace of a ring exchange in which one rank computes half as long again. */
export function writeRingTrace(folder, { ranks, steps, delayedRank }) {
  const programs = Array.from({ length: ranks }, (_, rank) =>
    Array.from({ length: steps }, (_, step) => [
      // Each rank has a region of its own, so that shards number their call paths differently.
      { compute: step % 100 === 0 ? `only${rank}` : "solve", seconds: rank === delayedRank ? 0.003 : 0.002 },
      { call: "Sendrecv", to: (rank + 1) % ranks, from: (rank + ranks - 1) % ranks },
      { collective: "Allreduce" },
    ]).flat(),
  );
  return runFromPrograms(programs, { host: nodeHost(), plugins: [formatsPlugin], latency: 1e-5 }).export(
    "otf2",
    folder,
  );
}
