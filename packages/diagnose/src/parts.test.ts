import { runFromPrograms } from "@rankscope/core/testing";
import { describe, expect, test } from "vitest";
import { summary } from "./index.js";

const RANKS = 8;
const times = (count, steps) => Array(count).fill(steps).flat();
const work = (seconds, compute = "solve") => ({ compute, seconds });
const allreduce = { collective: "Allreduce" };
const partner = (rank) => rank ^ 1;

// On a network that takes 10 ms, each of these loses seconds.
const LOSSES = {
  polling: () => times(300, [work(0.01, "MPI_Test")]),
  "needless-barrier": () => times(300, [{ collective: "Barrier" }, allreduce]),
  "tiny-messages": (rank) => times(300, [{ call: "Sendrecv", to: partner(rank), from: partner(rank) }]),
  serialization: (rank) =>
    times(30, [
      ...(rank > 0 ? [{ call: "Sendrecv", to: rank - 1, from: rank - 1, bytes: 4096 }] : []),
      ...(rank < RANKS - 1 ? [{ call: "Sendrecv", to: rank + 1, from: rank + 1, bytes: 4096 }] : []),
      allreduce,
    ]),
  "pipeline-fill": (rank) => [
    ...(rank > 0 ? [{ call: "Recv", from: rank - 1 }] : []),
    work(0.5, "read_block"),
    ...(rank < RANKS - 1 ? [{ call: "Send", to: rank + 1 }] : []),
  ],
};

describe.each(["start-up", "shutdown"])("a loss in the %s of a run with healthy steps", (part) => {
  test.each(Object.entries(LOSSES))("is not put down to the steps: %s", async (id, loss) => {
    const programs = Array.from({ length: RANKS }, (_, rank) => {
      const once = { region: "once", steps: [...loss(rank), { collective: "Alltoall" }] };
      const steps = times(20, [{ region: "step", steps: [work(1), allreduce] }]);
      return part === "start-up" ? [once, ...steps] : [...steps, once];
    });
    const { findings } = await runFromPrograms(programs, { latency: 0.01 }).analyze(summary);
    expect(findings).toContainEqual(expect.objectContaining({ id, part }));
    expect(findings.filter((finding) => finding.part !== part)).toEqual([]);
  });
});
