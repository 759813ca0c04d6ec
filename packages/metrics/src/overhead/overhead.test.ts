import { analyze, readBytes, rowsOf } from "@rankscope/core";
import { memoryHost, runFromPrograms } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { overhead } from "../analyses.js";
import { filterFile } from "./filter.js";

const ofTable = (text) => analyze(overhead, { runs: [], tables: ["t.csv"], host: memoryHost({ "t.csv": text }) });
const ENZO = [
  ["plain", 1072],
  ["MPI only", 1085],
  ["flat", 1136],
  ["call paths", 1196],
  ["trace", 1208],
];
const lines = (delimiter, end = "") => ENZO.map((row) => row.join(delimiter) + end).join("\r\n");

test.each([
  ["a header", `label,seconds\n${lines(",")}`],
  ["a closing sum", `run,seconds\n${lines(",")}\nTotal,5697`],
  ["no header", lines(",")],
  ["blanks between the columns", lines("   ")],
  ["blanks and a header", `run  seconds\n${lines("  ")}`],
  ["colons and units", `ENZO\n${lines(": ", " s")}`],
  ["blanks and a unit in the header", `run  time (ms)\n${lines("  ", "000")}`],
  ["unknown headings", `Variante\tLaufzeit\n${lines("\t")}`],
  ["a title and decimal commas", `\ufeffENZO runs\r\n\r\nRUN;Time (s)\r\n${lines(";", ",0")}`],
])("the ENZO study's figures, with %s", async (_, text) => {
  const rows = rowsOf(await ofTable(text), "runs");
  expect(rows.map(({ run, seconds }) => [run, seconds])).toEqual(ENZO);
  expect(rows.map((row) => (row.overhead * 100).toFixed(1))).toEqual(["0.0", "1.2", "6.0", "11.6", "12.7"]);
});

test("a table that gives no overhead says why", async () => {
  await expect(ofTable("run,seconds\nplain,0\nb,3")).rejects.toThrow("t.csv, line 2: a run needs a time above zero");
  await expect(ofTable("run,seconds\nplain,3")).rejects.toThrow("only the baseline");
});

test("runs are held against the first", async () => {
  const runs = [8, 10].map((seconds) => runFromPrograms([[{ compute: "work", seconds }]]));
  expect(rowsOf(await analyze(overhead, { runs }), "runs")).toMatchObject([
    { overhead: 0 },
    { seconds: 10, overhead: 0.25 },
  ]);
});

test("the filter has the short, frequent functions, but none on the way to MPI", async () => {
  const often = (step) => Array(1000).fill(step);
  const run = runFromPrograms([
    [
      ...often({ compute: "tiny", seconds: 2e-7 }),
      ...often({ region: "poll", steps: [{ compute: "MPI_Test", seconds: 1e-7 }] }),
      { compute: "rare", seconds: 1e-7 },
    ],
  ]);
  const result = await run.analyze(overhead, { filter: "f" });
  expect(result.findings).toMatchObject([{ id: "measurement-overhead", callPath: ["tiny"] }]);
  expect(new TextDecoder().decode(await readBytes(run.host.files, "f"))).toContain(
    "SCOREP_REGION_NAMES_BEGIN\n  EXCLUDE tiny\nSCOREP_REGION_NAMES_END\n",
  );
});

test("a name is no wildcard, keyword or comment in a filter", () => {
  const regions = ["double* at(int [3])", "INCLUDE", "#x\nEND"].map((name) => ({ name, paradigm: "user" }));
  expect(filterFile("scorep", regions).split("\n").slice(2, 5)).toEqual([
    "  EXCLUDE double\\*\\ at(int\\ \\[3\\])",
    "  EXCLUDE [I]NCLUDE",
    "  EXCLUDE \\#x?END",
  ]);
  expect(filterFile("tau", regions).split("\n").slice(2, 5)).toEqual(["double* at(int [3])", "INCLUDE", '"#x#END"']);
});
