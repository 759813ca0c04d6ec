import { setTimeout as sleep } from "node:timers/promises";
import { COMMUNICATION, key, PROFILE, portable } from "@rankscope/core";
import { memoryHost, runFromDiagram } from "@rankscope/core/testing";
import { expect, test } from "vitest";

const nothing = portable(import.meta.url, "test/nothing", () => ({
  begin() {},
  consume() {},
  end: () => ({ tables: {}, value: 0 }),
}));
const SLOW = key("test/slow");

/** The passes that it takes to get `keys`, when SLOW is provided by `compute`. */
async function passesFor(keys, compute) {
  const passes = [];
  const host = { ...memoryHost(), onPass: (collectors) => passes.push(collectors.toSorted()) };
  const plugins = [{ name: "slow", providers: [{ key: SLOW, collects: () => true, compute }] }];
  const run = runFromDiagram("rank 0 .SS. to 1\nrank 1 .RR. from 0", { host, plugins });
  await Promise.allSettled(keys.map((one) => run.get(one)));
  return passes;
}

test("keys that are asked for together share a pass, however long one takes to hand in its collector", async () => {
  const compute = async (_, collect) => {
    await sleep(30);
    return collect(nothing, null);
  };
  expect(await passesFor([PROFILE, SLOW, COMMUNICATION], compute)).toEqual([
    ["engine/operations", "engine/profile", "test/nothing"],
  ]);
});

test.each([
  ["fails", () => Promise.reject(new Error("broken"))],
  ["has nothing to collect", async () => null],
])("a provider that %s does not hold the pass up", async (_, compute) => {
  expect(await passesFor([SLOW, COMMUNICATION], compute)).toEqual([["engine/operations"]]);
});
