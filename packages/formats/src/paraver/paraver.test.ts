import { gzipSync } from "node:zlib";
import { COMMUNICATION, PROFILE } from "@rankscope/core";
import { EXTENTS, Store } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { nodeHost } from "@rankscope/engine/node";
import { describe, expect, test } from "vitest";
import { needs, shared } from "../../../../test/support.js";
import { eventsOf, messagesOf, profileOf } from "../export/test-views.js";
import { openRun } from "../node/index.js";
import { formatsPlugin } from "../plugin.js";

const PCF = `STATES
1 Running
12 I/O

EVENT_TYPE
0 1000 Phase
VALUES
0 End
1 first
2 second

EVENT_TYPE
0 60000019 User function
VALUES
1 outer
2 __grid_M..D_refine [__grid_MOD_refine]

EVENT_TYPE
7 42000050 PAPI_TOT_INS [Instr completed]

EVENT_TYPE
0 70000001 Caller at level 1
0 70000002 Caller at level 2
VALUES
3 exchange
4 step
`;

/** Records are written without the CPU, application and thread, which are always 1. */
function trace(tasks, duration, ...records) {
  const header = `#Paraver (01/02/2024 at 10:00):${duration}_ns:1(4):1:${tasks}(${Array(tasks).fill("1:1")})`;
  return [header, ...records.map((record) => record.replace(/@(\d+)/g, "1:1:$1:1")), ""].join("\n");
}

const open = (prv, pcf = PCF) =>
  readRun("run.prv", { host: memoryHost({ "run.prv": prv, "run.pcf": pcf }), plugins: [formatsPlugin] });
const codes = (run) => run.warnings.map(({ code }) => code);

const EXCHANGE = trace(
  2,
  100,
  "c:1:1:2:1:2",
  "1:@1:0:40:1",
  "1:@2:0:10:1",
  "2:@2:10:50000001:4",
  "2:@2:12:50000001:0",
  "2:@2:20:50000001:5",
  "2:@1:40:50000001:1",
  "3:@1:40:45:@2:12:50:1024:7",
  "2:@1:45:50000001:0",
  "2:@2:50:50000001:0",
  "2:@2:60:50000002:7:50100001:0:50100002:16:50100004:1",
  "2:@1:70:50000002:7:50100001:16:50100002:0:50100004:1:50100003:1",
  "2:@1:80:50000002:0",
  "2:@2:80:50000002:0",
  "1:@1:80:100:1",
);

test("a message joins the calls that ran at its times, and a collective learns its root", async () => {
  const [sender, receiver] = await eventsOf(await open(EXCHANGE));
  const records = (events) => events.filter((event) => !/Enter|Leave|Other/.test(event));
  expect(records(sender)).toEqual(["40 Send 0 1 7 1024", "70 CollectiveBegin", "80 CollectiveEnd 1 0 1 32 16"]);
  expect(records(receiver)).toEqual([
    "10 IrecvRequest 0",
    "50 Irecv 0 0 7 1024 0",
    "60 CollectiveBegin",
    "80 CollectiveEnd 1 0 1 0 16",
  ]);
});

test.each([1000, 60000019])("a window clips the values of type %i", async (type) => {
  const run = await open(trace(1, 100, `2:@1:10:${type}:1`, `2:@1:30:${type}:2`, `2:@1:90:${type}:0`));
  const profile = await profileOf(run.narrow({ from: 20e-9, to: 50e-9 }));
  const [one, two] = type === 1000 ? ["first", "second"] : ["outer", "grid::refine"];
  expect(profile).toEqual({ [`0 ${one}`]: [1, 10e-9], [`0 ${two}`]: [1, 20e-9] });
  expect(run.warnings).toEqual([]);
});

test("functions nest, and a phase that overlaps one loses no time", async () => {
  const [F, P] = ["60000019", "1000"];
  const records = [`0:${P}:1`, `10:${F}:1`, `20:${F}:2`, `30:${F}:0`, `40:${P}:2`, `50:${F}:0`, `60:${P}:0`];
  const run = await open(trace(1, 60, ...records.map((record) => `2:@1:${record}`)));
  const profile = await profileOf(run);
  expect(profile["0 first>outer>grid::refine"]).toEqual([1, 10e-9]);
  const total = (name) =>
    Object.entries(profile).reduce((sum, [path, [, s]]) => sum + (path.includes(name) ? s : 0), 0);
  expect(["first", "second", "outer"].map((name) => Math.round(total(name) * 1e9))).toEqual([40, 20, 40]);
  expect(run.warnings).toEqual([]);
});

test("computation is named after the call that ends it, and gets the counts read there", async () => {
  const run = await open(
    trace(
      1,
      50,
      "2:@1:0:42000050:123456",
      "2:@1:30:50000002:8:42000050:900:70000001:3:70000002:4",
      "2:@1:40:50000002:0",
      "2:@1:40:42000050:7",
    ),
  );
  expect(await profileOf(run)).toEqual({
    "0 (up to exchange in step)": [1, 30e-9],
    "0 (up to exchange in step)>MPI_Barrier": [1, 10e-9],
  });
  const { counters } = (await run.get(PROFILE)).callPaths;
  expect(run.definitions.counters).toEqual([{ name: "PAPI_TOT_INS", accumulated: true }]);
  expect([...counters[0].exclusive].filter(Boolean).sort()).toEqual([7, 900]);
});

test("states stand in where there are no events", async () => {
  const run = await open(
    trace(2, 50, "1:@1:0:20:12", "1:@2:0:30:3", "1:@1:20:25:4", "3:@1:20:25:@2:0:30:8:0", "1:@1:25:50:1"),
  );
  expect(await profileOf(run)).toEqual({ "0 (I/O)": [1, 20e-9], "0 MPI_Send": [1, 5e-9], "1 MPI_Recv": [1, 30e-9] });
  expect(await messagesOf(run)).toMatchObject([{ sender: 0, receiver: 1, sent: 20e-9, received: 30e-9 }]);
});

test("a collective that began before a cut is not paired with the next one", async () => {
  const barrier = (task, enter, leave) => [
    `2:@${task}:${enter}:50000002:8:50100004:1`,
    `2:@${task}:${leave}:50000002:0`,
  ];
  const records = [...barrier(2, 5, 6), "2:@1:6:50000002:0", ...barrier(1, 20, 31), ...barrier(2, 30, 31)];
  const run = await open(trace(2, 31, "c:1:1:2:1:2", ...records));
  const { instances, collectives } = await run.get(COMMUNICATION);
  expect([...instances.members].map((row) => collectives.begin.get(row))).toEqual([20, 30]);
});

test.each([
  ["gzipped", (text) => gzipSync(text)],
  ["with CRLF", (text) => text.replaceAll("\n", "\r\n")],
  ["with a byte-order mark", (text) => `\ufeff${text}`],
  ["with job output above it", (text) => `Job 12 started\n1:2\n${text}`],
  ["with empty lines and spaces", (text) => text.replaceAll("\n", " \n\n")],
  ["without its last line end", (text) => text.trimEnd()],
])("a trace %s reads the same", async (_, change) => {
  const run = await open(change(EXCHANGE));
  expect(await eventsOf(run)).toEqual(await eventsOf(await open(EXCHANGE)));
  expect(run.warnings).toEqual([]);
});

describe("damage", () => {
  test("a file that is cut short gives what is there, and says so", async () => {
    const run = await open(EXCHANGE.slice(0, EXCHANGE.indexOf("2:1:1:2:1:60") + 9));
    expect(await messagesOf(run)).toHaveLength(1);
    expect(run.warnings).toMatchObject([
      { code: "incomplete-events", message: expect.stringContaining("50 ns of 100 ns") },
    ]);
  });

  test("so does a gzipped one", async () => {
    const records = Array.from({ length: 100_000 }, (_, at) => `2:@1:${at}:1000:${(at + 1) % 2}`);
    const packed = gzipSync(trace(1, 100_000, records.join("\n")));
    const run = await open(packed.subarray(0, packed.length * 0.9));
    expect((await run.get(EXTENTS)).events).toBeGreaterThan(50_000);
    expect(codes(run)).toContain("incomplete-events");
  });

  test("lines that fit no record are counted", async () => {
    const run = await open(`${EXCHANGE}2:1:1:9:1:5:1000:1\nnonsense\n`);
    expect(run.warnings).toMatchObject([{ code: "malformed-records", message: expect.stringContaining("2 lines") }]);
  });

  test("so are lines with a number that no double holds", async () => {
    const huge = "9".repeat(400);
    const run = await open(trace(1, 50, `1:@1:0:20:${huge}`, `2:@1:5:${huge}:1`, "1:@1:20:50:12"));
    expect(run.definitions.regions).toHaveLength(1);
    expect(run.warnings[0].message).toContain("skipped 2 lines");
  });

  test("a header past the limits, or a broken one, is refused", async () => {
    await expect(open("#Paraver (x):1_ns:1(1):1:1(900000000:1)\n")).rejects.toThrow("500,000 ranks and threads");
    await expect(open("#Paraver (x):1_ns:1(1):1:3(1:1)\n")).rejects.toThrow("does not list all its tasks");
  });

  test("without a .pcf file MPI functions still have their names", async () => {
    const run = await open(EXCHANGE, "");
    expect(Object.keys(await profileOf(run))).toContain("1 MPI_Wait");
    expect(codes(run)).toEqual(["missing-labels"]);
  });
});

describe.runIf(needs("shared"))("the public samples", () => {
  // From the corpus's manifest: duration, records, messages, bytes, and the time in the Running state.
  test.each([
    ["epoch-1", 21.8986591, 3468 + 4048 + 576, 576, 21176832, 21.8823628],
    ["epoch-2", 11.5283736, 6985 + 8147 + 1156, 1156, 42519104, 22.9133924],
    ["epoch-4", 6.08235221, 15007 + 17579 + 2556, 2556, 126528528, 23.6846681],
    ["epoch-8", 3.51356533, 29983 + 35114 + 5100, 5100, 214386256, 26.9020307],
    ["epoch-16", 2.33956072, 61391 + 72005 + 10556, 10556, 409233232, 35.6179157],
    ["lulesh-two-applications", 0.567453952, 1704 + 2640 + 160, 160, 12508992, 3.67222069],
    ["qsort-2004", 0.260199, undefined, 33, 1216880, 0.304498],
  ])("%s", async (name, seconds, records, messageCount, bytes, running) => {
    const run = await openRun(shared(`corpus/paraver/${name}`), { jobs: 1 });
    const { start, end, events } = await run.get(EXTENTS);
    expect((end - start) / run.ticksPerSecond).toBeCloseTo(seconds, 6);
    if (records) expect(events).toBe(records);
    const messages = await messagesOf(run);
    expect(messages.filter(({ received }) => received !== null)).toHaveLength(messageCount);
    expect(messages.reduce((sum, message) => sum + message.bytes, 0)).toBe(bytes);
    const { callPaths } = await run.get(PROFILE);
    const isUseful = (callPath) =>
      (run.definitions.regions[run.callTree.region[callPath]]?.paradigm ?? "user") === "user";
    const active = run.definitions.locations.findLastIndex(({ kind }) => kind === "thread") + 1;
    const rows = callPaths.seconds.exclusive.subarray(0, callPaths.first[active]);
    const useful = rows.reduce((sum, time, row) => sum + (isUseful(callPaths.id[row]) ? time : 0), 0);
    expect(Math.abs(useful / running - 1)).toBeLessThan(name === "qsort-2004" ? 1e-3 : 1e-6);
    expect(run.warnings.filter(({ repair }) => repair)).toEqual([]);
  });

  test("a trace that does not fit in memory reads the same", async () => {
    const path = shared("corpus/paraver/epoch-8");
    const spilled = await openRun(path, { host: nodeHost({ jobs: 1, memory: 1 }) });
    const resident = await openRun(path, { host: { ...nodeHost({ jobs: 1 }), store: new Store() } });
    expect(await profileOf(spilled)).toEqual(await profileOf(resident));
  });
});
