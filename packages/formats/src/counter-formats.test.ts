import { gzipSync } from "node:zlib";
import { PROFILE } from "@rankscope/core";
import { COUNTER_COVERAGE } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { findRuns, readRun } from "@rankscope/engine";
import { describe, expect, test } from "vitest";
import { counterFormats } from "./counter-formats.js";

/** A row for each thread and region, with its counts by name. */
async function read(text) {
  const run = await readRun("file", { host: memoryHost({ file: text }), plugins: [counterFormats] });
  const { locations, regions, counters } = run.definitions;
  const table = (await run.get(PROFILE)).regions;
  const rows = [...table.id].map((id, row) => ({
    rank: locations[table.first.findIndex((first) => first > row) - 1].rank,
    region: regions[id].name,
    calls: table.calls[row],
    seconds: table.seconds?.exclusive[row] ?? null,
    ...Object.fromEntries(counters.map(({ name }, counter) => [name, table.counters[counter].exclusive[row]])),
  }));
  return { run, rows, coverage: Object.fromEntries(await run.get(COUNTER_COVERAGE)) };
}

const PLAIN = `step 1 done
  12 widgets

 Performance counter stats for './solver 100':

          3,000.50 msec task-clock                #    1.500 CPUs utilized
     6,000,000,123      cycles:u                  #    2.000 GHz                      (75.00%)
     9,000,000,000      instructions              #    1.50  insn per cycle
                                                  #    0.10  stalled cycles per insn  (50.00%)
   <not supported>      branches

       2.000333333 seconds time elapsed

       2.900000000 seconds user
  7 widgets
`;
const CSV = `# started on Mon Jan  5 10:00:00 2026

3000.50,msec,task-clock,3000500000,100.00,1.500,CPUs utilized
6000000123,,cycles:u,2250375000,75.00,2.000,GHz
9000000000,,instructions,1500250000,50.00,1.50,insn per cycle
,,,,,0.10,stalled cycles per insn
<not supported>,,branches,0,100.00,,
`;
const jsonLine = (value, unit, event, percent, metric = "0.0", metricUnit = "") =>
  `{"counter-value" : "${value}", "unit" : "${unit}", "event" : "${event}", "event-runtime" : 1, ` +
  `"pcnt-running" : ${percent}, "metric-value" : ${metric}, "metric-unit" : "${metricUnit}"}\n`;
const JSON_LINES =
  jsonLine("3000.500000", "msec", "task-clock", "100.00", "1.500000", "CPUs utilized") +
  jsonLine("6000000123.000000", "", "cycles:u", "75.00") +
  jsonLine("9000000000.000000", "", "instructions", "50.00") +
  jsonLine("<not supported>", "", "branches", "100.00");
const decimalCommas = (text) => text.replace(/(?<=\d)\.(?=\d)/g, ",");

describe("perf stat", () => {
  test.each(
    Object.entries({
      plain: PLAIN,
      "plain, after much output": "step done\n".repeat(20_000) + PLAIN,
      "plain, from Windows": `\uFEFF${PLAIN.replaceAll("\n", "\r\n")}`,
      "plain, in German": PLAIN.replace(/(?<=\d)[.,](?=\d)/g, (mark) => (mark === "," ? "." : ",")),
      "plain, in French": decimalCommas(PLAIN.replace(/(?<=\d),(?=\d)/g, "\u202f")),
      "plain, with Slurm's labels": PLAIN.replace(/^/gm, "0: "),
      "plain, in UTF-16": new Uint8Array(Buffer.from(`\uFEFF${PLAIN}`, "utf16le")),
      "plain, gzipped": new Uint8Array(gzipSync(PLAIN)),
      "plain, in a log with a zero byte": `step\0 1\n${PLAIN}`,
      "plain, pasted from a web page": PLAIN.replaceAll(" ", "\u00a0"),
      "-j with exponents": JSON_LINES.replace("100.00", "1.0000E+02"),
      "-x,": CSV,
      "-x, with decimal commas": decimalCommas(CSV),
      "-x; with decimal commas": decimalCommas(CSV.replaceAll(",", ";")),
      "-x, with blanks": CSV.replaceAll(",", ", "),
      "-x, from a spreadsheet": CSV.replace(
        /,(\d{10}),([\d.]+)/g,
        (_, ns, share) => `,${ns}.0,${(+share).toExponential(4)}`,
      ),
      "-x with tabs": CSV.replaceAll(",", "\t"),
      "-x, with -r": CSV.replace(/(task-clock|:u|instructions|branches),/g, "$1,0.12%,"),
      "-j": JSON_LINES,
      "-j with decimal commas": decimalCommas(JSON_LINES),
    }),
  )("reads %s", async (_, text) => {
    const { rows, coverage } = await read(text);
    const counts = { "task-clock": 3000.5, "cycles:u": 6000000123, instructions: 9e9 };
    expect(rows).toEqual([{ rank: 0, region: "whole run", calls: 1, seconds: expect.closeTo(2.000333, 5), ...counts }]);
    expect(coverage).toEqual({ "task-clock": 1, "cycles:u": 0.75, instructions: 0.5, branches: 0 });
  });

  test("adds up intervals and CPUs, and keeps the commas in an event's name", async () => {
    const line = (time, cpu, value) => `  ${time},${cpu},${value},,cpu/event=0x3c,umask=0/,100000,100.00,,\n`;
    const text = ["1.000000000", "1.500000000"].map((time) => line(time, "CPU0", 5) + line(time, "CPU1", 7)).join("");
    expect((await read(text)).rows).toMatchObject([{ seconds: 1.5, "cpu/event=0x3c,umask=0/": 24 }]);
  });

  test("a report from each rank makes one run", async () => {
    const { rows, run } = await read(PLAIN + PLAIN.replace("9,000,000,000", "5"));
    expect(rows.map(({ instructions }) => instructions)).toEqual([9e9, 5]);
    expect(run.warnings.map(({ code }) => code)).toContain("several-reports");
  });

  test.each([(rank) => `[${rank}] `, (rank) => ` ${rank}: `, (rank) => `[1,${rank}]<stderr>:`])(
    "a launcher's labels tell the ranks, in whatever order their lines come (%#)",
    async (label) => {
      const reports = [PLAIN, PLAIN.replace("9,000,000,000", "7").replace("6,000,000,123", "5")];
      const [first, second] = reports.map((report, rank) => report.split("\n").map((line) => label(rank) + line));
      const mixed = first.flatMap((line, at) => (at % 2 ? [line, second[at]] : [second[at], line]));
      const { run, rows } = await read(mixed.join("\n"));
      expect(rows).toMatchObject([
        { rank: 0, "cycles:u": 6_000_000_123, instructions: 9e9 },
        { rank: 1, "cycles:u": 5, instructions: 7 },
      ]);
      expect(run.warnings.map(({ code }) => code)).toEqual(["mpi-not-measured"]);
    },
  );

  test("a line that Hydra labelled in pieces is put together", async () => {
    const text = PLAIN.replace(/^/gm, "[0] ").replace("      instructions", "[0]       instructions");
    expect((await read(text)).rows).toEqual((await read(PLAIN)).rows);
  });

  test.each([" ", "\u00a0", "\u202f"])("thousands may be set apart by %j", async (space) => {
    const grouped = (text) => text.replace(/(?<![\d.])\d{4,}/g, (digits) => digits.replace(/\B(?=(\d{3})+$)/g, space));
    const long = PLAIN.replace(/(?<=\d),(?=\d)/g, "").replace("2.000333333", "2000.333333333");
    for (const text of [long, CSV, CSV.replaceAll(",", ";").replaceAll(".", ",")]) {
      const [found, wanted] = [await read(grouped(text)), await read(text)];
      expect([found.rows, found.run.warnings]).toEqual([wanted.rows, wanted.run.warnings]);
    }
  });

  test("reports of different runs are refused", async () => {
    await expect(read(PLAIN + PLAIN.replace("solver 100", "solver 200"))).rejects.toThrow(/a file of its own/);
    await expect(read(PLAIN.replace("./solver", "mpirun ./solver").repeat(2))).rejects.toThrow(/a file of its own/);
  });

  test("a report that was cut short says so", async () => {
    const { run } = await read(PLAIN.slice(0, PLAIN.indexOf("<not")));
    expect(run.warnings).toContainEqual(expect.objectContaining({ code: "truncated", repair: true }));
  });

  test.each([
    [CSV.replace("75.00", "n/a"), 4],
    [CSV.replace("6000000123", "NaN"), 4],
    [CSV.replace("6000000123", ""), 4],
    [PLAIN.replace("6,000,000,123", "6,0OO"), 7],
  ])("a count that cannot be read is named, not dropped in silence (%#)", async (text, line) => {
    const unread = async (file) => (await read(file)).run.warnings.filter(({ code }) => code === "unread-lines");
    expect(await unread(text)).toMatchObject([{ message: expect.stringContaining(`line ${line}:`) }]);
    expect([...(await unread(PLAIN)), ...(await unread(CSV))]).toEqual([]);
  });

  test("a table of run times is not taken for its CSV", async () => {
    const { files } = memoryHost({ file: "ranks,mode,name,size,seconds\n16,weak,solver,128,12.50\n" });
    expect(await findRuns("file", files, [counterFormats])).toEqual([]);
  });
});

const drawn = (...rows) => `+---+\n${rows.map((cells) => `| ${cells.join(" | ")} |\n`).join("")}+---+\n\n`;
const THREADS = ["HWThread 0", "HWThread 1"];
const INFO = [
  ["Region Info", ...THREADS],
  ["RDTSC Runtime [s]", "0.251234", "0.500000"],
  ["call count", "3", "4"],
];
const EVENTS = [
  ["Event", "Counter", ...THREADS],
  ["INSTR_RETIRED_ANY", "FIXC0", "100", "2.500000e+12"],
  ["CAS_COUNT_RD", "MBOX0C0", "10", "-"],
  ["CAS_COUNT_RD", "MBOX1C0", "20", "0"],
  ["CAS_COUNT_RD", "MBOX2C0", "-", "-"],
];
const SUMS = [
  ["Event", "Counter", "Sum", "Min", "Max", "Avg"],
  ["INSTR_RETIRED_ANY STAT", "FIXC0", 9, 9, 9, 9],
];
const METRICS = [
  ["Metric", ...THREADS],
  ["Runtime (RDTSC) [s]", "0.2512", "0.5000"],
  ["CPI", "1.0", "1.0"],
];
const TABLES = `CPU name:\tSome CPU\nRegion a, b, Group 1: MEM\n${[INFO, EVENTS, SUMS, METRICS].map((rows) => drawn(...rows)).join("")}`;
const LIKWID_CSV = [
  [
    ["STRUCT", "Info", 3],
    ["CPU name:", "Some CPU"],
    ["TABLE", "Region a", " b", "Group 1 Raw", "MEM", 4],
  ],
  [...INFO, ...EVENTS, ["TABLE", "Region a", " b", "Group 1 Raw STAT", "MEM", 1], ...SUMS],
  [["TABLE", "Region a", " b", "Group 1 Metric", "MEM", 2], ...METRICS],
]
  .flat()
  .map((cells) => `${cells.join(",")},,\n`)
  .join("");

describe("LIKWID", () => {
  test.each(
    Object.entries({
      tables: TABLES,
      "tables below the program's output, with CRLF": `Group 7 of 9\na,b,c\n${TABLES}`.replaceAll("\n", "\r\n"),
      "an old version's tables": TABLES.replaceAll("HWThread", "Core"),
      "tables with colours and no-break spaces": TABLES.replace("Region a", "\x1b[1mRegion a").replaceAll(
        " ",
        "\u00a0",
      ),
      CSV: LIKWID_CSV,
      "CSV from a German spreadsheet": decimalCommas(LIKWID_CSV.replaceAll(",", ";")),
    }),
  )("reads %s", async (_, text) => {
    const { rows, run } = await read(text);
    const region = expect.stringMatching(/^a, ?b$/);
    expect(rows).toEqual([
      { rank: 0, region, calls: 3, seconds: 0.251234, INSTR_RETIRED_ANY: 100, CAS_COUNT_RD: 30 },
      { rank: 0, region, calls: 4, seconds: 0.5, INSTR_RETIRED_ANY: 2.5e12, CAS_COUNT_RD: 0 },
    ]);
    expect(run.metadata.processor).toBe("Some CPU");
  });

  const group = (title, columns, seconds, ...events) =>
    `${title}\n${drawn(["Event", "Counter", ...columns], ...events)}${drawn(["Metric", ...columns], ["Runtime (RDTSC) [s]", ...seconds])}`;

  test("scales up the groups that took turns, and flags them", async () => {
    const { rows, coverage } = await read(
      group("Group 1: A", ["HWThread 0"], [1], ["BOTH", "PMC0", 1], ["FIRST", "PMC1", 10], ["NEVER", "PMC2", "-"]) +
        group("Group 2: B", ["HWThread 0"], [3], ["BOTH", "PMC0", 2]),
    );
    expect(rows).toMatchObject([{ region: "whole run", seconds: 4, BOTH: 3, FIRST: 40 }]);
    expect(coverage).toEqual({ BOTH: 1, FIRST: 0.25, NEVER: 0 });
  });

  test("takes ranks and nodes from likwid-mpirun's columns", async () => {
    const columns = ["n1:0:0", "n1:1:8", "n2:2:0"];
    const { rows, run } = await read(group("Region: solve\nGroup: 1", columns, [1, 2, 3], ["E", "PMC0", 4, 5, 6]));
    expect(rows.map(({ rank, region, seconds, E }) => `${rank} ${region} ${seconds} ${E}`)).toEqual([
      "0 solve 1 4",
      "1 solve 2 5",
      "2 solve 3 6",
    ]);
    expect([...run.definitions.system.nodeOfRank]).toEqual([0, 0, 1]);
  });

  test.each([
    [TABLES + TABLES, /second time/],
    [TABLES.replace("| 100 |", "| 1O0 |"), /line \d+: "1O0" is not a count/],
    [TABLES.slice(0, TABLES.indexOf("2.5000")), /1 values for 2 threads/],
    [group("Group: 1", ["n:0:0", "n:9999999:0"], [1, 1], ["E", "PMC0", 4, 5]), /rank 1 has no column/],
  ])("refuses damaged file %#", (text, message) => expect(read(text)).rejects.toThrow(message));
});
