import { expect, test } from "vitest";
import { affordableNetworks } from "./effort.js";

const runOf = (length) => ({ trace: {}, get: async () => ({ calls: { length } }) }) as never;

test("the more MPI calls a trace has, the fewer networks are replayed unasked", async () => {
  expect(await affordableNetworks(runOf(1000))).toEqual({});
  expect(Object.keys(await affordableNetworks(runOf(1e6)))).toEqual(["latency", "bandwidth"]);
  await expect(affordableNetworks(runOf(2e7))).rejects.toThrow(/20,000,000 MPI calls.*--latency/);
});
