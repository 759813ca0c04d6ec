import { readBytes, rowsOf } from "@rankscope/core";
import { Store } from "@rankscope/core/internal";
import { memoryHost, runFromDiagram, runFromPrograms } from "@rankscope/core/testing";
import { imbalancePlugin, waits } from "@rankscope/imbalance";
import { parquetReadObjects } from "hyparquet";
import { describe, expect, test } from "vitest";
import { metricsPlugin, profile } from "../index.js";
import { batchesOf, callPathTable, callTable, fromArquero, messageTable, op, toArquero, waitTable } from "./index.js";

const plugins = [metricsPlugin, imbalancePlugin];
const DIAGRAM = `
  time    0123456789012345
  rank 0  ffffffSS..BBBB.S  to 1 tag 7 bytes 100, to 1 bytes 3
  rank 1  ..RRRRRRR...BB..  from 0 tag 7 bytes 100
`;
const open = (options = {}) => runFromDiagram(DIAGRAM, { plugins, ...options });
const cells = (frame, ...columns) => frame.objects().map((row) => columns.map((column) => row[column]));

/** Each step has a message that rank 1 waits 2 s for, and an Allreduce. */
function stepping(steps, options = {}) {
  const loop = (...body) => Array(steps).fill({ region: "step", steps: [...body, { collective: "Allreduce" }] });
  return runFromPrograms(
    [loop({ compute: "work", seconds: 2 }, { call: "Send", to: 1 }), loop({ call: "Recv", from: 0 })],
    { plugins, ...options },
  );
}

describe("the tables", () => {
  test("have a row for each call", async () => {
    expect(cells(await callTable(open()), "rank", "region", "callPath", "startSeconds", "seconds")).toEqual([
      [0, "MPI_Send", "main > MPI_Send", 6, 2],
      [0, "MPI_Barrier", "main > MPI_Barrier", 10, 4],
      [0, "MPI_Send", "main > MPI_Send", 15, 1],
      [1, "MPI_Recv", "main > MPI_Recv", 2, 7],
      [1, "MPI_Barrier", "main > MPI_Barrier", 12, 2],
    ]);
  });

  test("have a row for each message, with null where none was received", async () => {
    const messages = await messageTable(open());
    expect(cells(messages, "sender", "receiver", "tag", "bytes", "sentSeconds", "receivedSeconds")).toEqual([
      [0, 1, 7, 100, 6, 9],
      [0, 1, 0, 3, 15, null],
    ]);
  });

  test("have a row for each wait", async () => {
    expect(cells(await waitTable(open()), "rank", "pattern", "causeRank", "step", "startSeconds", "seconds")).toEqual([
      [0, "wait-at-barrier", 1, null, 10, 2],
      [1, "late-sender", 0, null, 2, 4],
    ]);
  });

  test("keep to the selection, and cut intervals at its edges", async () => {
    const run = open().narrow({ from: 4, to: 11 });
    const times = (frame) => cells(frame, "rank", "startSeconds", "seconds");
    expect(times(await callTable(run))).toEqual([
      [0, 6, 2],
      [0, 10, 1],
      [1, 4, 5],
    ]);
    expect(times(await waitTable(run.narrow({ ranks: [1] })))).toEqual([[1, 4, 2]]);
    expect(cells(await messageTable(run), "tag")).toEqual([[7]]);
  });

  test("keep their columns when nothing is selected", async () => {
    const none = await messageTable(open().narrow({ within: "f" }));
    expect([none.numRows(), none.columnNames()]).toEqual([0, (await messageTable(open())).columnNames()]);
  });

  test("count steps from 1, without metricsPlugin too", async () => {
    const run = stepping(6, { plugins: [imbalancePlugin] });
    const ofRank1 = (await callTable(run)).filter("d => d.rank === 1 && d.region !== 'MPI_Allreduce'");
    expect(ofRank1.array("step").slice(1)).toEqual([1, 2, 3, 4, 5, 6, null]);
    expect(cells(await waitTable(run.narrow({ steps: [3, 4] })), "step", "seconds")).toEqual([
      [3, 2],
      [4, 2],
    ]);
  });

  test("join with each other and with results", async () => {
    const run = open();
    const [calls, paths] = [await callTable(run), await callPathTable(run)];
    const waiting = toArquero(await run.analyze(waits), "callPaths");
    expect(cells(paths.join(waiting, "callPath").filter("d => d.rank === 1"), "region", "seconds").sort()).toEqual([
      ["MPI_Barrier", 2],
      ["MPI_Recv", 4],
    ]);
    const causes = (await waitTable(run)).select("causeCall").join(calls, ["causeCall", "call"]);
    expect(cells(causes, "rank", "startSeconds").sort()).toEqual([
      [0, 6],
      [1, 12],
    ]);
    const received = (await messageTable(run)).select("receiveCall").join(calls, ["receiveCall", "call"]);
    expect(cells(received, "region", "seconds")).toEqual([["MPI_Recv", 7]]);
  });

  test("say what is missing for waits", async () => {
    await expect(waitTable(open({ plugins: [] }))).rejects.toThrow("{ plugins: [imbalancePlugin] }");
  });
});

describe("a large table", () => {
  const STEPS = 5000;

  test("comes in batches that make up the whole", async () => {
    const run = stepping(STEPS);
    const batches = [];
    for await (const batch of batchesOf(run, "calls", 7000)) batches.push(batch);
    expect(batches.map((batch) => batch.numRows())).toEqual([7000, 7000, 4 * STEPS + 4 - 14_000]);
    const starts = (frame) => [...frame.array("startSeconds")];
    expect(batches.flatMap(starts)).toEqual(starts(await callTable(run)));
    await expect(batchesOf(run, "mesages").next()).rejects.toThrow('Did you mean "messages"?');
    await expect(batchesOf(run, "calls", 0).next()).rejects.toThrow("above 0");
  });

  test("is refused if it cannot fit, and both ways out work", async () => {
    const run = stepping(STEPS, { host: { ...memoryHost(), store: new Store(100_000) } });
    await expect(messageTable(run)).rejects.toThrow(/5,000 rows.*run\.narrow.*batchesOf\(run, "messages"\)/);
    expect((await messageTable(run.narrow({ to: 201 }))).numRows()).toBe(100);
    let rows = 0;
    for await (const batch of batchesOf(run, "messages")) rows += batch.numRows();
    expect(rows).toBe(STEPS);
  });
});

test("Parquet files hold the same rows", async () => {
  const host = memoryHost();
  const run = open({ host }).narrow({ from: 4 });
  await run.export("parquet", "out");
  const tables = { calls: callTable, messages: messageTable, waits: waitTable, callPaths: callPathTable };
  for (const [name, tableOf] of Object.entries(tables)) {
    const file = (await readBytes(host.files, `out/${name}.parquet`)).slice().buffer;
    const rows = (await tableOf(run))
      .objects()
      .map((row) => ("bytes" in row ? { ...row, bytes: BigInt(row.bytes) } : row));
    expect(rows).not.toEqual([]);
    expect(await parquetReadObjects({ file })).toEqual(rows);
  }
});

test("a dataframe becomes a result's table, with units from its names and call paths as lists", async () => {
  const name = "sum<vector<int> > (int)";
  const run = open({ regions: { f: name } });
  const frame = (await callPathTable(run))
    .filter("d => d.class === 'computation' && d.region !== 'main' && d.exclusiveSeconds > 0")
    .groupby("callPath", "rank", "class")
    .rollup({ totalSeconds: op.sum("exclusiveSeconds"), rows: op.count(), load: op.sum("calls") });
  const table = fromArquero(run, "t", "T", frame, { load: "ratio" });
  expect(table.columns.map(({ unit }) => unit)).toEqual(["callPath", "rank", "text", "seconds", "count", "ratio"]);
  expect(rowsOf({ tables: [table] }, "t")).toMatchObject([{ callPath: ["main", name], totalSeconds: 6 }]);
  expect(toArquero(await run.analyze(profile), "callPaths").array("callPath")).toContain(`main > ${name}`);
});
