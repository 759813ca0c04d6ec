import { expect, test } from "vitest";
import { memoryHost } from "../testing/index.js";
import { loadMachine, mesh, torus } from "./index.js";

const load = (text) => loadMachine("m.json", memoryHost({ "m.json": text }).files);

test("Blue Gene/Q is built in, with a peak of 204.8 GFLOP/s a node", async () => {
  const { cores, clock, flopsPerCycle, network } = await loadMachine("BlueGene/Q", memoryHost().files);
  expect(cores * clock * flopsPerCycle).toBe(204.8e9);
  expect(network.dimensions.map(({ size }) => size)).toEqual([4, 4, 4, 4, 2]);
});

test("a file and an object give the same machine, in base units", async () => {
  const given = { cores: 64, clock: "2.45 GHz", memoryBandwidth: "200GB/s", network: { bandwidth: "100Gb/s" } };
  const expected = { cores: 64, clock: 2.45e9, memoryBandwidth: 2e11, network: { bandwidth: 12.5e9 } };
  expect(await load(`\uFEFF${JSON.stringify(given)}\r\n`)).toEqual(expected);
  expect(await loadMachine(given, memoryHost().files)).toEqual(expected);
});

test.each([
  ['{"core": 4}', /m.json: there is no field "core". Did you mean "cores"/],
  ['{"clock": 2.4}', /m.json: clock: "2.4" is not a clock rate/],
  ['{"memoryBandwidth": 200}', /memoryBandwidth: give a rate with its unit/],
  ['{"network": {"torus": "4x0"}}', /network.torus: "4x0" is not a shape/],
  ['{"schema": 2, "sockets": 2}', /newer rankscope/],
  ["cores = 4", /m.json: not JSON/],
])("%s is refused with its cause", (text, message) => expect(load(text)).rejects.toThrow(message));

test("a shape says which dimensions wrap", () => {
  expect(torus().parse("4X2m")).toEqual([
    { size: 4, wraps: true },
    { size: 2, wraps: false },
  ]);
  expect(mesh().parse([3])).toEqual([{ size: 3, wraps: false }]);
  expect(torus().safeParse("4096x4096").success).toBe(false);
});
