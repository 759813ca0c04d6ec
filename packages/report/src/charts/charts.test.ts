import { DOMParser } from "linkedom";
import { expect, test } from "vitest";
import { renderChart } from "./index.js";
import { Palette } from "./palette.js";
import { timeTicks } from "./ticks.js";

async function draw(columns, chart) {
  const table = {
    name: "data",
    title: "Data",
    columns: Object.entries(columns).map(([name, [unit, values]]) => ({ name, unit, values })),
  };
  const svg = await renderChart({ tables: [table] }, { name: "chart", title: "Chart", table: "data", ...chart });
  const document = new DOMParser().parseFromString(svg, "image/svg+xml");
  const all = (selector) => [...document.querySelectorAll(selector)];
  return { svg, all, texts: all("text").map(({ textContent }) => textContent) };
}

const BARS = { kind: "bar", category: "region", values: ["seconds"] };

test("bars are as long as their values, on an axis with a unit", async () => {
  const { all, texts } = await draw(
    { region: ["text", ["a", "b", "c"]], seconds: ["seconds", [0.04, 0.01, null]] },
    BARS,
  );
  const [long, short, ...rest] = all("rect > title").map(({ parentNode }) => Number(parentNode.getAttribute("width")));
  expect(long / short).toBeCloseTo(4, 2);
  expect(rest).toEqual([]);
  expect(texts).toEqual(expect.arrayContaining(["Time (ms)", "40.0 ms", "10.0 ms"]));
});

test("bars that are all zero are not drawn", async () => {
  const { texts } = await draw({ region: ["text", ["a", "b"]], seconds: ["seconds", [0, 0]] }, BARS);
  expect(texts).toEqual(["Chart", "There is nothing to draw."]);
});

test("many ranks are merged, and the size of a chart stays bounded", async () => {
  const ranks = [...Array(16_384).keys()];
  const bars = await draw({ region: ["rank", ranks], seconds: ["seconds", ranks.map(() => 1)] }, BARS);
  expect(bars.texts).toContain("A bar is the mean of 128 ranks, and its line their largest.");
  const ring = { from: ["rank", ranks], to: ["rank", ranks.map((rank) => rank ^ 1)], n: ["count", ranks.map(() => 1)] };
  const matrix = await draw(ring, { kind: "heatmap", x: "to", y: "from", value: "n" });
  expect(matrix.all("rect > title")).toHaveLength(64);
  expect(matrix.all("rect > title")[1].textContent).toBe("From 256, To 256: 256");
  expect(Math.max(bars.svg.length, matrix.svg.length)).toBeLessThan(100_000);
});

test("a logarithmic axis leaves out what it cannot show", async () => {
  const columns = { ranks: ["count", [0, 2, 4, 8]], seconds: ["seconds", [9, 4, null, 1]] };
  const { all, svg } = await draw(columns, { kind: "line", x: "ranks", y: "seconds", log: "xy" });
  expect(all("circle")).toHaveLength(2);
  expect(svg).not.toMatch(/NaN|Infinity/);
});

test("a logarithmic axis labels every tick", async () => {
  const ranks = [4, 8, 16, 32, 64, 128, 256];
  const columns = { ranks: ["count", ranks], seconds: ["seconds", ranks.map((count) => 1 / count)] };
  const { texts } = await draw(columns, { kind: "line", x: "ranks", y: "seconds", log: "xy" });
  expect(texts).toEqual(expect.arrayContaining([...ranks.map(String), "10 ms", "100 ms"]));
});

test.each([
  [[100, 101, 102, 104], true],
  [[10, 101, 102, 104], false],
])("lines of %j leave out zero only if they are close, and say so", async (seconds, isZoomed) => {
  const columns = { x: ["number", [1, 2, 1, 2]], seconds: ["seconds", seconds], by: ["text", [..."aabb"]] };
  const { texts } = await draw(columns, { kind: "line", x: "x", y: "seconds", series: "by" });
  expect([texts.includes("The axis does not start at 0."), texts.includes("0")]).toEqual([isZoomed, !isZoomed]);
});

test("a chart of a missing column says which", async () => {
  await expect(draw({ region: ["text", ["a"]] }, BARS)).rejects.toThrow('a column "seconds"');
});

test("a region keeps its colour, whichever chart asks", () => {
  const palette = new Palette();
  const colours = ["solve", "MPI_Recv", "halo"].map((name) => palette.region(name));
  expect(new Set(colours).size).toBe(3);
  expect(palette.series(["halo", "MPI_Recv", "solve"])).toEqual(colours.toReversed());
  const [first, second] = palette.series(["main > solve", "setup > solve"]);
  expect([first, second === first]).toEqual([colours[0], false]);
});

test("a second run's regions differ from each other, however many colours the first took", () => {
  const regions = (...names) => names.map((name) => ({ name, paradigm: "user" as const }));
  const palette = new Palette();
  palette.learn(regions(..."abcdefghijklmnop"));
  const first = palette.region("a");
  palette.learn(regions(..."stuvwxya"));
  expect(new Set([..."stuvwxya"].map((name) => palette.region(name))).size).toBe(8);
  expect(palette.region("a")).toBe(first);
});

test("time ticks have the decimals that tell them apart", () => {
  expect(timeTicks(100.00005, 100.00035, 440).map(({ label }) => label)).toEqual([
    "100.0001 s",
    "100.0002 s",
    "100.0003 s",
  ]);
});
