import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { COMMUNICATION, EventKind, PROFILE } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { describe, expect, test } from "vitest";
import { needs, temporaryFolder } from "../../../../test/support.js";
import { formatsPlugin } from "../plugin.js";
import {
  byte,
  CHUNK_BYTES,
  clockOffset,
  denseMapping,
  enter,
  leave,
  MAPPING,
  receive,
  sampleArchive,
  send,
  sparseMapping,
} from "./test-sample.js";

const open = (files, input = "run") => readRun(input, { host: memoryHost(files), plugins: [formatsPlugin] });
const call = (from, to, region = 0) => [
  [from, enter(region)],
  [to, leave(region)],
];
const plain = () => sampleArchive({ locations: [{ events: call(1, 2) }] });

/** A line for each enter, leave, send and receive, location by location, with times as the file has them. */
async function linesOf(run, origin) {
  const lines = [];
  let location = -1;
  await run.events({
    begin: (next) => {
      location = next;
    },
    consume({ length, kind, time, ref, peer, tag, bytes }) {
      for (let at = 0; at < length; at++) {
        if (kind[at] < EventKind.Enter || kind[at] > EventKind.Recv) continue;
        const what =
          kind[at] <= EventKind.Leave ? run.definitions.regions[ref[at]].name : `${peer[at]} ${tag[at]} ${bytes[at]}`;
        const name = ["", "ENTER", "LEAVE", "MPI_SEND", "MPI_RECV"][kind[at]];
        lines.push(`${location} ${origin + BigInt(time[at])} ${name} ${what}`);
      }
    },
    end: () => undefined,
  });
  return lines;
}

function printedLines(files) {
  const folder = temporaryFolder();
  fs.mkdirSync(path.join(folder, "run/traces"), { recursive: true });
  for (const [name, bytes] of Object.entries(files)) fs.writeFileSync(path.join(folder, name), bytes);
  const text = execFileSync("otf2-print", [path.join(folder, "run/traces.otf2")], {
    encoding: "utf8",
    maxBuffer: 1 << 26,
    stdio: "pipe",
  });
  return [...text.matchAll(/^(ENTER|LEAVE|MPI_SEND|MPI_RECV) +(\d+) +(\d+) +(.*)$/gm)]
    .sort((a, b) => a[2] - b[2])
    .map(([, name, location, time, rest]) => {
      const what = /^Region: "(.*)"/.exec(rest) ?? /<(\d+)>\).*Tag: (\d+), Length: (\d+)/.exec(rest);
      return `${location} ${time} ${name} ${what.slice(1).join(" ")}`;
    });
}

const LATE = 2n ** 62n + 1n;
const CALLS = 25_000;
const LONG_NAMES = ["a", "b", "c"].map((letter) => letter.repeat(100_000));

/** Each has an offset, so that our times are those of the file less that. */
const CASES = {
  "numbers of every width": [
    {
      locations: [
        {
          events: [
            [2, send(1, 0, 0, 0)],
            [3, send(1, 0, 258, 66_051)],
            [4, send(1, 0, 2 ** 31 - 1, 2 ** 40 + 5)],
          ],
        },
        { events: [[2 ** 32 + 7, receive(0, 0, 255, 2 ** 24)]] },
      ],
    },
    [
      "0 2 MPI_SEND 1 0 0",
      "0 3 MPI_SEND 1 258 66051",
      "0 4 MPI_SEND 1 2147483647 1099511627781",
      "1 4294967303 MPI_RECV 0 255 16777216",
    ],
  ],
  "timestamps that a double cannot hold": [
    { offset: LATE, locations: [{ events: call(LATE + 1n, LATE + 2n) }] },
    [`0 ${LATE + 1n} ENTER main`, `0 ${LATE + 2n} LEAVE main`],
  ],
  "events and definitions in several chunks": [
    {
      regions: LONG_NAMES.concat("f"),
      locations: [{ events: Array.from({ length: CALLS }, (_, k) => call(2 * k + 1, 2 * k + 2, 3)).flat() }],
    },
    Array.from({ length: 2 * CALLS }, (_, k) => `0 ${k + 1} ${k % 2 ? "LEAVE" : "ENTER"} f`),
  ],
  "dense and sparse mapping tables, each for its own location": [
    {
      regions: ["a", "b", "c"],
      communicators: [[[2, 0]]],
      locations: [
        {
          definitions: [denseMapping(MAPPING.region, [2, 0]), denseMapping(MAPPING.comm, [1])],
          events: [...call(1, 2, 0), ...call(3, 4, 1), [5, send(0, 0, 0, 8)]],
        },
        {
          definitions: [sparseMapping(MAPPING.region, [[70_000, 1]])],
          events: [...call(1, 2, 70_000), ...call(3, 4, 0)],
        },
        { events: [...call(1, 2, 1), [5, send(0, 0, 0, 8)]] },
      ],
    },
    [
      ...["0 1 ENTER c", "0 2 LEAVE c", "0 3 ENTER a", "0 4 LEAVE a", "0 5 MPI_SEND 2 0 8"],
      ...["1 1 ENTER b", "1 2 LEAVE b", "1 3 ENTER a", "1 4 LEAVE a"],
      ...["2 1 ENTER b", "2 2 LEAVE b", "2 5 MPI_SEND 0 0 8"],
    ],
  ],
  "clock offsets, interpolated between their times and extended past them": [
    {
      locations: [
        {
          definitions: [clockOffset(1000, -100), clockOffset(2000, 100), clockOffset(3000, 0)],
          events: [...call(500, 1500), ...call(2500, 4000)],
        },
        { definitions: [clockOffset(1000, 7), clockOffset(2000, 7)], events: call(500, 1500) },
        { definitions: [clockOffset(1000, 7)], events: call(500, 1500) },
      ],
    },
    [
      ...["0 300 ENTER main", "0 1500 LEAVE main", "0 2550 ENTER main", "0 3900 LEAVE main"],
      ...["1 507 ENTER main", "1 1507 LEAVE main", "2 500 ENTER main", "2 1500 LEAVE main"],
    ],
  ],
  "peers on an inter-communicator, which are those of the other side": [
    {
      communicators: [
        [
          [2, 0],
          [3, 1],
        ],
      ],
      locations: [
        { events: [[1, send(0, 1, 0, 8)]] },
        { events: [[2, receive(0, 1, 0, 4)]] },
        { events: [[1, send(1, 1, 0, 4)]] },
        { events: [[2, receive(1, 1, 0, 8)]] },
      ],
    },
    ["0 1 MPI_SEND 3 0 8", "1 2 MPI_RECV 2 0 4", "2 1 MPI_SEND 1 0 4", "3 2 MPI_RECV 0 0 8"],
  ],
  "attribute lists, and records and fields of a later version": [
    {
      locations: [
        {
          events: [
            [1, [6, 1, 0, byte(4), 12], enter(0)],
            [2, [200, "x".repeat(300)]],
            [3, [...send(0, 0, 1, 2), 13, 0]],
            [4, leave(0)],
          ],
        },
      ],
      edit: (definitions) => [
        ...definitions.map((record) => (record[0] === 15 ? [...record, 99] : record)),
        [200, "later"],
      ],
    },
    ["0 1 ENTER main", "0 3 MPI_SEND 0 1 2", "0 4 LEAVE main"],
    ["unknown-records"],
  ],
};

const hasOracle = needs("otf2-print");
describe.each(["little", "big"])("a %s-endian archive", (order) => {
  describe.each(Object.keys(CASES))("with %s", (name) => {
    const [sample, expected, warnings = []] = CASES[name];
    const { offset = 1n } = sample;
    const files = () => sampleArchive({ ...sample, offset, bigEndian: order === "big" });

    test("is read", async () => {
      const run = await open(files());
      expect((await linesOf(run, offset)).join("\n")).toBe(expected.join("\n"));
      expect((await run.get(EXTENTS)).events).toBe(sample.locations.flatMap(({ events }) => events).length);
      expect(run.warnings.map(({ code }) => code)).toEqual(warnings);
    });

    test.runIf(hasOracle)("means the same to otf2-print", () => {
      expect(printedLines(files()).join("\n")).toBe(expected.join("\n"));
    });
  });
});

test("messages on an inter-communicator are matched", async () => {
  const run = await open(sampleArchive(Object.entries(CASES).find(([name]) => name.includes("inter-comm"))[1][0]));
  const { sends, receives } = await run.get(COMMUNICATION);
  expect([0, 2].map((rank) => sends.receive.get(sends.first[rank]))).toEqual([receives.first[3], receives.first[1]]);
});

/** Calls and nanoseconds by rank and region. */
async function profileOf(run) {
  const { regions } = await run.get(PROFILE);
  return run.definitions.locations.flatMap(({ rank, kind }, location) =>
    Array.from(regions.id.subarray(regions.first[location], regions.first[location + 1]), (region, k) => {
      const nanoseconds = Math.round(regions.seconds.inclusive[regions.first[location] + k] * 1e9);
      return `${kind} of rank ${rank}: ${run.definitions.regions[region].name} ${nanoseconds}`;
    }),
  );
}

test("definitions may come twice and in any order, and their event counts may be wrong", async () => {
  const miscount = (record) => (record[0] === 14 ? record.with(4, record[1] * 1000) : record);
  const edit = (definitions) => [...definitions, ...definitions].map(miscount).reverse();
  const run = await open(
    sampleArchive({ regions: ["f", "f"], edit, locations: [{ events: call(1, 3, 0) }, { events: call(1, 6, 1) }] }),
  );
  expect(await profileOf(run)).toEqual(["thread of rank 0: f 2", "thread of rank 1: f 5"]);
  expect(run.definitions.regions.filter(({ name }) => name === "f")).toHaveLength(1);
  expect(run.warnings).toEqual([]);
});

test("without MPI processes are the ranks, and a GPU stream belongs to the one that made it", async () => {
  const locations = [{ events: call(1, 3) }, { events: call(1, 6) }, { events: call(2, 9, 1), streamOf: 1 }];
  const run = await open(sampleArchive({ withoutMpi: true, regions: ["main", "kernel"], locations }));
  expect(run.definitions.ranks).toBe(2);
  expect(await profileOf(run)).toEqual([
    "thread of rank 0: main 2",
    "thread of rank 1: main 5",
    "device of rank 1: kernel 7",
  ]);
});

test.each([CHUNK_BYTES - 1, CHUNK_BYTES, CHUNK_BYTES + 18, 2 * CHUNK_BYTES + 100])(
  "a file of three chunks that is cut at %i keeps the events before that",
  async (length) => {
    const files = sampleArchive(CASES["events and definitions in several chunks"][0]);
    const run = await open({ ...files, "run/traces/0.evt": files["run/traces/0.evt"].subarray(0, length) });
    // An event takes 12 bytes here, and a chunk's header and padding less than three events.
    expect(length / 12 - (await run.get(EXTENTS)).events).toBeLessThan(3 * Math.ceil(length / CHUNK_BYTES));
    expect(run.warnings[0].message).toContain("0.evt is damaged: it is cut short");
  },
);

describe("the archive is found", () => {
  test.each(["run/traces.otf2", "run/traces", "run/traces/0.evt"])("from %s", async (input) => {
    const run = await open(plain(), input);
    expect([run.format, ...(await profileOf(run))]).toEqual(["otf2", "thread of rank 0: main 1"]);
  });

  test("from a renamed anchor", async () => {
    const { "run/traces.otf2": anchor, ...rest } = plain();
    expect(await profileOf(await open({ ...rest, "run/día 2.bin": anchor }))).toEqual(["thread of rank 0: main 1"]);
  });
});

describe("an archive is refused", () => {
  const without = (pattern) => Object.fromEntries(Object.entries(plain()).filter(([name]) => !pattern.test(name)));
  const withAnchorByte = (at, value) => ({ ...plain(), "run/traces.otf2": plain()["run/traces.otf2"].with(at, value) });
  const edited = (edit) => sampleArchive({ locations: [{ events: call(1, 2) }], edit });

  test.each([
    ["that a killed run left without its anchor", without(/traces\.(otf2|def)/), /killed before the trace was written/],
    ["without definitions", without(/traces\.def/), /traces\.def, are missing/],
    ["without events", without(/traces\//), /folder of event files is missing/],
    ["of a later major version", sampleArchive({ version: 4, locations: [] }), /OTF2 4\.0\.0 is newer/],
    ["that claims chunks of a terabyte", withAnchorByte(17, 1), /chunk size is not 256 KiB to 16 MiB/],
    ["in SIONlib containers", withAnchorByte(28, 2), /SCOREP_TRACING_USE_SION=false/],
    [
      "whose group claims a billion members",
      edited((all) => [...all, [18, 9, 0, byte(0), 1e9]]),
      /list is longer than its record/,
    ],
    ["without a clock", edited((all) => all.slice(1)), /clock's resolution/],
  ])("%s", async (_, files, message) => {
    await expect(open(files)).rejects.toThrow(message);
  });
});
