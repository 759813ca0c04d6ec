import type { Step } from "./program.js";
import type { CollectiveName } from "./trace-builder.js";

/** Numbers from 0 up to 1, the same for the same seed. */
export function seededRandom(seed: number): () => number {
  let state = Math.imul(seed + 1, 0x9e3779b1) || 1;
  return () => {
    state ^= state << 13;
    state ^= state >>> 17;
    state ^= state << 5;
    return (state >>> 0) / 2 ** 32;
  };
}

const COLLECTIVES: readonly CollectiveName[] = ["Barrier", "Allreduce", "Bcast", "Reduce", "Alltoall", "Scan"];

/** Random programs for `runFromPrograms`. All ranks take their operations in one global order, so none deadlocks. */
export function randomPrograms(seed: number): Step[][] {
  const random = seededRandom(seed);
  const below = (limit: number): number => Math.floor(random() * limit);
  const ranks = 2 + below(5);
  const programs: Step[][] = Array.from({ length: ranks }, () => []);
  for (let round = 5 + below(30); round > 0; round--) {
    for (const steps of programs) {
      if (random() < 0.6) steps.push({ compute: `work${below(3)}`, seconds: (1 + below(1000)) / 1000 });
    }
    const from = below(ranks);
    const to = (from + 1 + below(ranks - 1)) % ranks;
    const message = { tag: below(2), bytes: 8 << below(15) };
    const choice = random();
    if (choice < 0.2) {
      const collective = COLLECTIVES[below(COLLECTIVES.length)];
      for (const steps of programs) steps.push({ collective, root: from, bytes: message.bytes });
    } else if (choice < 0.35) {
      for (const [rank, steps] of programs.entries()) {
        steps.push({ call: "Sendrecv", to: (rank + 1) % ranks, from: (rank + ranks - 1) % ranks, ...message });
      }
    } else if (choice < 0.45) programs[from].push({ call: "Waitall" });
    else {
      programs[from].push({ call: (["Send", "Ssend", "Isend"] as const)[below(3)], to, ...message });
      programs[to].push({ call: random() < 0.5 ? "Recv" : "Irecv", from, ...message });
    }
  }
  for (const steps of programs) steps.push({ call: "Waitall" });
  return programs;
}
