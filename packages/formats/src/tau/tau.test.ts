import { PROFILE } from "@rankscope/core";
import { CALL_PATH_DETAIL, MESSAGE_PAIRS, MESSAGE_TOTALS, USER_EVENTS } from "@rankscope/core/internal";
import { gzipSync } from "fflate";
import { describe, expect, test } from "vitest";
import { callPathTotals, openFiles, providedRows, regionTotals, UNTIDY, warningCodes } from "../profiles/testing.js";
import { packed, TIMERS } from "./test-sample.js";

/** A timer is [name, calls, exclusive, inclusive, group], in seconds or millions of counts. */
function threadFile(timers, { metric = "_MULTI_TIME", metadata = {}, events = [] } = {}) {
  const attributes = Object.entries(metadata).map(
    ([name, value]) => `<attribute><name>${name}</name><value>${value}</value></attribute>`,
  );
  return [
    `${timers.length} templated_functions${metric}`,
    `# Name Calls Subrs Excl Incl ProfileCalls # <metadata>${attributes.join("")}</metadata>`,
    ...timers.map(
      ([name, calls, exclusive, inclusive, group = "TAU_USER"]) =>
        `"${name}" ${calls} 0 ${exclusive * 1e6} ${(inclusive * 1e6).toExponential(6)} 0 GROUP="${group}" `,
    ),
    "0 aggregates",
    ...(events.length > 0
      ? [`${events.length} userevents`, "# eventname numevents max min mean sumsqr", ...events]
      : []),
    "",
  ].join("\n");
}

const PATHS = {
  "(outside)": [0, 10, 0],
  main: [1, 10, 1],
  "main > solve": [2, 6, 4],
  "main > solve > MPI_Wait": [4, 2, 2],
  "main > MPI_Wait": [1, 3, 3],
};
const one = (timers, options) => openFiles({ "profile.0.0.0": threadFile(timers, options) });

describe("profile.N.C.T", () => {
  test("call paths and totals are both kept, and neither is counted twice", async () => {
    const run = await one(TIMERS);
    expect(await callPathTotals(run)).toEqual(PATHS);
    expect(await regionTotals(run)).toEqual({ main: [1, 10, 1], solve: [2, 6, 4], MPI_Wait: [5, 5, 5] });
    expect(run.definitions.regions[0]).toEqual({ name: "main", paradigm: "user", file: "a.c", line: 3 });
    expect(run.has(CALL_PATH_DETAIL)).toBe(false);
  });

  test("ranks and threads are in numerical order, each on its host, whichever file is given", async () => {
    const files = {};
    for (let rank = 0; rank < 11; rank++) {
      files[`run/profile.${rank}.0.0`] = threadFile([["main", 1, rank, rank]], {
        metadata: { Hostname: `n${rank >> 3}` },
      });
    }
    files["run/profile.2.0.1"] = threadFile([["main", 1, 50, 50]]);
    const run = await openFiles(files, "run/profile.7.0.0");
    expect([...(await run.get(PROFILE)).regions.seconds.inclusive]).toEqual([0, 1, 2, 50, 3, 4, 5, 6, 7, 8, 9, 10]);
    expect(run.definitions.system).toEqual({
      nodes: ["n0", "n1"],
      nodeOfRank: Int32Array.of(0, 0, 0, 0, 0, 0, 0, 0, 1, 1, 1),
    });
  });

  test("a PAPI metric is counts, not microseconds", async () => {
    const run = await one(
      [
        ["main", 1, 2, 3],
        ["f", 1, 1, 1],
      ],
      { metric: "_MULTI_PAPI_FP_OPS" },
    );
    expect(run.definitions.counters).toEqual([{ name: "PAPI_FP_OPS", accumulated: true }]);
    expect((await run.get(PROFILE)).regions.seconds).toBeNull();
    expect((await regionTotals(run, 0)).main).toEqual([1, 3e6, 2e6]);
  });

  test.each(["run", "run/MULTI__TIME", "run/MULTI__PAPI_TOT_INS/profile.0.0.0"])(
    "MULTI__ folders are one run, given as %s",
    async (path) => {
      const counts = [
        ["f", 3, 7, 7],
        ["main", 1, 2, 9],
      ];
      const files = {
        "run/MULTI__PAPI_TOT_INS/profile.0.0.0": threadFile(counts, { metric: "_MULTI_PAPI_TOT_INS" }),
        "run/MULTI__TIME/profile.0.0.0": threadFile([
          ["main", 1, 1, 5],
          ["f", 3, 4, 4],
        ]),
      };
      const run = await openFiles(files, path);
      expect(await regionTotals(run)).toEqual({ main: [1, 5, 1], f: [3, 4, 4] });
      expect(await regionTotals(run, 0)).toEqual({ main: [1, 9e6, 2e6], f: [3, 7e6, 7e6] });
    },
  );

  test("paths of depth 2 are joined where there is one way, and never guessed", async () => {
    const run = await one([
      ...[
        ["main", 1, 1, 10],
        ["a", 1, 1, 4],
        ["b", 1, 1, 5],
        ["halo", 2, 1, 7],
        ["MPI_Recv()", 2, 6, 6],
      ],
      ...[
        ["halo => MPI_Recv()", 2, 6, 6],
        ["a => halo", 1, 0.5, 3],
        ["b => halo", 1, 0.5, 4],
      ],
      ...[
        ["main => a", 1, 1, 4],
        ["main => b", 1, 1, 5],
      ],
    ]);
    expect(await callPathTotals(run)).toEqual({
      "(outside)": [0, 10, 0],
      main: [1, 10, 1],
      "main > a": [1, 4, 1],
      "main > b": [1, 5, 1],
      "main > a > halo": [1, 3, 0.5],
      "main > b > halo": [1, 4, 0.5],
      "… > halo > MPI_Recv": [2, 6, 6],
    });
    expect(await run.get(CALL_PATH_DETAIL)).toBe("truncated");
    expect(warningCodes(run)).toEqual(["truncated-call-paths"]);
  });

  test("recursion is not counted twice", async () => {
    const run = await one([
      ["main", 1, 1, 4],
      ["f", 3, 3, 3],
      ["main => f", 1, 1, 3],
      ["f => f", 2, 2, 3],
    ]);
    expect((await regionTotals(run)).f).toEqual([3, 3, 3]);
    expect((await callPathTotals(run))["(outside)"]).toEqual([0, 4, 0]);
  });

  test("phases are regions with their functions under them", async () => {
    const phase = "TAU_USER | TAU_PHASE";
    const run = await one([
      ...[
        ["main", 1, 1, 6, phase],
        ["step [1]", 1, 0, 2, phase],
        ["step [2]", 1, 0, 3, phase],
        ["f", 2, 5, 5],
      ],
      ...[
        ["main => step [1]", 1, 0, 2],
        ["main => step [2]", 1, 0, 3],
        ["step [1] => f", 1, 2, 2],
        ["step [2] => f", 1, 3, 3],
      ],
    ]);
    expect(await run.get(CALL_PATH_DETAIL)).toBe("phases");
    expect(run.definitions.regions.filter(({ role }) => role === "phase")).toHaveLength(3);
    expect((await callPathTotals(run))["main > step [2] > f"]).toEqual([1, 3, 3]);
  });

  test("samples divide their timer's time, but MPI keeps its own; call sites and parameters repeat it", async () => {
    const run = await one([
      ...[
        ["main", 1, 4, 6],
        ["MPI_Recv()", 1, 2, 2],
        ["[CONTEXT] main", 5, 0, 5],
      ],
      ["main => [CONTEXT] main => [SAMPLE] f [{a.c} {7}]", 3, 3, 3],
      ["main => [CONTEXT] main => [UNWIND] g => [SAMPLE] f [{a.c} {8}]", 2, 2, 2],
      ["[SAMPLE] f [{a.c} {7}]", 3, 3, 3],
      ["MPI_Recv() => [CONTEXT] MPI_Recv() => [SAMPLE] poll", 2, 2, 2],
      ["[CALLSITE] MPI_Recv() [@] [main] [{a.c} {9}]", 1, 2, 2],
      ["MPI_Recv() [ <message size> = <8> ]", 1, 2, 2],
    ]);
    // Five seconds of samples in a timer of four are scaled by 0.8.
    expect(await regionTotals(run)).toEqual({
      main: [1, 6, 0],
      MPI_Recv: [1, 2, 2],
      "[SAMPLE] f @a.c:7": [3, 2.4, 2.4],
      "[SAMPLE] f @a.c:8": [2, 1.6, 1.6],
    });
  });

  test("overloads and loops stay apart, a throttled function is one, and names may hold quotes", async () => {
    const names = [
      "int grid::Send(grid *) [{g.C} {1,1}-{2,1}]",
      "void put(int) [{g.C} {5,1}-{6,1}]",
      "void put(double) [{g.C} {8,1}-{9,1}]",
      "Loop: SOLVE [{s.f90} {4,3}-{8,7}]",
      "MPI_Irecv() [THROTTLED]",
      "MPI_Irecv()",
      'read "mesh" 2',
    ];
    const run = await one(names.map((name) => [name, 1, 1, 1]));
    expect(Object.keys(await regionTotals(run))).toEqual([
      "grid::Send",
      "put @g.C:5",
      "put @g.C:8",
      "Loop: SOLVE @s.f90:4",
      "MPI_Irecv",
      'read "mesh" 2',
    ]);
    expect(run.warnings[0].message).toContain("MPI_Irecv");
  });

  test("user events give message sizes and the communication matrix", async () => {
    const events = [
      '"Message size for all-reduce" 4 16 8 10 448',
      '"Message size for all-reduce : main => MPI_Allreduce()  " 4 16 8 10 448',
      '"[GROUP=MAX_MARKER] Message size for all-reduce" 1 16 16 16 256',
      '"Message size sent to node 1" 2 30 10 20 1000',
    ];
    const timers = [["MPI_Allreduce()", 4, 1, 1]];
    const run = await openFiles({
      "profile.0.0.0": threadFile(timers, { events }),
      "profile.1.0.0": threadFile(timers),
    });
    expect(await providedRows(run, MESSAGE_TOTALS)).toMatchObject([
      { rank: 0, region: 0, messages: 4, bytes: 40, minBytes: 8, maxBytes: 16 },
    ]);
    expect(await providedRows(run, MESSAGE_PAIRS)).toEqual([{ sender: 0, receiver: 1, messages: 2, bytes: 40 }]);
    expect((await run.get(USER_EVENTS)).names).toHaveLength(3);
  });

  test.each(Object.keys(UNTIDY))("%s changes nothing", async (name) => {
    const run = await openFiles({ "my run é/profile.0.0.0": UNTIDY[name](threadFile(TIMERS)) });
    expect(await callPathTotals(run)).toEqual(PATHS);
  });

  test("a file cut anywhere among its timers leaves its rank out, and says so", async () => {
    const whole = threadFile(TIMERS);
    for (let length = 0; length < whole.indexOf("\n0 aggregates"); length += 7) {
      const run = await openFiles({ "profile.0.0.0": whole, "profile.1.0.0": whole.slice(0, length) });
      expect(warningCodes(run)).toEqual(["damaged-profile", "missing-ranks"]);
      expect(await callPathTotals(run)).toEqual(PATHS);
    }
  });

  test.each([
    [{ "profile.0.0.0": "4000000000 templated_functions\n" }, /too short for the 4000000000 timers/],
    [{ "profile.900000000.0.0": threadFile(TIMERS) }, /ranks and threads, which is the limit/],
    [{ "profile.0.0.0": threadFile(TIMERS), "MULTI__TIME/profile.0.0.0": threadFile(TIMERS) }, /different runs/],
  ])("what cannot be read is refused with its cause (%#)", async (files, message) => {
    await expect(openFiles(files)).rejects.toThrow(message);
  });
});

describe("tauprofile.xml", () => {
  const events = TIMERS.map(
    ([name], id) => `<event id="${id}"><name><![CDATA[${name}]]></name><group>A</group></event>`,
  );
  const rows = TIMERS.map(
    ([, calls, exclusive, inclusive], id) => `${id} ${calls} 0 7 7 ${exclusive}e6 ${inclusive}e6`,
  ).join("\n");
  const thread = (rank, metadata) => `<profile_xml><thread id="${rank}.0" node="${rank}" context="0" thread="0">
    <metadata>${metadata}</metadata></thread>
    <profile thread="${rank}.0"><interval_data metrics="0 1 ">\n${rows}\n</interval_data></profile></profile_xml>\n\0`;
  const xml = [
    `<profile_xml><definitions thread="*"><metric id="0"><name>PAPI_TOT_CYC</name></metric>
    <metric id="1"><name>TIME</name></metric>${events.join("\n")}</definitions></profile_xml>`,
    thread(0, "<attribute><name>Hostname</name><value>a&amp;b</value></attribute>"),
    thread(1, ""),
    `<profile_xml><derivedprofile derivedentity="total"><derivedinterval_data metrics="0 1 ">\n${rows}
    </derivedinterval_data></derivedprofile></profile_xml>`,
  ].join("\n");

  test.each([xml, gzipSync(new TextEncoder().encode(xml))])("derived profiles are no ranks (%#)", async (content) => {
    const run = await openFiles({ "any name": content });
    expect((await callPathTotals(run))["main > solve"]).toEqual([4, 12, 8]);
    // Later ranks list only the metadata that differs from the first's.
    expect(run.definitions.system).toEqual({ nodes: ["a&b"], nodeOfRank: Int32Array.of(0, 0) });
  });

  test("a file cut short keeps its whole threads", async () => {
    const run = await openFiles({ "tauprofile.xml": xml.slice(0, xml.indexOf('<profile thread="1.0">') + 70) });
    expect(await callPathTotals(run)).toEqual(PATHS);
    expect(warningCodes(run)).toContain("damaged-profile");
  });

  test("entities are not expanded", async () => {
    const declared = `<!DOCTYPE a [<!ENTITY big "xxxxxxxx">]>\n${xml.replace("a&amp;b", "&big;")}`;
    await expect(openFiles({ "tauprofile.xml": declared })).rejects.toThrow(/XML entities/);
    await expect(openFiles({ "tauprofile.xml": xml.replace("a&amp;b", "&big;") })).rejects.toThrow(/undefined entity/);
  });
});

describe(".ppk", () => {
  test("it holds the same as the text files", async () => {
    const run = await openFiles({ "a.ppk": gzipSync(packed()) });
    expect(await callPathTotals(run)).toEqual(PATHS);
    expect(await providedRows(run, USER_EVENTS)).toEqual([
      { event: 0, location: 0, count: 2, min: 1, max: 3, mean: 2, sumOfSquares: 10 },
    ]);
    expect([run.metadata.Executable, run.definitions.system.nodes]).toEqual(["a.out", ["n1"]]);
  });

  test.each([
    [packed(3), /newer than this reader/],
    [packed(1, 2e9), /claims 2000000000 functions/],
    [packed().subarray(0, 400), /cut short/],
  ])("what cannot be read is refused with its cause (%#)", async (bytes, message) => {
    await expect(openFiles({ "a.ppk": gzipSync(bytes) })).rejects.toThrow(message);
  });
});
