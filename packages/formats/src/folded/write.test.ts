import { readBytes } from "@rankscope/core";
import { runFromDiagram } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { formatsPlugin } from "../plugin.js";

async function folded(selection = {}) {
  const diagram = `
    rank 0  fff.SS  to 1
    rank 1  f.RRRR  from 0
  `;
  const run = runFromDiagram(diagram, { plugins: [formatsPlugin], regions: { f: "odd;name\n" } });
  await run.narrow(selection).export("folded", "out");
  return new TextDecoder().decode(await readBytes(run.host.files, "out"));
}

test("each call path has its exclusive microseconds over all ranks", async () => {
  expect(await folded()).toBe("main 2000000\nmain;odd,name  4000000\nmain;MPI_Send 2000000\nmain;MPI_Recv 4000000\n");
});

test("narrowing applies", async () => {
  expect(await folded({ ranks: [1], from: 3 })).toBe("main;MPI_Recv 3000000\n");
});
