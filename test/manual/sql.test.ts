import { expect, test } from "vitest";
import { codeBlocks } from "../markdown.js";
import { cliJson, main, optedIn, sample, temporaryFolder } from "../support.js";
import { succeed } from "../workspace.js";

test.runIf(optedIn("RANKSCOPE_TEST_DUCKDB", ".ci/run"))(
  "the manual's SQL gives each rank's waiting, as waits does",
  () => {
    const cwd = temporaryFolder();
    succeed(process.execPath, [main, "convert", sample, "--to", "parquet", "--output", "tables"], { cwd });
    const [query] = codeBlocks("docs/dataframes.md", "sql");
    const found = JSON.parse(succeed(process.env.RANKSCOPE_TEST_DUCKDB, ["-json", "-c", query], { cwd }));
    const { ranks } = cliJson(["waits", sample]).tables;
    const waitingOf = (rows, rank) => rows.reduce((total, row) => total + (row.rank === rank ? row.seconds : 0), 0);
    for (let rank = 0; rank < 8; rank++) expect(waitingOf(found, rank)).toBeCloseTo(waitingOf(ranks, rank), 9);
    expect(waitingOf(found, 7)).toBeGreaterThan(0);
  },
);
