import { readBytes, rowsOf } from "@rankscope/core";
import { torus } from "@rankscope/core/schema";
import { memoryHost, runFromPrograms } from "@rankscope/core/testing";
import { mostRanksOnANode, readPlacement, Switch, Torus } from "@rankscope/core/topology";
import fc from "fast-check";
import { describe, expect, test } from "vitest";
import { hardwarePlugin, placement } from "../index.js";
import { GraphBuilder, hopBytesOf } from "./graph.js";
import { blockOrder } from "./orders.js";
import { searchPlacement } from "./search.js";

function graphOf(peers) {
  const builder = new GraphBuilder(peers.length);
  for (const ofRank of peers) {
    for (const peer of ofRank) builder.add(peer, 1);
    builder.endVertex();
  }
  return builder.finish();
}

/** Each rank's four neighbours in a periodic square. With a seed, the ranks are numbered at random. */
function halo(side, seed) {
  const points = [...Array(side * side).keys()];
  const [rankAt] = seed
    ? fc.sample(fc.shuffledSubarray(points, { minLength: points.length }), { seed, numRuns: 1 })
    : [points];
  const at = (x, y) => rankAt[(y % side) * side + (x % side)];
  const peers = [];
  for (const point of points) {
    const [x, y] = [point % side, Math.floor(point / side)];
    peers[at(x, y)] = [at(x + 1, y), at(x + side - 1, y), at(x, y + 1), at(x, y + side - 1)];
  }
  return peers;
}

function runOf(peers, options = {}) {
  const programs = peers.map((ofRank, rank) => [
    ...ofRank.map((to) => ({ call: "Send", to, bytes: 100 })),
    ...peers.flatMap((others, from) => others.filter((to) => to === rank).map(() => ({ call: "Recv", from }))),
  ]);
  return runFromPrograms(programs, { plugins: [hardwarePlugin], ...options });
}

const byName = (result) => Object.fromEntries(rowsOf(result, "placements").map((row) => [row.placement, row]));
const textOf = async (run, path) => new TextDecoder().decode(await readBytes(run.host.files, path));

describe("the search", () => {
  const search = (graph, network, ranksPerNode) =>
    searchPlacement(graph, network, ranksPerNode, blockOrder(graph.size, ranksPerNode));

  test.each([0, 1, 2, 3])("sends no more off the nodes than 4×4 tiles of a 16×16 halo (numbering %i)", (seed) => {
    const [graph, network] = [graphOf(halo(16, seed)), new Switch(16)];
    const found = search(graph, network, 16);
    expect(mostRanksOnANode(found)).toBe(16);
    // Each of the 16 tiles sends 16 messages across its border.
    expect(hopBytesOf(graph, found, network)).toBe(256);
  });

  test("folds a 32×32 halo into a 5D torus so that every message makes one hop at most", () => {
    const [graph, network] = [graphOf(halo(32)), new Torus(torus().parse("2x4x2x2x2"))];
    expect(hopBytesOf(graph, search(graph, network, 16), network)).toBe(64 * 16);
  });

  test("never overfills a node or does worse than its start, whatever the traffic", () => {
    const peers = fc.array(fc.array(fc.nat(), { maxLength: 3 }), { minLength: 1, maxLength: 45, size: "max" });
    const property = fc.property(
      peers,
      fc.integer({ min: 2, max: 7 }),
      fc.boolean(),
      (drawn, ranksPerNode, isTorus) => {
        const graph = graphOf(drawn.map((ofRank) => ofRank.map((peer) => peer % drawn.length)));
        const network = isTorus ? new Torus(torus().parse("3x4mx2")) : new Switch(Math.ceil(graph.size / ranksPerNode));
        const found = search(graph, network, ranksPerNode);
        expect(mostRanksOnANode(found)).toBeLessThanOrEqual(ranksPerNode);
        expect(found.every((node) => node >= 0 && node < network.nodes)).toBe(true);
        const start = hopBytesOf(graph, blockOrder(graph.size, ranksPerNode), network);
        expect(hopBytesOf(graph, found, network)).toBeLessThanOrEqual(start);
      },
    );
    fc.assert(property, { seed: 1, numRuns: 25 });
  });
});

describe("placement", () => {
  // Ranks 0 and 3 talk, and so do 1 and 2; rank 0 also sends to 1.
  const crossed = [[3, 3, 1], [2], [1], [0]];

  test("rates the recorded placement, the usual orders and its own", async () => {
    const result = await runOf(crossed, { ranksPerNode: 2 }).analyze(placement);
    expect(byName(result)).toMatchObject({
      recorded: { offNodeBytes: 500, hopBytes: 500, maxLinkBytes: 300 },
      block: { offNodeBytes: 500 },
      cyclic: { offNodeBytes: 600, maxLinkBytes: 400 },
      searched: { offNodeBytes: 100, maxLinkBytes: 100 },
    });
    expect(result.verdict).toContain("80% fewer off-node bytes than the recorded placement");
  });

  test("counts only the selected ranks' messages", async () => {
    const result = await runOf(crossed, { ranksPerNode: 2 })
      .narrow({ ranks: [0] })
      .analyze(placement);
    expect(byName(result).block.offNodeBytes).toBe(200);
  });

  test("writes files that read back as the searched placement", async () => {
    const run = runOf(halo(4, 5), { ranksPerNode: 4 });
    const files = { rankfile: "ranks", hostfile: "hosts", mapfile: "map" };
    const { searched, TAB } = byName(await run.analyze(placement, { torus: "2x2", ...files }));
    expect(searched.hopBytes).toBe(4 * 8 * 100);
    expect(TAB.hopBytes).toBeGreaterThan(searched.hopBytes);
    expect(await textOf(run, "ranks")).toMatch(/^(rank \d+=\+n[0-3] slot=[0-3]\n){16}$/);
    expect(await textOf(run, "hosts")).toMatch(/^(node[0-3]\n){16}$/);
    expect(new Set((await textOf(run, "map")).match(/^[01] [01] [0-3]$/gm)).size).toBe(16);
    for (const file of Object.values(files)) {
      const { given } = byName(await run.analyze(placement, { torus: "2x2", placement: file }));
      expect(given).toEqual({ ...searched, placement: "given" });
    }
  });

  // Checked with Open MPI 4.1.4 and 5.0.11.
  test.each([
    ["Open MPI v4.1.4, package: Debian", ["mpirun -n 4 --rankfile 'my ranks'"]],
    ["Open MPI v5.0.11, package: Open MPI", ["mpirun -n 4 --map-by rankfile:file='my ranks'"]],
    ["", ["mpirun -n 4 --map-by rankfile:file='my ranks'", "mpirun -n 4 --rankfile 'my ranks'"]],
  ])("gives the command line for the library %j", async (library, commands) => {
    const run = Object.assign(runOf(crossed, { ranksPerNode: 2 }), { metadata: { "mpi library": library } });
    const { tables } = await run.analyze(placement, { rankfile: "my ranks" });
    expect(tables.find(({ name }) => name === "launch").columns[1].values).toEqual(commands);
  });

  test.each([
    [{ torus: "3", ranksPerNode: 1 }, /4 ranks at 1 a node need 4 nodes, and a 3 torus has 3/],
    [{ mapfile: "map" }, /--mapfile holds coordinates/],
    [{ ranksPerNode: 1, hostfile: "hosts" }, /needs 4 host names, but there is 1/],
    [{ hosts: "a,b;rm" }, /"hosts": give plain host names/],
  ])("refuses %o", (options, message) => expect(runOf(crossed).analyze(placement, options)).rejects.toThrow(message));
});

describe("a placement file", () => {
  const read = async (text, shape) => {
    const run = runOf([[], [], [], []], { host: memoryHost({ file: text }) });
    return readPlacement(run, "file", shape && torus().parse(shape));
  };

  test.each([
    "rank 3=n10 slot=1\nrank 0=n9 slot=0\nRANK 1 = N9 slot=0:1\nrank 2=n10 slot=0\n",
    "\uFEFF# job 7\r\nn9\r\nn9\r\n\r\nn10 # second\r\nn10",
    "n9*2,n10*2",
    "n9 slots=2 max_slots=4\nn10:2",
    "0 0 0\n0 0 1\n0\t1\t0\n0, 1, 1\n",
  ])("%j puts two ranks on each of two nodes", async (text) => {
    const { nodeOfRank, ranksPerNode, topology } = await read(text);
    expect([[...nodeOfRank], ranksPerNode, topology.hops(0, 1)]).toEqual([[0, 0, 1, 1], 2, 1]);
  });

  test.each([
    ["a\nb\n", undefined, /the run has 4 ranks, and this file places only 2/],
    ["a*99999999999", undefined, /places more/],
    ["", undefined, /places only 0/],
    ["rank 0=a\nrank 0=b", undefined, /line 2: rank 0 is placed twice/],
    ["n[1-4]", undefined, /line 1: expected a host name/],
    ["0 0 0\n0 2 0", "2x2", /line 2: outside the 2x2 torus/],
    ["0 0 0 0 0", "2x2", /takes 2 coordinates/],
    ["99999 99999 0", undefined, /too large a torus/],
    ["a\nb\nc\nd", "3", /needs 4 nodes/],
  ])("%j is refused", (text, shape, message) => expect(read(text, shape)).rejects.toThrow(message));
});
