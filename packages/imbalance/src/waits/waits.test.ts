import { EventKind, rowsOf } from "@rankscope/core";
import { runFromDiagram, TraceBuilder } from "@rankscope/core/testing";
import { describe, expect, test } from "vitest";
import { imbalancePlugin, waits } from "../index.js";

/** Each wait as "pattern rank seconds". One column of a diagram is a second. */
async function waitsIn(diagram, selection = {}) {
  const run = runFromDiagram(diagram, { plugins: [imbalancePlugin], communicators: [[0, 1]] });
  const rows = rowsOf(await run.narrow(selection).analyze(waits), "ranks").filter(({ seconds }) => seconds > 0);
  return rows.map(({ pattern, rank, seconds }) => `${pattern} ${rank} ${seconds}`).sort();
}

describe("messages", () => {
  test("a receive waits only until its send starts", async () => {
    const found = await waitsIn(`
      rank 0  ......SS..SS....  to 1, to 1
      rank 1  ..RRRRRRR....RR.  from 0, from 0`);
    expect(found).toEqual(["late-sender 1 4"]);
  });

  test("a send waits for its receive only if it is still blocked when that is posted", async () => {
    const found = await waitsIn(`
      rank 0  .YYYYYY.SS......  to 1, to 1
      rank 1  ....RRR......RR.  from 0, from 0`);
    expect(found).toEqual(["late-receiver 0 3"]);
  });

  test("messages with different tags may overtake each other", async () => {
    const found = await waitsIn(`
      rank 0  .S.....S....  to 1 tag 1, to 1 tag 2
      rank 1  ..RRRRRRR.R.  from 0 tag 2, from 0 tag 1`);
    expect(found).toEqual(["late-sender 1 5"]);
  });

  test("a Waitall is charged its longest wait, not their sum", async () => {
    const found = await waitsIn(`
      rank 0  J.J.WWWWWWW  from 1, from 2
      rank 1  ......S....  to 0
      rank 2  .........S.  to 0`);
    expect(found).toEqual(["late-sender 0 5"]);
  });

  test("a Waitall that has its message may still wait for a receiver", async () => {
    const found = await waitsIn(`
      rank 0  JI.WWWWWWWW  from 1, to 2
      rank 1  .....S.....  to 0
      rank 2  .........RR  from 0`);
    expect(found).toEqual(["late-receiver-waitall 0 4", "late-sender 0 2"]);
  });

  test("a probe waits for the send of the receive after it", async () => {
    const found = await waitsIn(`
      rank 0  .......S...  to 1
      rank 1  .PPPPPPP.R.  from 0`);
    expect(found).toEqual(["late-sender-probe 1 6"]);
  });

  test("the two halves of a Sendrecv never count one second twice", async () => {
    const found = await waitsIn(`
      rank 0  .XXXXXXXX.  to 1 from 2
      rank 1  .......RR.  from 0
      rank 2  ...S......  to 0`);
    expect(found).toEqual(["late-receiver-sendrecv 0 4", "late-sender 0 2"]);
  });
});

describe("collectives", () => {
  const arrivals = (letter, note = "") =>
    [1, 5, 3].map((at, rank) => `rank ${rank}  ${".".repeat(at)}${letter.repeat(8 - at)}  ${note}`).join("\n");

  test.each([
    ["C", "root 0", ["late-member 0 6"]],
    ["D", "root 2", ["early-reduce 2 4", "late-member 0 6"]],
    ["N", "", ["early-scan 2 4", "late-member 0 6"]],
  ])("a rank that %s %s holds until a member that it does not need comes has %j", async (letter, note, expected) => {
    const third = letter === "C" ? "...C....." : `...${letter.repeat(5)}.`;
    const found = await waitsIn(`
      rank 0  .${letter.repeat(7)}.  ${note}
      rank 1  .......${letter}.  ${note}
      rank 2  ${third}  ${note}`);
    expect(found).toEqual(expected);
  });

  test.each([
    ["B", "", ["wait-at-barrier 0 4", "wait-at-barrier 2 2"]],
    ["A", "", ["wait-at-nxn 0 4", "wait-at-nxn 2 2"]],
    ["C", "root 2", ["late-broadcast 0 2"]],
    ["D", "root 2", ["early-reduce 2 2", "late-member 0 4"]],
    ["N", "", ["early-scan 2 2", "late-member 0 4"]],
  ])("with arrivals at 1, 5 and 3 s, %s %s has %j", async (letter, note, expected) => {
    expect(await waitsIn(arrivals(letter, note))).toEqual(expected);
  });

  test("a rank outside the communicator is waited for by nobody", async () => {
    const found = await waitsIn(`
      rank 0  ....CC....  root 0 comm 1
      rank 1  .CCCCC....  root 0 comm 1
      rank 2  ..........`);
    expect(found).toEqual(["late-broadcast 1 3"]);
  });
});

describe("narrowing", () => {
  const diagram = `
    rank 0  ......S.RRRRR  to 1, from 1
    rank 1  ..RRRRR....S.  from 0, to 0`;

  test("a window clips the waits at its edges", async () => {
    expect(await waitsIn(diagram, { from: 5, to: 10 })).toEqual(["late-sender 0 2", "late-sender 1 1"]);
  });

  test("a selected rank still waits for one that is not", async () => {
    expect(await waitsIn(diagram, { ranks: [1] })).toEqual(["late-sender 1 4"]);
  });

  test.each([
    [{ ranks: [2] }, /no rank 2.*0 to 1/],
    [{ from: 20 }, /past the end/],
    [{ from: 4, to: 3 }, /later than "from"/],
    [{ within: "mian" }, /no region "mian".*main/],
    [{ steps: [0, 3] }, /counted from 1/],
  ])("%j is refused", async (selection, message) => {
    await expect(waitsIn(diagram, selection)).rejects.toThrow(message);
  });
});

describe("one-sided calls", () => {
  /** Each rank's calls are `[name, start, end]`. Those that put do so to the other rank. */
  async function patternsOf(...ranks) {
    const trace = new TraceBuilder(2, { plugins: [imbalancePlugin] });
    for (const [rank, calls] of ranks.entries()) {
      for (const [name, start, end] of calls) {
        trace.enter(rank, start, `MPI_${name}`);
        if (name === "Put") trace.add(rank, EventKind.RmaTransfer, start, 0, 1 - rank, 0, 32);
        trace.leave(rank, end, `MPI_${name}`);
      }
    }
    const rows = rowsOf(await trace.finish().analyze(waits), "ranks");
    return rows.map(({ pattern, rank, seconds }) => `${pattern} ${rank} ${seconds}`).sort();
  }

  test("an origin waits for the post, and then the target for the completion", async () => {
    const origin = [
      ["Win_start", 0, 4],
      ["Put", 4, 4],
      ["Win_complete", 9, 10],
    ];
    const target = [
      ["Win_post", 3, 4],
      ["Win_wait", 4, 10],
    ];
    expect(await patternsOf(origin, target)).toEqual(["wait-at-epoch 0 3", "wait-at-epoch 1 5"]);
  });

  test.each([
    ["waits for a target that comes back to MPI just before it ends", [9, 10], ["late-target 0 8"]],
    ["does not if it goes on long after that", [5, 10], []],
    ["does not if the target was in MPI already", [0, 10], []],
  ])("a flush %s", async (_, inMpi, expected) => {
    const origin = [
      ["Put", 0, 0],
      ["Win_flush", 1, 10],
    ];
    expect(await patternsOf(origin, [["Win_sync", ...inMpi]])).toEqual(expected);
  });
});
