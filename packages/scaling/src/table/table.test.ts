import { analyze, rowsOf } from "@rankscope/core";
import { memoryHost, seededRandom } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { scale } from "../index.js";

const RANKS = [4, 8, 16, 32, 64];
const scaled = (text, options = {}) =>
  analyze(scale, { runs: [], tables: ["times"], host: memoryHost({ times: text }), options });
const csv = (time, ranks = RANKS) => `ranks,seconds\n${ranks.map((p) => `${p},${time(p)}`).join("\n")}`;
const predicted = async (text, options) => rowsOf(await scaled(text, options), "predictions");
const codes = ({ warnings }) => warnings.map(({ code }) => code);

test.each([
  ["2.00 s + 96.0 s/p", (p) => 2 + 96 / p],
  ["1.00 s + 200 s/p + 250 ms·log₂p", (p) => 1 + 200 / p + Math.log2(p) / 4],
  ["50.0 s/p + 10.0 ms·p", (p) => 50 / p + p / 100],
  ["7.00 s", () => 7],
])("recovers %s", async (formula, time) => {
  const result = await scaled(csv(time), { at: "1024" });
  expect(rowsOf(result, "models")[0].formula).toBe(formula);
  expect(rowsOf(result, "predictions")[0].seconds / time(1024)).toBeCloseTo(1, 4);
});

test("names the fastest rank count, and where efficiency falls below 70%", async () => {
  // The least time is at √(164 / 0.01) = 128. Efficiency is 80% at 64, and 50% at 128.
  const result = await scaled(
    csv((p) => 164 / p + p / 100),
    { at: "1024" },
  );
  expect(rowsOf(result, "models")[0]).toMatchObject({ fastestRanks: 128, inefficientRanks: 128 });
  expect(result.findings.map(({ id }) => id).sort()).toEqual(["efficiency-limit", "fastest-rank-count"]);
});

test("under weak scaling a constant time is efficient", async () => {
  const result = await scaled(
    csv(() => 5),
    { weak: true },
  );
  expect(result.findings).toEqual([]);
  expect(rowsOf(result, "predictions")[0]).toMatchObject({ ranks: 128, efficiency: 1 });
});

test("the held-out error is that of a model that has not seen the largest run", async () => {
  const result = await scaled(csv((p) => (p === 64 ? 2 : 64 / p)));
  expect(rowsOf(result, "models")[0].heldOutError).toBeCloseTo(0.5);
  expect(result.warnings).toMatchObject([{ code: "noisy-points", message: expect.stringContaining("one at 128") }]);
});

test("extrapolates in size and ranks at once", async () => {
  const time = (p, n) => 0.5 + n ** 2 / p / 1e3;
  const rows = RANKS.flatMap((p) => [100, 200, 400].map((n) => `${p},${n},${time(p, n)}`));
  const [row] = await predicted(`ranks,size,seconds\n${rows.join("\n")}`, { at: "256", atSize: "3200" });
  expect(row.seconds).toBeCloseTo(time(256, 3200), 2);
});

test("a size that grew with the ranks cannot be varied alone", async () => {
  const text = `ranks,size,seconds\n${RANKS.map((p) => `${p},${100 * p},3`).join("\n")}`;
  expect((await predicted(text, { at: "256" }))[0]).toMatchObject({ size: 25600, seconds: 3 });
  await expect(scaled(text, { at: "256", atSize: "400" })).rejects.toThrow(
    "Add runs at 64 ranks with sizes 3,200 and 12,800",
  );
});

test("a disturbed repeat does not move the model", async () => {
  const repeats = [1, 1, 1, 1, 9].flatMap((factor) => RANKS.map((p) => `${p},${(64 / p) * (p === 64 ? factor : 1)}`));
  expect((await predicted(`ranks,seconds\n${repeats.join("\n")}`, { at: "128" }))[0].seconds).toBeCloseTo(0.5);
});

test("few points say which run to add, and one series without a model leaves the others theirs", async () => {
  const result = await scaled("series,ranks,seconds\na,4,8\na,8,4\na,16,2\nb,4,1", { at: "32" });
  expect(rowsOf(result, "predictions")).toMatchObject([{ series: "a" }, { series: "b", seconds: null }]);
  expect(codes(result)).toEqual(["few-points", "few-points"]);
  expect(result.warnings[1].message).toContain("Add a run at 32 ranks");
});

test("with 3% of noise, most predictions are within 10% and inside their intervals", async () => {
  const random = seededRandom(7);
  let [close, inside] = [0, 0];
  for (let trial = 0; trial < 40; trial++) {
    const [serial, overhead] = [random(), random() / 10];
    const time = (p) => serial + 100 / p + overhead * Math.log2(p);
    const [row] = await predicted(
      csv((p) => time(p) * (0.97 + 0.06 * random())),
      { at: "128" },
    );
    close += Math.abs(row.seconds / time(128) - 1) < 0.1;
    inside += row.lowSeconds <= time(128) && time(128) <= row.highSeconds;
  }
  expect(close).toBeGreaterThan(20);
  expect(inside).toBeGreaterThanOrEqual(32);
});

test("whatever the times, a prediction is finite, not negative, and inside its interval", async () => {
  const random = seededRandom(3);
  for (let trial = 0; trial < 60; trial++) {
    const text = csv(() => (random() < 0.1 ? 0 : 10 ** (6 * random() - 3)), RANKS.slice(trial % 4));
    for (const { ranks, lowSeconds, seconds, highSeconds } of await predicted(text, { at: "1,24,128,1000000" })) {
      if (ranks === 1e6 && seconds === null) continue;
      expect([0, lowSeconds, seconds, highSeconds].toSorted((a, b) => a - b)).toEqual([
        0,
        lowSeconds,
        seconds,
        highSeconds,
      ]);
      expect(Number.isFinite(highSeconds)).toBe(true);
    }
  }
});

test("one name in two Unicode forms is one series, and in two letter cases gets a warning", async () => {
  const result = await scaled("series,ranks,seconds\nr\u00e9,4,8\nre\u0301,8,4\nR\u00c9,16,2", { at: "32" });
  expect(rowsOf(result, "models")).toMatchObject([{ points: 2 }]);
  expect(codes(result)).toContain("alike-series");
});

const points = RANKS.map((p) => ({ point: [p], values: [64 / p] }));

test.each([
  [
    "text",
    `PARAMETER p\nPOINTS ${RANKS.join(" ")}\nREGION solve\nMETRIC time\n${RANKS.map((p) => `DATA ${64 / p}`).join("\n")}`,
  ],
  ["JSON", JSON.stringify({ parameters: ["p"], measurements: { solve: { visits: points.slice(1), time: points } } })],
  ["JSON Lines", RANKS.map((p) => JSON.stringify({ params: { p }, callpath: "solve", value: 64 / p })).join("\n")],
  [
    "JSON Lines as an array",
    `// by hand\n${JSON.stringify(RANKS.map((p) => ({ params: { p }, callpath: "solve", value: 64 / p })))}`,
  ],
])("reads Extra-P's %s", async (_, text) => {
  expect(await predicted(text, { at: "256" })).toMatchObject([{ series: "solve", seconds: expect.closeTo(0.25) }]);
});

test.each([
  ["ranks,seconds\n4,1\n8,-2", {}, "line 3: a time of -2"],
  ["ranks,seconds\n0,1\n8,2", {}, "line 2: 0 is no rank count"],
  ["ranks,seconds\n4,1\n4,2", {}, "Add runs at 8 and 16 ranks"],
  ["PARAMETER p\nPOINTS 1 2 4\nREGION a\nDATA 1\nDATA 2", {}, "DATA for 2 of the 3 POINTS"],
  [csv(() => 1), { latency: "2us" }, "--latency needs traces or profiles"],
  [csv(() => 1), { atSize: "10" }, "--at-size needs the size of each run"],
])("names what is wrong with %j", async (text, options, message) => {
  await expect(scaled(text, options)).rejects.toThrow(message);
});
