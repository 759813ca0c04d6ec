import { expect, test } from "vitest";
import { showRemedy } from "./navigate.js";

const imbalance = (gainSeconds, functions) => ({
  gainSeconds,
  remedy: { kind: "balance", callPath: ["main", "step", functions[0]], functions },
});
const balanced = (finding, others, isSampled) => showRemedy(finding, [finding, ...others], { isSampled })?.balance;

test("the replay of a fix evens out every function of its remedy", () => {
  expect(balanced(imbalance(1, ["solve<int, 2>", "smooth", "(outside)"]), [], false)).toBe("solve<int, 2>; smooth");
  expect(balanced(imbalance(1, ["(outside)"]), [], false)).toBeUndefined();
});

test("in a sampled run it evens out all work, unless that would mend other findings too", () => {
  const [large, small] = [imbalance(9, ["solve"]), imbalance(1, ["write"])];
  expect(balanced(large, [small], true)).toBe("main");
  expect(balanced(small, [large], true)).toBe("write");
});
