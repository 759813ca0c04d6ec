import { table } from "@rankscope/core";
import { tableFromIPC } from "@uwdata/flechette";
import { parquetReadObjects } from "hyparquet";
import { expect, test } from "vitest";
import { toArrow, toParquet } from "./index.js";

const COLUMNS = {
  callPath: "callPath",
  ranks: "ranks",
  calls: "count",
  mean: "count",
  seconds: "seconds",
  note: "text",
  fits: "text",
} as const;
const ROWS = [
  { callPath: ["main", "größe, 2"], ranks: [2, 5], calls: 2 ** 40, mean: 1.5, seconds: 0.1, note: "a", fits: true },
  { callPath: null, ranks: [], calls: null, mean: 2, seconds: Number.NaN, note: null, fits: false },
];
const EXPECTED = [ROWS[0], { ...ROWS[1], seconds: null }];

const fromArrow = (rows) => tableFromIPC(toArrow(table("t", "T", COLUMNS, rows)));
const fromParquet = (rows) => parquetReadObjects({ file: toParquet(table("t", "T", COLUMNS, rows)).buffer });

test("Arrow keeps lists, whole numbers and unknown values", () => {
  const rows = fromArrow(ROWS).toArray();
  expect(rows.map((row) => ({ ...row, ranks: [...row.ranks] }))).toEqual(EXPECTED);
});

test("so does Parquet", async () => {
  const rows = await fromParquet(ROWS);
  expect(rows[0]).toEqual({ ...EXPECTED[0], calls: 2n ** 40n });
  expect({ ...rows[1], callPath: rows[1].callPath ?? null }).toEqual(EXPECTED[1]);
});

test("a table without rows keeps its columns", async () => {
  expect(fromArrow([]).names).toEqual(Object.keys(COLUMNS));
  expect(await fromParquet([])).toEqual([]);
});
