import { expect, test } from "vitest";
import { memoryHost } from "../testing/index.js";
import { parseNumber, readTable } from "./index.js";

const SPEC = {
  columns: { ranks: ["procs"], seconds: ["time", "time ms"], series: [] },
  required: ["ranks", "seconds"],
};

async function read(content) {
  const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
  const table = await readTable(memoryHost({ "t.csv": bytes }).files, "t.csv", SPEC);
  return [table.counts("ranks"), table.seconds("seconds")];
}

const CLEAN = "ranks,seconds\n4,12.5\n1024,0.25\n";
const utf16 = Buffer.from(`\ufeff${CLEAN.replaceAll(",", "\t")}`, "utf16le");

test.each([
  ["clean", CLEAN],
  ["CRLF and a byte-order mark", `\ufeff${CLEAN.replaceAll("\n", "\r\n")}`],
  ["old Mac line ends", CLEAN.replaceAll("\n", "\r")],
  ["UTF-16", utf16],
  ["big-endian UTF-16", Buffer.from(utf16).swap16()],
  ["semicolons and decimal commas", "sep=;\nRanks;Seconds\n4;12,5\n1.024;0,25\n"],
  ["quoted decimal commas", 'ranks, seconds\n4, "12,5"\n1024, "0,25"'],
  ["thousands", 'ranks,seconds\n4,12.5\n"1,024",.25'],
  ["titles", `Seconds against ranks\n"5 inch, job 17\n,,\n\n${CLEAN}`],
  ["empty rows, comments and a repeated header", "ranks,seconds,\n\n4,12.5,\n,,\n# again\nranks,seconds,\n1024,0.25,"],
  ["aligned output with Fortran exponents", "#  PROCS   Time (s)\n     4   1.25D+01\n  1024   2.5d-1\n"],
  ["Markdown", "| ranks | time |\n|---|--:|\n| 4 | 12.5 |\n| 1024 | 0.25 |"],
  ["the fences of a code block", `\`\`\`csv\n${CLEAN}\`\`\`\n`],
  ["a row of totals", `${CLEAN}Total,12.75`],
  ["a hole in the log above it", `Job 17 started on node 4\0\0\n${CLEAN}`],
  ["a unit in the heading", "ranks,time_ms\n4,12500\n1024,250"],
  ["units in the cells", "ranks,time\n4,00:00:12.5\n1024,250 ms"],
])("reads a table with %s", async (_, content) => {
  expect(await read(content)).toEqual([
    [4, 1024],
    [12.5, 0.25],
  ]);
});

test("a number that reads both ways follows the others", async () => {
  expect((await read("ranks\tseconds\n1\t1,250\n2\t0,625"))[1]).toEqual([1.25, 0.625]);
  expect((await read("ranks\tseconds\n1\t1,250\n2\t625.5"))[1]).toEqual([1250, 625.5]);
  expect((await read("ranks;seconds\n1;1.250\n2;625,5"))[1]).toEqual([1250, 625.5]);
  expect((await read("ranks,seconds\n1,1.250\n2,\n3,NaN"))[1]).toEqual([1.25, null, null]);
});

test.each([
  ["ranks\tseconds\n1\t1,250\n2\t625", /line 2: "1,250" under "seconds" may mean 1250 or 1.25/],
  ["ranks,seconds\n\n4,12,5", /line 3: 3 cells .* decimal commas/],
  ["ranks,seconds\n4,1\n8,fast", /line 3: "fast" under "seconds" is no number/],
  ["ranks,seconds\n4.5,1", /line 2: "4.5" under "ranks" is no whole number/],
  ["title\nranks,speed\n4,1", /line 2: the header lacks "seconds"/],
  ["4,1\n8,2", /no header row/],
  ["\n", /the file is empty/],
  ["ranks,seconds\n4,1\n8,2\x005", /line 3: .* is no number/],
  [Buffer.from(CLEAN, "utf16le"), /not UTF-8/],
  ["ranks,seconds\n", /no rows follow/],
  ["ranks,time,Time\n4,1,2", /two columns are named "time"/],
  ["ranks,time (days)\n4,1", /unit in "time \(days\)" is not known/],
  ['series,ranks,seconds\na,2,1\n"b,4,1\nc,8,1', /line 3: a quotation mark is not closed/],
  ["PK\x03\x04", /Save the sheet as CSV/],
])("names what is wrong with %j", async (content, message) => {
  await expect(read(content)).rejects.toThrow(message);
});

test("numbers are finite and decimal", () => {
  expect(["1.5-103", "−2", "1 024", "5."].map((text) => parseNumber(text))).toEqual([1.5e-103, -2, 1024, 5]);
  for (const text of ["", ".", "0x10", "1e999", "Infinity", "1-100", "1,5"]) expect(parseNumber(text)).toBeUndefined();
});
