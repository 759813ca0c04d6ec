import { runFromDiagram, seededRandom, TraceBuilder } from "@rankscope/core/testing";
import { imbalancePlugin } from "@rankscope/imbalance";
import { describe, expect, test } from "vitest";
import { alignment } from "./align.js";
import { findChain } from "./cause.js";
import { findLinks } from "./links.js";
import { drawing, drawPicture } from "./picture.js";
import { inspect, probe } from "./probe.js";
import { forEachStretch, rankRows } from "./rows.js";
import { nextMatch } from "./search.js";
import { Timeline } from "./timeline.js";
import { callPathTotals, summingWaits } from "./totals.js";
import { Traffic } from "./traffic.js";
import { atOnce, inSlices } from "./work.js";

const options = { plugins: [imbalancePlugin] };
const timelineOf = (diagram) => Timeline.of(runFromDiagram(diagram, options));
const waitTotals = (timeline, window) => atOnce(summingWaits(timeline, window));
const matrixOf = (timeline, window) => atOnce(new Traffic(timeline).matrix(window));
const RELAY = `
  time    012345678901
  rank 0  ffffffSSgggg  to 1 bytes 100
  rank 1  ffRRRRRRSSgg  from 0, to 2 bytes 30
  rank 2  fRRRRRRRRRgg  from 1
`;
const WHOLE = { from: 0, to: 12, rank: 0, ranks: 3 };

/** A picture as text: the initial of each pixel's region, and the eighths of it spent waiting. */
function drawn(timeline, request) {
  const { columns = 12, rows = rankRows([0, 1, 2], 3) } = request;
  const picture = drawPicture(timeline, { ...WHOLE, grouped: false, ...request, columns, rows });
  const text = (stretches, letterOf) => {
    const letters = Array(columns).fill(".");
    forEachStretch(stretches, (value, column, length) => letters.fill(letterOf(value), column, column + length));
    return letters.join("");
  };
  const initial = ({ name, faded }) => (faded ? "-" : name.replace("MPI_", "")[0]);
  return {
    regions: picture.rows.map(({ regions }) => text(regions, (value) => initial(picture.legend[value - 1]))),
    waits: picture.rows.map(({ waits }) => text(waits, String)),
  };
}

describe("a picture", () => {
  test("at a second a pixel is the diagram, with each wait up to its send", async () => {
    expect(drawn(await timelineOf(RELAY), {})).toEqual({
      regions: ["ffffffSSgggg", "ffRRRRRRSSgg", "fRRRRRRRRRgg"],
      waits: ["............", "..8888......", ".8888888...."],
    });
  });

  test("zoomed out shows the share of a pixel spent waiting, and what took most of the rest", async () => {
    const { regions, waits } = drawn(await timelineOf(RELAY), { columns: 4, grouped: true });
    expect(regions).toEqual(["ffMg", "fMMg", "fMMg"]);
    // One, three, two and two seconds of three.
    expect(waits).toEqual(["....", "38..", "585."]);
  });

  test("merges ranks by their summed time, and opens the call stack", async () => {
    const timeline = await timelineOf(RELAY);
    // While two ranks wait, the third one's work shows under their share.
    expect(drawn(timeline, { to: 6, columns: 6, rows: rankRows([0, 1, 2], 1) })).toEqual({
      regions: ["ffffff"],
      waits: [".35555"],
    });
    const rows = [1, 2, 3].map((depth) => ({ rank: 0, ranks: 1, thread: 0, depth }));
    expect(drawn(timeline, { rows }).regions).toEqual(["mmmmmmmmmmmm", "ffffffSSgggg", "............"]);
  });

  test("keeps a searched region in sight however short it is", async () => {
    expect(drawn(await timelineOf(RELAY), { columns: 2, search: "send" }).regions).toEqual(["-S", "-S", "--"]);
  });

  test("shows the time between recorded calls, but none before the first or after the last", async () => {
    const trace = new TraceBuilder(2);
    for (const [rank, start] of [
      [0, 0],
      [0, 5],
      [1, 2],
      [1, 4],
    ]) {
      trace.enter(rank, start, "MPI_Test");
      trace.leave(rank, start + 1, "MPI_Test");
    }
    const rows = rankRows([0, 1], 2);
    expect(drawn(await Timeline.of(trace.finish()), { to: 6, columns: 6, rows }).regions).toEqual(["T((((T", "..T(T."]);
  });
});

test("a wait is followed through the rank that passed it on, to the work that began it", async () => {
  const chain = findChain(await timelineOf(RELAY), { from: 3, to: 4, rank: 2, ranks: 1 });
  expect(chain).toMatchObject({
    waits: [
      { pattern: "late-sender", start: [2, 0, 1], seconds: 7, cause: { start: [1, 0, 8] } },
      { pattern: "late-sender", start: [1, 0, 2], seconds: 4, cause: { start: [0, 0, 6] } },
    ],
    origin: { callPath: ["main", "f"], seconds: 4 },
  });
  expect(findChain(await timelineOf(RELAY), { ...WHOLE, from: 10 })).toBeNull();
});

test("waits and messages follow the window", async () => {
  const timeline = await timelineOf(RELAY);
  expect(waitTotals(timeline, { ...WHOLE, from: 5 }).entries).toMatchObject([{ seconds: 1 + 3 }]);
  expect(waitTotals(timeline, { ...WHOLE, ranks: 2 }).entries).toMatchObject([{ seconds: 4 }]);
  expect(matrixOf(timeline, WHOLE).bytes).toEqual([0, 100, 0, 0, 0, 30, 0, 0, 0]);
  expect(matrixOf(timeline, { ...WHOLE, from: 7 }).bytes).toEqual([0, 0, 0, 0, 0, 30, 0, 0, 0]);
  // The first message is still on its way at 7.
  expect(findLinks(timeline, { ...WHOLE, from: 7 }, 10).messages).toEqual([
    { sent: [0, 0, 6], received: [1, 0, 8], bytes: 100, tag: 0 },
    { sent: [1, 0, 8], received: [2, 0, 10], bytes: 30, tag: 0 },
  ]);
  expect(findLinks(timeline, WHOLE, 1)).toMatchObject({ messageCount: 2, messages: null });
});

test("a pixel tells its call, message and wait", async () => {
  const timeline = await timelineOf(RELAY);
  expect(probe(timeline, { from: 3, to: 3.1, rank: 1, ranks: 1, thread: 0, depth: 0 })).toMatchObject({
    call: { callPath: ["main", "MPI_Recv"], from: 2, to: 8, transfers: [{ direction: "from", peer: 0, bytes: 100 }] },
    wait: { seconds: 4 },
  });
  const selected = inspect(timeline, { rank: 1, thread: 0, depth: 0, time: 7 });
  expect(selected).toMatchObject({ call: { from: 2, to: 8 }, wait: { seconds: 4 }, before: 1, after: 9 });
});

test("a search visits every match once, in either direction, though some begin together", async () => {
  const random = seededRandom(4);
  const trace = new TraceBuilder(3);
  const expected = [];
  for (const rank of [0, 1, 2]) {
    for (let time = 0; time < 3000; time += 2) {
      const name = random() < 0.03 ? "Halo exchange" : "work";
      trace.enter(rank, time, name);
      trace.leave(rank, time + 1, name);
      if (name !== "work") expected.push([time, rank]);
    }
  }
  expected.sort((a, b) => a[0] - b[0] || a[1] - b[1]);
  expect(new Set(expected.map(([time]) => time)).size).toBeLessThan(expected.length);
  const timeline = await Timeline.of(trace.finish());
  const count = expected.length;
  for (const isBackward of [false, true]) {
    let start = 0;
    // The last turn wraps around.
    for (let turn = 0; turn <= count; turn++) {
      const match = nextMatch(timeline, { ...WHOLE, search: " halo  EX ", start, isBackward });
      const index = isBackward ? count - 1 - (turn % count) : turn % count;
      expect([match.number, match.count, match.call.from, match.row.rank]).toEqual([
        index + 1,
        count,
        ...expected[index],
      ]);
      start = match.cursor;
    }
  }
  expect(nextMatch(timeline, { ...WHOLE, search: "absent", start: 0 })).toBeNull();
});

test("of a narrowed run, totals count only the selection", async () => {
  const run = runFromDiagram(RELAY, options);
  const timeline = await Timeline.of(run.narrow({ ranks: [0, 2], to: 7 }));
  expect(timeline.selected()).toEqual({ from: 0, to: 7, rank: 0, ranks: 3 });
  expect(callPathTotals(timeline, WHOLE).seconds.reduce((sum, seconds) => sum + seconds)).toBe(2 * 7);
  expect(waitTotals(timeline, WHOLE)).toMatchObject({ entries: [{ seconds: 6 }], rankSeconds: 2 * 7 });
  expect(matrixOf(timeline, WHOLE)).toMatchObject({ bytes: [0, 0, 0, 0], elsewhere: { bytes: 100 } });
});

test("two runs are aligned at the same call", async () => {
  const [slow, fast] = await Promise.all(["(ffffBBffffBB)", "(fBffB)"].map((row) => timelineOf(`rank 0 ${row}`)));
  expect(await alignment(slow, fast, 0, 11.5)).toBe(5 - 11);
});

test("a picture drawn from the index shows what dominates each pixel, at every zoom", async () => {
  // Of every ten seconds f has seven in the first half of the run, and three in the second.
  const trace = new TraceBuilder(1);
  for (let time = 0; time < 400_000; time += 10) {
    const split = time + (time < 200_000 ? 7 : 3);
    trace.enter(0, time, "f");
    trace.leave(0, split, "f");
    trace.enter(0, split, "g");
    trace.leave(0, time + 10, "g");
  }
  const timeline = await Timeline.of(trace.finish());
  const rows = rankRows([0], 1);
  for (const pixel of [10, 50, 170, 330, 1500, 9000, 50_000]) {
    const window = { from: 200_000 - 3 * pixel, to: 200_000 + 4 * pixel, columns: 7, rows };
    expect(drawn(timeline, window).regions, `${pixel} s a pixel`).toEqual(["fffgggg"]);
  }
});

test("in a picture too dense to draw span by span, a call of one pixel keeps its place", async () => {
  const trace = new TraceBuilder(1);
  for (let time = 0; time < 3200; time++) {
    const [name, end] = time === 1600 ? ["g", time + 32] : ["f", time + 1];
    trace.enter(0, time, name);
    trace.leave(0, end, name);
    time = end - 1;
  }
  const rows = Array(200).fill({ rank: 0, ranks: 1, thread: 0, depth: 0 });
  const { regions } = drawn(await Timeline.of(trace.finish()), { to: 3200, columns: 100, rows });
  expect(regions[0]).toBe(`${"f".repeat(50)}g${"f".repeat(49)}`);
});

test("a draft of many ranks is sampled, and the full picture, drawn in slices, is not", async () => {
  const ranks = Array.from({ length: 512 }, (_, rank) => rank);
  const trace = new TraceBuilder(ranks.length);
  for (const rank of ranks) {
    trace.enter(rank, 0, rank === 301 ? "g" : "f");
    trace.leave(rank, 1, rank === 301 ? "g" : "f");
  }
  const timeline = await Timeline.of(trace.finish());
  const request = { from: 0, to: 1, columns: 8000, rows: rankRows(ranks, 1), grouped: false, search: "g" };
  expect(drawPicture(timeline, { ...request, isDraft: true })).toMatchObject({
    isRough: true,
    sampled: expect.any(Number),
  });
  expect(await inSlices(drawing(timeline, request))).toMatchObject({
    isRough: false,
    sampled: undefined,
    legend: [{ name: "g" }],
  });
});

test("the index gives the totals that adding up every call does", async () => {
  const random = seededRandom(9);
  const trace = new TraceBuilder(1);
  const calls = [];
  for (let time = 0; calls.length < 40_000; ) {
    const call = { name: `f${Math.floor(random() * 5)}`, from: time, to: time + 1 + Math.floor(random() * 9) };
    trace.enter(0, call.from, call.name);
    trace.leave(0, call.to, call.name);
    calls.push(call);
    time = call.to + Math.floor(random() * 2);
  }
  const timeline = await Timeline.of(trace.finish());
  for (let round = 0; round < 40; round++) {
    const from = Math.floor(random() * timeline.seconds) + 0.5;
    const to = from + Math.ceil(timeline.seconds ** random());
    const totals = callPathTotals(timeline, { from, to, rank: 0, ranks: 1 });
    for (let node = 1; node <= 5; node++) {
      const [name] = timeline.names(node);
      const inside = calls.filter((call) => call.name === name && call.to > from && call.from < to);
      const seconds = inside.reduce((sum, call) => sum + Math.min(to, call.to) - Math.max(from, call.from), 0);
      expect([totals.seconds[node], totals.calls[node]]).toEqual([seconds, inside.length]);
    }
  }
});
