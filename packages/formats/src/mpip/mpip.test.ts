import { PROFILE, ROOT } from "@rankscope/core";
import { CALL_SITES, MESSAGE_TOTALS } from "@rankscope/core/internal";
import { expect, test } from "vitest";
import { callPathTotals, openFiles, providedRows, regionTotals, UNTIDY, warningCodes } from "../profiles/testing.js";

const rule = "-".repeat(75);
const section = (title, rows = "") => `${rule}\n@--- ${title} ---\n${rule}\n${rows}\n`;
const report = (...sections) => `@ mpiP\n@ Command : ./heat 100\n${sections.join("")}${section("End of Report")}`;

const HOSTS = "@ MPI Task Assignment      : 0 n1\n@ MPI Task Assignment      : 1 n2\n";
const TASKS = section("MPI Time (seconds)", "Task AppTime MPITime MPI%\n0 10 1.5 15.00\n1 10 4 40.00\n* 20 5.5 27.50");
const SITES = section(
  "Callsites: 3",
  `ID Lev File/Address Line Parent_Funct MPI_Call
   1 0 src/halo.cc 27 grid::send(int, double) Send
   1 1 main.cc 9 main
   2 0 0x408ac2 [unknown] Allreduce
   3 0 src/halo.cc 27 grid::send(int, double) Send
   3 1 main.cc 9 main`,
);
const TOP = section(
  "Aggregate Time (top twenty, descending, milliseconds)",
  "Call Site Time App% MPI% Count COV\nAllreduce 2 4e+03 20.00 72.73 20 0.71\nSend 3 1e+03 5.00 18.18 4 0.00\nSend 1 500 2.50 9.09 4 0.00",
);
const TIMES = section(
  "Callsite Time statistics (all, milliseconds): 4",
  `Name Site Rank Count Max Mean Min App% MPI%
   Allreduce 2 0 10 150 100 50 10.00 66.67
   Allreduce 2 1 10 1.2e+03 300 50 30.00 75.00
   Allreduce 2 * 20 1.2e+03 200 50 20.00 72.73
   Send 1 0 4 200 125 100 5.00 33.33
   Send 1 * 4 200 125 100 2.50 9.09
   Send 3 1 4 400 250 100 10.00 25.00
   Send 3 * 4 400 250 100 5.00 18.18`,
);
const SIZES = section(
  "Callsite Message Sent statistics (all, sent bytes)",
  "Name Site Rank Count Max Mean Min Sum\nSend 1 0 4 4000 2500 1000 1e+04\nSend 1 * 4 4000 2500 1000 1e+04",
);
const WHOLE = report(HOSTS, TASKS, SITES, TOP, TIMES, SIZES);
const PATHS = {
  "(outside)": [0, 20, 14.5],
  MPI_Allreduce: [20, 4, 4],
  main: [0, 1.5, 0],
  "main > grid::send(int, double)": [0, 1.5, 0],
  "main > grid::send(int, double) > MPI_Send": [8, 1.5, 1.5],
};
const open = (text) => openFiles({ "heat.mpiP": text });

async function mpiSecondsByRank(run) {
  const { id, seconds } = (await run.get(PROFILE)).callPaths;
  return [...id.keys()].filter((row) => id[row] === ROOT).map((row) => seconds.inclusive[row] - seconds.exclusive[row]);
}

test("a verbose report gives call paths, call sites, sizes and hosts", async () => {
  const run = await open(WHOLE);
  expect(await callPathTotals(run)).toEqual(PATHS);
  expect(await mpiSecondsByRank(run)).toEqual([1.5, 4]);
  expect(await run.get(CALL_SITES)).toMatchObject([
    { source: "0x408ac2", calls: 20, seconds: 4, maxSeconds: 1.2, ranks: [0, 1] },
    { source: "halo.cc:27", calls: 8, seconds: 1.5, maxSeconds: 0.4, ranks: [0, 1] },
  ]);
  expect(await providedRows(run, MESSAGE_TOTALS)).toMatchObject([
    { rank: 0, messages: 4, bytes: 1e4, minBytes: 1000, maxBytes: 4000 },
  ]);
  expect([run.definitions.system.nodes, run.metadata.Command, run.warnings]).toEqual([["n1", "n2"], "./heat 100", []]);
});

test.each(Object.keys(UNTIDY))("%s changes nothing", async (name) => {
  expect(await callPathTotals(await open(UNTIDY[name](WHOLE)))).toEqual(PATHS);
});

test("shares come from the times, not from the histogram of collectives", async () => {
  const run = await open(
    report(
      section("MPI Time (seconds)", "Task AppTime MPITime MPI%\n0 4e+06 3.053e+06 76.33\n1 4e+06 3.053e+06 76.33"),
      section(
        "Aggregate Time (top twenty, descending, milliseconds)",
        "Call Site Time App% MPI% COV\nAllreduce 1 4.58e+09 57.25 75.00 0.1",
      ),
      section(
        "Aggregate Collective Time (top twenty, descending)",
        "Call MPI Time % Comm Size Data Size\nAllreduce 0.4 0 - 7 8 - 15",
      ),
    ),
  );
  const regions = await regionTotals(run);
  expect(regions.MPI_Allreduce).toEqual([Number.NaN, 4.58e6, 4.58e6]);
  expect(4.58e6 / (4.58e6 + regions["MPI (not itemised)"][2])).toBeCloseTo(0.75, 3);
});

test("a report cut before its rows by rank keeps its totals, and each rank's MPI time", async () => {
  const run = await open(WHOLE.slice(0, WHOLE.indexOf("Allreduce 2 1 10") + 20));
  expect(await callPathTotals(run)).toEqual(PATHS);
  expect(await mpiSecondsByRank(run)).toEqual([expect.closeTo(1.5), expect.closeTo(4)]);
  expect(warningCodes(run)).toEqual(["damaged-profile", "estimated-ranks"]);
});

test("a concise report keeps the ranks with the extremes", async () => {
  const statistics = section(
    "Task Time Statistics (seconds)",
    "AppTime MPITime MPI% App Task MPI Task\nMax 10 2.5 0 2\nMean 10 1.375\nMin 10 0.5 1 1\nStddev 0 0.8\nAggregate 40 5.5 13.75",
  );
  const run = await open(report(statistics, TOP, SITES));
  expect(await mpiSecondsByRank(run)).toEqual([1.25, 0.5, 2.5, 1.25].map((seconds) => expect.closeTo(seconds)));
  expect(await regionTotals(run)).toEqual({ MPI_Allreduce: [20, 4, 4], MPI_Send: [8, 1.5, 1.5] });
  expect(warningCodes(run)).toEqual(["estimated-ranks"]);
});

test.each([
  [WHOLE + WHOLE, /more than one mpiP report/],
  [WHOLE.replace("1 10 4 40", "1 10 nan 40"), /"nan" is no time or size in the line "1 10 nan 40.00"/],
  [WHOLE.replace("1 10 4 40", "99999999 10 4 40"), /which is the limit/],
  [report(), /each task's time is missing/],
])("what cannot be read is refused with its cause (%#)", async (text, message) => {
  await expect(open(text)).rejects.toThrow(message);
});
