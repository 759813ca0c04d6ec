import { expect, test } from "vitest";
import { mergeFindings } from "./merge.js";

const traced = { id: "load-imbalance", callPath: ["main", "solve"], ranks: [2, 5], advice: "Spread it.", evidence: [] };
const counted = { id: "imbalance-of-speed", callPath: ["solve"], ranks: [5], title: "Slower.", advice: "Pin it." };

test("counters that explain a traced imbalance join its finding", () => {
  expect(mergeFindings([counted, traced])).toEqual([{ ...traced, advice: "Pin it.", evidence: ["Slower."] }]);
});

test.each([{ callPath: ["smooth"] }, { ranks: [0] }])("an imbalance with other %o stays a finding", (other) => {
  expect(mergeFindings([traced, { ...counted, ...other }])).toHaveLength(2);
});
