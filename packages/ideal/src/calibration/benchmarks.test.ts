import { memoryHost } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { readAlltoalls, readPingPong } from "./benchmarks.js";

const SIZES = Array.from({ length: 21 }, (_, power) => 2 ** power);
/** 2 µs, and 1 GB/s. */
const lines = (line) => SIZES.map((bytes) => line(bytes, 2 + bytes / 1000)).join("\n");
const read = (text, reader = readPingPong) => reader(memoryHost({ file: text }).files, "file");

const OSU = `# OSU MPI Latency Test v7.3\n# Size          Latency (us)\n# Datatype: MPI_CHAR.\n${lines((bytes, us) => `${bytes}   ${us.toFixed(2)}`)}`;
const IMB_HEAD = (name, ranks) => `#-----\n# Benchmarking ${name} \n# #processes = ${ranks} \n#-----\n`;

test.each([
  ["OSU", OSU],
  ["OSU in a job's log", `Loading openmpi/4.1\r\n${OSU.replaceAll("\n", "\r\n")}\r\nJob 17 done\r\n`],
  [
    "IMB",
    `${IMB_HEAD("PingPing", 2)} #bytes #repetitions t[usec] Mbytes/sec\n 0 1000 9.00 0.00\n${IMB_HEAD("PingPong", 2)}` +
      ` #bytes #repetitions t[usec] Mbytes/sec\n${lines((bytes, us) => ` ${bytes} 1000 ${us.toFixed(2)} ${(bytes / us).toFixed(2)}`)}`,
  ],
  ["NetPIPE 3", lines((bytes, us) => `${bytes} ${((8 * bytes) / us / 1.048576).toFixed(6)} ${(us / 1e6).toFixed(8)}`)],
  [
    "NetPIPE 5",
    lines((bytes, us) => `${bytes} ${`${((8 * bytes) / us / 1e3).toFixed(3)} `.repeat(3)}${us.toFixed(2)}`),
  ],
  ["CSV", `bytes,seconds\n${lines((bytes, us) => `${bytes},${us / 1e6}`)}`],
  [
    "a spreadsheet",
    `Ping-pong\n\nSize;Time (µs)\n${lines((bytes, us) => `${bytes};${us.toFixed(3).replace(".", ",")}`)}`,
  ],
])("the costs of a link come from %s", async (_, text) => {
  const { latency, bandwidth } = await read(text);
  expect(latency / 2e-6).toBeCloseTo(1, 2);
  expect(bandwidth / 1e9).toBeCloseTo(1, 2);
});

test.each([
  [OSU.replace("Latency Test", "Bandwidth Test"), "Give the output of osu_latency"],
  [`${IMB_HEAD("Allreduce", 4)}`, "no PingPong section"],
  ["bytes,seconds\n1,2e-6\n8,2e-6\n", "tell no bandwidth"],
  ["bytes,seconds\n1,2e-6\n8,-1\n", "above zero"],
  ["bytes,seconds\n1,\n8,2e-6\n4096,6e-6\n", 'line 2: the value under "seconds" is missing'],
  ["bytes,seconds\n1,2e-6\n,2e-6\n4096,6e-6\n", 'line 3: the value under "bytes" is missing'],
])("what is no ping-pong is refused: %#", async (text, message) => {
  await expect(read(text)).rejects.toThrow(message);
});

test("IMB's all-to-alls give their mean time", async () => {
  const section = (ranks) =>
    `${IMB_HEAD("Alltoall", ranks)} #bytes #repetitions t_min[usec] t_max[usec] t_avg[usec]\n 1024 1000 1 9 ${ranks}\n`;
  expect(await read(section(2) + section(4), readAlltoalls)).toEqual([
    { ranks: 2, bytes: 1024, seconds: 2e-6 },
    { ranks: 4, bytes: 1024, seconds: 4e-6 },
  ]);
});
