// Worked examples whose intervals, or whose cost, reach over many slabs and blocks.
import { callPathNamer, DELAY_COSTS } from "@rankscope/core";
import { runFromDiagram, runFromPrograms } from "@rankscope/core/testing";
import { describe, expect, test, vi } from "vitest";
import { imbalancePlugin } from "../../index.js";

const slabs = vi.hoisted(() => ({ waits: 0 }));
vi.mock("./slab-size.js", () => ({ waitsInSlab: () => slabs.waits }));

const options = { plugins: [imbalancePlugin], regions: { f: "foo", g: "goo" } };
const repeat = (times, steps) => Array.from({ length: times }, () => steps).flat();
const work = (compute, seconds) => ({ compute, seconds });

async function costsOf(run) {
  const names = callPathNamer(run);
  const costs = await run.get(DELAY_COSTS);
  const round = (seconds) => Number(seconds.toFixed(6));
  return Object.fromEntries(
    costs.map((cost) => [
      `${names(cost.callPath).at(-1)} ${cost.rank}`,
      [cost.directSeconds, cost.indirectSeconds].map(round),
    ]),
  );
}

describe.each([300, Number.POSITIVE_INFINITY])("in slabs of %d waits", (size) => {
  const STEPS = 10_000;

  const communicators = [
    [0, 2],
    [0, 1],
  ];
  const [withTwo, withOne] = [1, 2].map((communicator) => ({ collective: "Barrier", communicator }));

  /** Rank 0 waits 7 s to `meet` rank 2, and then 1 s for rank 1 in each step. Rank 2 waits for it at the end. */
  function afterMeeting(meet, step) {
    slabs.waits = size;
    const programs = [
      [meet[0], withOne, ...repeat(STEPS, [work("foo", 1), step[0]]), { call: "Send", to: 2 }],
      [work("early", 7), withOne, ...repeat(STEPS, [work("foo", 2), step[1]])],
      [work("early", 7), meet[1], work("bar", STEPS), { call: "Recv", from: 0 }],
    ];
    return costsOf(runFromPrograms(programs, { ...options, communicators }));
  }
  // The last wait is half for rank 0's own foo and half for its waits, and none of it is for what came before they met.
  const EXPECTED = { "early 2": [7, 0], "foo 0": [STEPS / 2, 0], "foo 1": [STEPS, STEPS / 2] };

  test("an interval begins at a wait that lies far back", async () => {
    const messageFrom = (from) => [
      { call: "Recv", from },
      { call: "Send", to: 0 },
    ];
    expect(await afterMeeting(messageFrom(2), messageFrom(1))).toEqual(EXPECTED);
  });

  test("or at a collective, with many of other ranks since", async () => {
    expect(await afterMeeting([withTwo, withTwo], [withOne, withOne])).toEqual(EXPECTED);
  });
});

test.each([1, Number.POSITIVE_INFINITY])(
  "a rank that leaves MPI_Finalize early passes its cost on to later waits, in slabs of %d",
  async (size) => {
    slabs.waits = size;
    // Rank 2 waits 2 s for rank 0, which is late by 6 s of waiting for foo, 4 s of goo and 2 s of receiving.
    const run = runFromDiagram(
      `rank 0  (RRRRgRRRRggg)  from 1, from 1
       rank 1  (fffSffffS...)  to 0, to 0
       rank 2  ())..........`,
      { ...options, settings: { correctClocks: false } },
    );
    expect(await costsOf(run)).toEqual({ "foo 1": [6, 1], "goo 0": [0.666667, 0], "MPI_Recv 0": [0.333333, 0] });
  },
);

test("of two waits that seem to hold each other up, the one that is due last passes its cost on", async () => {
  slabs.waits = Number.POSITIVE_INFINITY;
  const run = runFromDiagram(
    `rank 0  .RRRffSS.  from 1, to 1
     rank 1  .RRRgggSS  from 0, to 0`,
    { ...options, settings: { correctClocks: false } },
  );
  // Half of rank 0's 3 s are for rank 1's wait, of which foo has two fifths.
  expect(await costsOf(run)).toEqual({ "goo 1": [1.5, 0], "foo 0": [1.2, 0.6] });
});
