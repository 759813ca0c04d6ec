// The recipes of docs/dataframes.md, run on the sources, give what the commands' analyses give.
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { rowsOf } from "@rankscope/core";
import { openRun } from "@rankscope/formats/node";
import { imbalancePlugin, waits } from "@rankscope/imbalance";
import { balance, messages, metricsPlugin, profile } from "@rankscope/metrics";
import * as tools from "@rankscope/metrics/arquero";
import { describe, expect, onTestFinished, test, vi } from "vitest";
import { blocksOf } from "./markdown.js";
import { reference } from "./reference/runs.js";
import { optedIn, sample, temporaryFolder } from "./support.js";

const recipes = blocksOf("docs/dataframes.md").filter(({ file }) => file && file !== "run.mjs");
const open = (folder) => openRun(folder, { jobs: 1, plugins: [metricsPlugin, imbalancePlugin] });
const sum = (rows, column) => rows.reduce((total, row) => total + row[column], 0);

/** The rows of the table that a recipe exports, with `run` for the one that it imports. */
async function cook(file, run) {
  const { code } = recipes.find((recipe) => recipe.file === file);
  const imported = /import (\{.*\}) from "@rankscope\/metrics\/arquero"/.exec(code)[1];
  const exported = /export const (\w+)/.exec(code)[1];
  const body = code.replace(/^import .*/gm, "").replace("export ", "");
  const print = vi.spyOn(console, "log").mockImplementation(() => undefined);
  const printTable = vi.spyOn(console, "table").mockImplementation(() => undefined);
  onTestFinished(() => [print, printTable].map((spy) => spy.mockRestore()));
  const recipe = new Function("run", imported, `return (async () => { ${body}; return ${exported}; })()`);
  return (await recipe(run, tools)).objects();
}

function expectAmong(found, expected, name, columns) {
  expect(expected).not.toEqual([]);
  for (const row of expected) {
    const same = found.find((other) => other[name] === row[name]);
    for (const column of columns) expect(same[column], `${column} of ${row[name]}`).toBeCloseTo(row[column], 9);
  }
}

test("there are six recipes, each of at most ten lines", () => {
  const lengths = recipes.map(({ code }) => code.trimEnd().split("\n").length);
  expect(lengths).toHaveLength(6);
  expect(Math.max(...lengths)).toBeLessThanOrEqual(10);
});

describe.each([sample, reference("recorded/patterns-4"), reference("recorded/amr-8")])("on %s", async (folder) => {
  const run = await open(folder);
  const tableOf = async (analysis, name, view = run) => rowsOf(await view.analyze(analysis), name);

  test("the flat profile", async () => {
    const regions = (await tableOf(profile, "regions")).filter(({ calls }) => calls !== null);
    expectAmong(await cook("flat-profile.mjs", run), regions, "region", ["calls", "exclusiveSeconds"]);
  });

  test("the time profile", async () => {
    const slice = (await cook("time-profile.mjs", run)).find(({ from }) => from === 0.2);
    const found = Object.entries(slice).map(([region, exclusiveSeconds]) => ({ region, exclusiveSeconds }));
    const expected = await tableOf(profile, "regions", run.narrow({ from: 0.2, to: 0.3 }));
    expectAmong(found, expected, "region", ["exclusiveSeconds"]);
  });

  test("the communication matrix and the message histogram", async () => {
    const [matrix, pairs] = [await cook("matrix.mjs", run), await tableOf(messages, "pairs")];
    const found = matrix.flatMap(({ sender, ...row }) =>
      Object.entries(row).flatMap(([receiver, bytes]) =>
        typeof bytes === "number" ? `${sender} ${receiver} ${bytes}` : [],
      ),
    );
    expect(found.sort()).toEqual(pairs.map(({ sender, receiver, bytes }) => `${sender} ${receiver} ${bytes}`).sort());
    const sizes = (await tableOf(messages, "sizes")).map(({ toBytes, messages, bytes }) => ({
      toBytes,
      messages,
      bytes,
    }));
    expect(await cook("histogram.mjs", run)).toEqual(sizes);
  });

  test("the idle time", async () => {
    const rows = await tableOf(waits, "ranks");
    const ofRank = (rank) => rows.filter((row) => row.rank === rank);
    const expected = rows.map(({ rank }) => ({ rank, seconds: sum(ofRank(rank), "seconds") }));
    expectAmong(await cook("idle-time.mjs", run), expected, "rank", ["seconds"]);
  });

  test("the load imbalance", async () => {
    expectAmong(await cook("imbalance.mjs", run), await tableOf(balance, "imbalance"), "region", ["imbalance"]);
  });
});

test.runIf(optedIn("RANKSCOPE_TEST_DUCKDB", ".ci/run"))("DuckDB gets the same totals from Parquet", async () => {
  const [run, cwd] = [await open(sample), temporaryFolder()];
  await run.export("parquet", path.join(cwd, "tables"));
  expect(fs.readdirSync(path.join(cwd, "tables"))).toHaveLength(4);
  const query = `select
    (select sum(seconds) from 'tables/calls.parquet' where region = 'MPI_Sendrecv') as inCalls,
    (select sum(inclusiveSeconds) from 'tables/callPaths.parquet' where region = 'MPI_Sendrecv') as inPaths,
    (select sum(bytes)::double from 'tables/messages.parquet') as bytes,
    (select sum(w.seconds) from 'tables/waits.parquet' w join 'tables/calls.parquet' using (call)) as waiting`;
  const { stdout, stderr } = spawnSync(process.env.RANKSCOPE_TEST_DUCKDB, ["-json", "-c", query], { cwd });
  expect(`${stderr}`).toBe("");
  const { inclusiveSeconds } = rowsOf(await run.analyze(profile), "regions").find(
    (row) => row.region === "MPI_Sendrecv",
  );
  expect(JSON.parse(stdout)).toEqual([
    {
      inCalls: expect.closeTo(inclusiveSeconds, 9),
      inPaths: expect.closeTo(inclusiveSeconds, 9),
      bytes: 7 * 2 * 100 * 65_536,
      waiting: expect.closeTo(sum(rowsOf(await run.analyze(waits), "patterns"), "seconds"), 9),
    },
  ]);
});
