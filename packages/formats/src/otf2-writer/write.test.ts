import { spawnSync } from "node:child_process";
import path from "node:path";
import { COMMUNICATION, EventKind, EventLog, PROFILE, traceFromLogs } from "@rankscope/core";
import {
  memoryHost,
  randomPrograms,
  runFromDiagram,
  runFromPrograms,
  seededRandom,
  TraceBuilder,
} from "@rankscope/core/testing";
import { createRun, readRun } from "@rankscope/engine";
import { nodeHost } from "@rankscope/engine/node";
import { describe, expect, test } from "vitest";
import { needs, root, sample, shared, sharedFiles, temporaryFolder } from "../../../../test/support.js";
import { recordPlugin } from "../../../record/src/node/index.js";
import { eventsOf, messagesOf, profileOf } from "../export/test-views.js";
import { openRun } from "../node/index.js";
import { formatsPlugin } from "../plugin.js";
import { writeOtf2 } from "./write.js";

const plugins = [formatsPlugin];

async function roundTrip(run, folder = "written") {
  await run.export("otf2", folder);
  return readRun(folder, { host: run.host, plugins });
}

/** One event of every kind, on a plain, a reversed, a self and an inter-communicator. */
function runOfEverything(host = memoryHost()) {
  const K = EventKind;
  const logs = [new EventLog(), new EventLog(), new EventLog(), new EventLog(), new EventLog()];
  const events = [
    [K.Other],
    [K.Counter, 0, -1, 0, 2 ** 40],
    [K.Counter, 1, -1, 0, -0.25],
    [K.Enter, 0],
    [K.Launch, 0, -1, -1, 0, 2 ** 33],
    [K.Enter, 1],
    [K.Launch, 0, -1, 4, 0, -1],
    [K.Send, 1, 2, 7, 2 ** 33],
    [K.Recv, 2, 0, 0, 8],
    [K.Isend, 3, 2, 2 ** 31 - 1, 0, 2 ** 40],
    [K.IsendComplete, 0, -1, 0, 0, 2 ** 40],
    [K.IrecvRequest, 0, -1, 0, 0, 2 ** 32 - 1],
    [K.Irecv, 0, 1, 3, 16, 2 ** 32 - 1],
    [K.RequestCancelled, 0, -1, 0, 0, 9],
    [K.CollectiveBegin],
    [K.CollectiveShare, 0, 2, 0, 640],
    [K.CollectiveEnd, 1, 0, 1, 24, 0, 8],
    [K.CollectiveEnd, 3, 0, 1, 8, 0, 0],
    [K.CollectiveRequest, 0, -1, 0, 0, 5],
    [K.CollectiveComplete, 0, -1, 11, 24, 5, 24],
    [K.FileTransfer, 0, -1, 0, 100],
    [K.FileTransfer, 0, -1, 1, 200],
    ...[0, 1, 2].map((tag) => [K.RmaTransfer, 1, 2, tag, 64]),
    [K.Lock, 0, 1, 1],
    [K.Lock, 0, -1, 0],
    [K.Unlock, 0, 1],
    [K.Leave, 1],
    [K.MeasurementOff],
    [K.MeasurementOn],
    [K.BufferFlush, 0, -1, 0, 3],
    [K.Fork, 0, -1, 2],
    [K.TeamBegin, 5],
    [K.TeamEnd, 5],
    [K.Join],
    [K.Leave, 0],
    [K.Other],
  ];
  for (const [time, [kind, ...columns]] of events.entries()) logs[0].add(kind, time, ...columns);
  logs[1].add(K.TeamBegin, 31, 5);
  logs[1].add(K.TeamEnd, 32, 5);
  const definitions = {
    ranks: 3,
    locations: [
      { name: "main", kind: "thread", rank: 0 },
      { name: "worker", kind: "thread", rank: 0 },
      { name: "stream", kind: "device", rank: 0 },
      { name: "main", kind: "thread", rank: 1 },
      { name: "main", kind: "thread", rank: 2 },
    ],
    regions: [
      { name: `größe<${"T".repeat(300)}>`, paradigm: "user", role: "phase", file: "a.cpp", line: 70_000 },
      { name: "MPI_Waitall", paradigm: "mpi" },
      { name: "barrier", paradigm: "openmp", role: "barrier" },
      { name: "kernel", paradigm: "device" },
      { name: "fwrite", paradigm: "io" },
      { name: "flush", paradigm: "measurement" },
    ],
    communicators: [
      { name: "world", ranks: Int32Array.of(0, 1, 2) },
      { name: "reversed", ranks: Int32Array.of(2, 1, 0) },
      { name: "self", ranks: Int32Array.of() },
      { name: "inter", ranks: Int32Array.of(0), remoteRanks: Int32Array.of(2, 1) },
    ],
    counters: [
      { name: "PAPI_TOT_INS", accumulated: true },
      { name: "power", unit: "W", accumulated: false },
    ],
    system: { nodes: ["a", "b"], nodeOfRank: Int32Array.of(0, 1, -1) },
    rankProperties: { affinity: ["0-3", undefined, "8"] },
  };
  const data = { definitions, trace: traceFromLogs(logs, 1e9), metadata: { "job id": "42" } };
  return createRun({ path: "everything", format: "fixture", data, host, plugins });
}

test("everything in the model survives", async () => {
  const run = runOfEverything();
  const back = await roundTrip(run);
  // Some events take two records, the first of which tells only the time.
  const telling = (events) => events.filter((event, at) => !event.endsWith("Other") || at % (events.length - 1) === 0);
  expect((await eventsOf(back)).map(telling)).toEqual((await eventsOf(run)).map(telling));
  const { regions, ...rest } = run.definitions;
  expect(back.definitions).toMatchObject(rest);
  expect(back.definitions.regions.slice(0, regions.length)).toEqual(regions);
  expect(back.metadata["job id"]).toBe("42");
});

test("random programs read back with the same profile and messages", async () => {
  for (let seed = 0; seed < 40; seed++) {
    const run = runFromPrograms(randomPrograms(seed), { plugins, latency: 1e-4 });
    const back = await roundTrip(run);
    expect(await profileOf(back)).toEqual(await profileOf(run));
    expect(await messagesOf(back)).toEqual(await messagesOf(run));
  }
});

describe("a cut trace", () => {
  const diagram = `
    rank 0  (SS..SS..AA..SS..)  to 1, to 1, to 2
    rank 1  (...RR.RR.A......)  from 0, from 0
    rank 2  (J......AAA....WW)  from 0
  `;
  const cut = (selection) => roundTrip(runFromDiagram(diagram, { plugins }).narrow(selection));
  const pairs = async (run) => (await messagesOf(run)).map(({ sender, receiver }) => `${sender}>${receiver}`);

  test("drops both ends of a cut message, and a cut collective", async () => {
    const back = await cut({ from: 3, to: 10 });
    expect(await pairs(back)).toEqual(["0>1"]);
    expect((await back.get(COMMUNICATION)).collectives.length).toBe(0);
    expect(back.warnings).toMatchObject([{ code: "part-lacks-context", blind: true }]);
  });

  test("keeps a message whose receive was posted before the edge", async () => {
    const back = await cut({ from: 12 });
    expect(await pairs(back)).toEqual(["0>2"]);
    expect(back.warnings).toEqual([{ code: "partial-trace", message: "This trace is a part of a run: from 12.0 s." }]);
  });

  test("keeps a late window of a long run, with a receive that was posted long before", async () => {
    const trace = new TraceBuilder(2);
    const call = (rank, time, name, kind, ...columns) => {
      trace.enter(rank, time, name);
      trace.add(rank, kind, time, ...columns);
      trace.leave(rank, time + 0.25, name);
    };
    trace.enter(1, 0, "main");
    for (let step = 0; step < 10_000; step++) {
      if (step === 6000) trace.enter(1, step, "late");
      call(1, step, "MPI_Irecv", EventKind.IrecvRequest, 0, -1, 0, 0, step);
      // The receive of step 7000 is completed 2002 steps later.
      const tags = step === 7000 ? [] : step === 9002 ? [step, 7000] : [step];
      for (const [at, tag] of tags.entries()) {
        call(0, step + 0.25 * at, "MPI_Send", EventKind.Send, 0, 1, tag, 8);
        call(1, step + 0.25 * (at + 1), "MPI_Wait", EventKind.Irecv, 0, 0, tag, 8, tag);
      }
    }
    for (const name of ["late", "main"]) trace.leave(1, 10_000, name);
    const whole = trace.finish();
    const host = memoryHost();
    await writeOtf2(whole.narrow({ from: 9000, to: 9004 }), "part", host.outputs);
    const part = await readRun("part", { host, plugins });
    const messages = (await messagesOf(part)).map(({ tag, received }) => `${tag} ${received}`);
    expect(messages).toEqual(["9000 0.25", "9001 1.25", "9002 2.25", "7000 2.5", "9003 3.25"]);
    expect((await profileOf(part))["1 main>late>MPI_Wait"]).toEqual([5, 1.25]);
  });

  test("numbers the chosen ranks from 0", async () => {
    const back = await cut({ ranks: [0, 2] });
    expect(await pairs(back)).toEqual(["0>1"]);
    expect(back.definitions.rankProperties["original rank"]).toEqual(["0", "2"]);
    expect(back.warnings.map(({ code }) => code)).toEqual(["part-lacks-context", "ranks-renumbered"]);
  });

  test("keeps a region's calls and their callers", async () => {
    const back = await cut({ within: "MPI_Allreduce" });
    expect(Object.keys(await profileOf(back)).sort()).toEqual(
      [0, 1, 2].flatMap((at) => [`${at} main`, `${at} main>MPI_Allreduce`]),
    );
    expect((await back.get(COMMUNICATION)).instances.members.length).toBe(3);
  });

  test("has the profile of its window, and exactly the messages that lie inside", async () => {
    for (let seed = 0; seed < 40; seed++) {
      const random = seededRandom(seed);
      const whole = runFromPrograms(randomPrograms(seed), { plugins, latency: 1e-4 });
      const from = (Math.floor(random() * 500) + 0.25) / 1000;
      const to = from + Math.ceil(random() * 3000) / 1000;
      const run = whole.narrow({ from, to });
      const back = await roundTrip(run);
      expect(await profileOf(back)).toEqual(await profileOf(run));
      const inside = (await messagesOf(whole)).filter(({ sent, received }) => sent >= from && received < to);
      const shape = ({ sender, receiver, bytes, sent, received }) => [
        sender,
        receiver,
        bytes,
        (received - sent).toFixed(6),
      ];
      expect((await messagesOf(back)).map(shape)).toEqual(inside.map(shape));
      expect(back.warnings.filter(({ repair }) => repair)).toEqual([]);
    }
  });
});

describe.runIf(needs("otf2-print"))("the OTF2 library", () => {
  const print = (folder, ...flags) =>
    spawnSync("otf2-print", [...flags, path.join(folder, "traces.otf2")], { encoding: "utf8", maxBuffer: 1 << 28 });
  const accepted = { status: 0, stderr: "" };

  test("reads every kind of record as meant", async () => {
    const folder = temporaryFolder();
    await runOfEverything(nodeHost({ jobs: 1 })).export("otf2", folder);
    expect(print(folder, "--silent", "-Werror")).toMatchObject(accepted);
    const { stdout } = print(folder, "-A");
    expect(stdout).toMatch(
      /MPI_SEND .* Receiver: 0 \("main" <4>\), Communicator: "reversed" <1>, Tag: 7, Length: 8589934592/,
    );
    expect(stdout).not.toContain("INVALID");
  });

  // Scalasca 2.6 aborts if one of these does not hold.
  test.each([{}, { from: 0.05, to: 0.06 }, { ranks: [1] }, { within: "MPI_Iallreduce" }])(
    "finds what Scalasca needs in a recording narrowed by %j",
    async (selection) => {
      const folder = temporaryFolder();
      const run = await openRun(path.join(root, "packages/record/fixtures/raw-1"), {
        jobs: 1,
        plugins: [recordPlugin],
      });
      await run.narrow(selection).export("otf2", folder);
      const lines = print(folder, "-A").stdout.split("\n");
      const regions = lines.filter((line) => line.startsWith("REGION "));
      const regionOf = (line) => regions[/<(\d+)>$/.exec(line)[1]];
      for (const region of regions.filter((line) => line.includes('Aka. "MPI_')))
        expect(region).toContain('File: "MPI"');
      expect(lines.filter((line) => /^MPI_COLLECTIVE_END.*_HANDLE/.test(line))).toEqual([]);
      for (const [rank] of (selection.ranks ?? [0, 1, 2, 3]).entries()) {
        const events = lines.filter((line) => new RegExp(`^[A-Z_]+ +${rank} +\\d+ `).test(line));
        const program = /^PROGRAM_BEGIN .*Name: "(.*?)".*, 0 Arguments/.exec(events[0])[1];
        expect(regions.find((line) => line.includes(`Aka. "${program}"`))).toMatch(
          new RegExp(`Name: "${path.basename(program)}".*Role: ARTIFICIAL, Paradigm: MEASUREMENT_SYSTEM`),
        );
        expect(events.filter((line) => line.startsWith("PROGRAM_"))).toEqual([events[0], events.at(-1)]);
        const entered = events.filter((line) => line.startsWith("ENTER")).map(regionOf);
        expect(entered.flatMap((region) => /Aka\. "MPI_(Init|Finalize)/.exec(region)?.[1] ?? [])).toEqual([
          "Init",
          "Finalize",
        ]);
      }
    },
  );

  test("reads files of many chunks", async () => {
    const folder = temporaryFolder();
    const steps = Array.from({ length: 30_000 }, () => ({ compute: "step", seconds: 0.001 }));
    await runFromPrograms([steps], { plugins, host: nodeHost({ jobs: 1 }) }).export("otf2", folder);
    expect(print(folder).stdout.match(/^LEAVE .*"step"/gm)).toHaveLength(30_000);
  });

  const recordings = [sample, ...sharedFiles("recorded", /(hybrid|eztrace).*\.otf2$/).map(shared)];
  test.each(recordings)("accepts %s, whole and cut", async (recording) => {
    const run = await openRun(recording, { jobs: 1 });
    const [whole, part] = [temporaryFolder(), temporaryFolder()];
    const back = await roundTrip(run, whole);
    expect(await profileOf(back)).toEqual(await profileOf(run));
    expect(await messagesOf(back)).toEqual(await messagesOf(run));
    await run.narrow({ from: 0.1, to: 0.4, ranks: [1] }).export("otf2", part);
    for (const folder of [whole, part]) expect(print(folder, "--silent", "-Werror")).toMatchObject(accepted);
  });
});

test("a profile is refused", async () => {
  const { definitions, callTree, host } = runFromDiagram("rank 0 (..)");
  const data = { definitions, callTree, profile: await runFromDiagram("rank 0 (..)").get(PROFILE) };
  const run = createRun({ path: "p", format: "fixture", data, host, plugins });
  await expect(run.export("otf2", "out")).rejects.toThrow("this is a profile");
});
