import { CALL_SITES, MESSAGE_TOTALS } from "@rankscope/core/internal";
import { expect, test } from "vitest";
import { callPathTotals, openFiles, providedRows, UNTIDY, warningCodes } from "../profiles/testing.js";

const rankFile = (rank, rest = "") => `Data for MPI rank ${rank} of 3:
Times and statistics from MPI_Init() to MPI_Finalize().
-----------------------------------------------------------------
MPI Routine                  #calls     avg. bytes      time(sec)
-----------------------------------------------------------------
MPI_Recv                         10          100.0          1.000
MPI_Allreduce                     4           10.0          2.000
-----------------------------------------------------------------
total communication time = 3.000 seconds.
total elapsed time       = 10.000 seconds.
-----------------------------------------------------------------
Message size distributions:

MPI_Allreduce             #calls    avg. bytes      time(sec)
                               3           8.0          1.500
                               1          16.0          0.500

Summary for on-node communication
MPI Routine                  #calls     avg. bytes      time(sec)
MPI_Recv                          5          100.0          0.400
On-node message size distributions:
MPI_Recv                  #calls    avg. bytes      time(sec)
                               5         100.0          0.400
${rest}`;

const RANK_0 = rankFile(
  0,
  `communication time = 0.750 sec, parent = halo
   MPI Routine                  #calls        time(sec)
   MPI_Recv                          6           0.750
communication time = 2.000 sec, call site address = 0x10002f40
   MPI Routine                  #calls        time(sec)
   MPI_Allreduce                     4           2.000

Communication summary for all tasks:
  minimum communication time = 3.000 sec for task 0
MPI timing summary for all ranks:
taskid       hostname     comm(s)  elapsed(s)     user(s)
     0             n1        3.00       10.00        9.90
     1             n1        5.00       10.00        9.90
     2             n2        3.00       10.00        9.90
`,
);
const JOB = { "mpi_profile.77.0": RANK_0, "mpi_profile.77.2": rankFile(2) };
const PATHS = {
  "(outside)": [0, 30, 19],
  MPI_Allreduce: [8, 4, 4],
  MPI_Recv: [14, 1.25, 1.25],
  halo: [0, 0.75, 0],
  "halo > MPI_Recv": [6, 0.75, 0.75],
  "MPI (not itemised)": [Number.NaN, 5, 5],
};

test.each([".", "mpi_profile.77.2"])(
  "a job's files are one run, with rank 0's table for the others (%s)",
  async (path) => {
    const run = await openFiles(JOB, path);
    expect(await callPathTotals(run)).toEqual(PATHS);
    expect([...run.definitions.system.nodeOfRank]).toEqual([0, 0, 1]);
    expect(warningCodes(run)).toEqual(["unitemised-mpi"]);
  },
);

test("message sizes and call sites are kept", async () => {
  const run = await openFiles({ "renamed.txt": RANK_0 });
  expect(await providedRows(run, MESSAGE_TOTALS)).toMatchObject([
    { received: 0, messages: 3, bytes: 24, seconds: 1.5 },
    { received: 0, messages: 1, bytes: 16, seconds: 0.5 },
    { received: 1, messages: 10, bytes: 1000, seconds: 1 },
  ]);
  expect(await run.get(CALL_SITES)).toMatchObject([{ source: "0x10002f40", calls: 4, seconds: 2, ranks: [0] }]);
});

test.each(Object.keys(UNTIDY))("%s changes nothing", async (name) => {
  expect(await callPathTotals(await openFiles({ ...JOB, "mpi_profile.77.0": UNTIDY[name](RANK_0) }))).toEqual(PATHS);
});

test("two jobs in one folder are two runs", async () => {
  await expect(openFiles({ ...JOB, "mpi_profile.78.0": RANK_0 })).rejects.toThrow(/holds 2 runs/);
});

test("without rank 0's file, the ranks with no data are named", async () => {
  const run = await openFiles({ "mpi_profile.2": rankFile(2) });
  expect(run.warnings[0].message).toContain("no data for ranks 0 and 1");
});

test("a lost routine's time is kept, and reported", async () => {
  const run = await openFiles({ report: RANK_0.replace("MPI_Allreduce ", "???") });
  expect((await callPathTotals(run))["MPI (not itemised)"][1]).toBe(2 + 5 + 3);
  expect(warningCodes(run)).toContain("damaged-profile");
});

test("colours and stray zeros change nothing", async () => {
  const coloured = RANK_0.replaceAll("MPI_Recv", "\x1b[1;31mMPI_Recv\x1b[0m").replace("1.000", "\0\x001.000");
  expect(await callPathTotals(await openFiles({ ...JOB, "mpi_profile.77.0": coloured }))).toEqual(PATHS);
});
