import { expect, test } from "vitest";
import { canReplayFix } from "./navigate.js";

test("a sampled run offers the replay of its main imbalance alone, since that evens out all work", () => {
  const all = [9, 1].map((gainSeconds) => ({ gainSeconds, remedy: { kind: "balance", callPath: ["main"] } }));
  const offered = (isSampled) => all.map((finding) => canReplayFix(finding, all, { canReplay: true, isSampled }));
  expect(offered(false)).toEqual([true, true]);
  expect(offered(true)).toEqual([true, false]);
});
