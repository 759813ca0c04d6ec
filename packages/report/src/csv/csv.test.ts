import { table } from "@rankscope/core";
import { expect, test } from "vitest";
import { renderCsv } from "./index.js";

const csv = (columns, rows) => [...renderCsv(table("t", "T", columns, rows))].join("");

test("numbers keep their precision, lists are joined, and an unknown value is empty", () => {
  const columns = { callPath: "callPath", ranks: "ranks", seconds: { unit: "seconds", detail: true } };
  const rows = [
    { callPath: ["main", "halo"], ranks: [2, 5], seconds: -0.123456789012 },
    { callPath: null, ranks: [0], seconds: Number.NaN },
  ];
  expect(csv(columns, rows)).toBe("callPath,ranks,seconds\nmain > halo,2 5,-0.123456789012\n,0,\n");
});

test.each([
  ["f<a, b>", '"f<a, b>"'],
  ['operator""_km', '"operator""""_km"'],
  ["=SUM(A1)", `"'=SUM(A1)"`],
  ["@main", `"'@main"`],
  ["a\nb\x1b", "a\\x0ab\\x1b"],
  ["énergie", "énergie"],
])("the name %j stays one cell of text", (region, field) => {
  expect(csv({ region: "text", calls: "count" }, [{ region, calls: 1 }])).toBe(`region,calls\n${field},1\n`);
});

test.each([0, 2048, 5000])("all of %i rows are there", (length) => {
  const ranks = [...Array(length).keys()];
  const text = csv(
    { rank: "rank" },
    ranks.map((rank) => ({ rank })),
  );
  expect(text).toBe(`${["rank", ...ranks].join("\n")}\n`);
});
