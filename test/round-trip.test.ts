// A trace that we write gives the results of its original, and a part of one never gives other results.
// RANKSCOPE_ROUND_TRIP=all tries every trace of the reference data, which takes minutes.
import { analyze } from "@rankscope/core";
import { openRun } from "@rankscope/formats/node";
import { renderJson } from "@rankscope/report";
import { describe, expect, test } from "vitest";
import { BUILT_IN as plugins } from "../apps/cli/src/built-in.js";
import { sample, shared, sharedFiles, temporaryFolder } from "./support.js";

const analyses = new Map(plugins.flatMap((plugin) => plugin.analyses ?? []).map((one) => [one.name, one]));
const open = (path) => openRun(path, { plugins, jobs: 1 });

async function written(run) {
  const folder = temporaryFolder();
  await run.export("otf2", folder);
  return open(folder);
}

/** The JSON of a result or the refusal, without what names the file, its format or the number of its records. */
async function resultOf(run, name, original = run) {
  const text = await run.analyze(analyses.get(name)).then(
    (result) => [...renderJson(result)].join(""),
    ({ message }) => JSON.stringify({ message }),
  );
  return JSON.parse(
    text
      .replaceAll(run.path, "RUN")
      .replaceAll(original.path, "RUN")
      .replace(/\(\w+, (\S+ locations, )?\S+ events\)/, ""),
    (key, value) => {
      if (key === "warnings") return value.map(({ code, message }) => `${code}: ${message}`).sort();
      if (key === "format" || key === "events") return undefined;
      // The order of a sum may differ.
      return typeof value === "number" ? Number(value.toPrecision(10)) : value;
    },
  );
}

const SOME = /eztrace|hybrid|iallreduce|gromacs-two-cores-1|qsort|ping-pong-papi|gpu\/straggler/;
const traces = sharedFiles("", /\.(otf2|prv|prv\.gz)$|(corpus\/chrome|faults\/gpu)\/.*\.json(\.gz)?$/)
  .filter((name) => !/rank-?[1-9]/.test(name))
  .filter((name) => process.env.RANKSCOPE_ROUND_TRIP === "all" || SOME.test(name));

test.each([sample, ...traces])("%s gives the same results when written twice", { timeout: 300_000 }, async (name) => {
  const path = name === sample ? name : shared(name);
  const [original, copy] = [await open(path), await written(await written(await open(path)))];
  for (const analysis of ["profile", "messages", "summary", "waits", "causes", "counters", "devices", "io"]) {
    expect.soft(await resultOf(copy, analysis, original), analysis).toEqual(await resultOf(original, analysis));
  }
});

describe("a written part", () => {
  async function both(selection) {
    const narrowed = (await open(sample)).narrow(selection);
    return [(await open(sample)).narrow(selection), await written(narrowed), narrowed];
  }

  test("of one region has that region's profile, and the rest is no computation", async () => {
    const [narrowed, part] = await both({ within: "exchange_serial" });
    expect((await resultOf(part, "profile")).tables).toEqual((await resultOf(narrowed, "profile")).tables);
    const { regions } = (await resultOf(part.whole, "profile")).tables;
    expect(regions.find(({ region }) => region === "main").exclusiveSeconds).toBe(0);
    expect(regions[0].region).toBe("(left out)");
  });

  test("knows in Chrome's format too what it lacks", async () => {
    const file = `${temporaryFolder()}/part.json`;
    await (await open(sample)).narrow({ within: "exchange_serial" }).export("chrome", file);
    const part = await open(file);
    expect([part.selection.within, part.warnings[0].code]).toEqual(["exchange_serial", "part-lacks-context"]);
  });

  test("of some ranks says what it dropped, to its writer and to its reader", async () => {
    // Ranks 2 and 5 each exchange with one neighbour outside, in each of 100 steps, and all four join the reduction.
    const dropped = /ranks 2-5\. It lacks the partners of 400 of its sends and receives and 400 collective calls/;
    const [, part, source] = await both({ ranks: [2, 3, 4, 5] });
    for (const run of [part, source, await written(part)]) expect(run.warnings[0].message).toMatch(dropped);
    expect((await source.analyze(analyses.get("summary"))).findings[0].id).toBe("serialization");
  });

  test.each([{ within: "exchange_serial" }, { ranks: [2, 3, 4, 5] }])(
    "%j withholds causes, replays and findings",
    async (selection) => {
      const [, part] = await both(selection);
      for (const name of ["causes", "ideal", "graph"])
        expect((await resultOf(part, name)).message).toContain("needs what lies outside it");
      for (const name of ["summary", "waits"])
        expect((await part.analyze(analyses.get(name))).findings).toBeUndefined();
      expect(Object.keys((await resultOf(part, "summary")).tables)).not.toContain("account");
    },
  );

  test.each([{ within: "exchange_serial" }, { ranks: [2, 3, 4, 5] }, { steps: [11, 90] }])(
    "%j does not pass a gate against the whole run",
    async (selection) => {
      const runs = [await open(sample), (await both(selection))[1]];
      const { failure } = await analyze(analyses.get("compare"), { runs, options: { failAbove: "5%" } });
      expect(failure).toContain("is only a part of a run");
    },
  );

  test("of whole steps gives the finding and the gain that narrowing gives", async () => {
    const [wanted, found] = await Promise.all(
      (await both({ steps: [11, 90] })).slice(0, 2).map(async (run) => (await resultOf(run, "summary")).findings[0]),
    );
    expect(found.id).toBe(wanted.id);
    expect(found.gainSeconds / wanted.gainSeconds).toBeCloseTo(1, 1);
  });
});
