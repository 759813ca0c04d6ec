import { expect, test } from "vitest";
import { affordableNetworks } from "./effort.js";

/** A run of 100 s. It answers for its calls, its steps and its extents alike. */
function runOf(length, count) {
  const get = async () => ({ calls: { length }, count, start: 0, end: 100 });
  const run = { trace: {}, settings: {}, ticksPerSecond: 1, has: () => true, get };
  return Object.assign(run, { whole: run });
}

test("a long trace is replayed on a sample from its middle, or else on fewer networks", async () => {
  expect(await affordableNetworks(runOf(1000, 10), true)).toEqual({ options: {} });
  expect(await affordableNetworks(runOf(5e6, 1000), true)).toEqual({
    options: {},
    sample: { selection: { steps: [499, 502] }, name: "steps 499 to 502 of 1,000" },
  });
  expect((await affordableNetworks(runOf(5e6, 15), true)).sample.name).toBe("step 8 of 15");
  expect((await affordableNetworks(runOf(5e6, 0), true)).sample.selection).toEqual({ from: 49.8, to: 50.2 });
  expect(await affordableNetworks(runOf(5e6, 1000), false)).toEqual({
    options: { latency: expect.any(String), bandwidth: expect.any(String) },
  });
});
