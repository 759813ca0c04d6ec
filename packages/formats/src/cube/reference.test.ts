import fs from "node:fs";
import path from "node:path";
import { PROFILE, ROOT } from "@rankscope/core";
import { describe, expect, test } from "vitest";
import { needs, sample, shared, sharedFiles } from "../../../../test/support.js";
import { openRun } from "../node/index.js";
import { callPathTotals } from "../profiles/testing.js";

async function expectSameAsTrace(folder) {
  const open = async (name) => callPathTotals(await openRun(path.join(folder, name), { jobs: 1 }));
  const [{ "(outside)": _, ...profile }, { "(outside)": __, ...trace }] = [
    await open("profile.cubex"),
    await open("traces.otf2"),
  ];
  expect(Object.keys(profile).sort()).toEqual(Object.keys(trace).sort());
  for (const [callPath, [calls, ...seconds]] of Object.entries(trace)) {
    expect(profile[callPath][0], callPath).toBe(calls);
    for (const [at, expected] of seconds.entries()) {
      expect(Math.abs(profile[callPath][1 + at] - expected), callPath).toBeLessThanOrEqual(0.01 * expected);
    }
  }
}

test("our sample's profile agrees with its trace", () => expectSameAsTrace(sample));

describe.runIf(needs("shared"))("reference data", () => {
  const profiles = [...sharedFiles("recorded", /profile\.cubex$/), ...sharedFiles("corpus/otf2", /profile\.cubex$/)];
  test.each(profiles)("%s agrees with the trace beside it", (file) => expectSameAsTrace(path.dirname(shared(file))));

  test.each(sharedFiles("corpus/cubex", /excl\.csv$/))(
    "%s is reproduced for every call path and rank",
    async (file) => {
      const folder = path.dirname(shared(file));
      const cubex = fs.readdirSync(folder).find((name) => name.endsWith(".cubex"));
      const run = await openRun(folder, { jobs: 1 });
      const { first, id, calls, seconds, counters } = (await run.get(PROFILE)).callPaths;
      const [header, ...rows] = fs
        .readFileSync(shared(file), "utf8")
        .trim()
        .split("\n")
        .map((line) => line.split(","));
      // Call paths are numbered in the order of the file's call nodes, but an artificial root is ROOT itself.
      const nodes = [...fs.readFileSync(path.join(folder, cubex), "latin1").matchAll(/<cnode id="(\d+)"/g)];
      const callPaths = new Map(nodes.map(([, node], at) => [Number(node), at + run.callTree.length - nodes.length]));
      const columns = [["time", seconds], ...run.definitions.counters.map(({ name }, at) => [name, counters[at]])];
      for (const [node, location, ...values] of rows.map((row) => row.map(Number))) {
        const row = id.subarray(0, first[location + 1]).indexOf(callPaths.get(node), first[location]);
        const expected = (name) => values[header.indexOf(name) - 2];
        if (callPaths.get(node) !== ROOT) expect(calls[row] ?? 0).toBe(expected("visits"));
        for (const [name, { exclusive }] of columns) {
          // The exports have six digits of time.
          expect(Math.abs((exclusive[row] ?? 0) - expected(name)), `${name} of ${node}`).toBeLessThanOrEqual(
            name === "time" ? 1e-5 * expected(name) + 1e-9 : 0,
          );
        }
      }
    },
  );
});
