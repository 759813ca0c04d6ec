import { mesh, torus } from "@rankscope/core/schema";
import { Switch, Torus } from "@rankscope/core/topology";
import fc from "fast-check";
import { expect, test } from "vitest";
import { Router } from "./cost.js";
import { GraphBuilder } from "./graph.js";
import { letterOrder, letterOrders } from "./orders.js";

/** The cost, and the bytes of each used link, of [from, to, bytes] messages with rank n on node n. */
function lay(network, messages) {
  const builder = new GraphBuilder(network.nodes);
  for (let node = 0; node < network.nodes; node++) {
    for (const [from, to, bytes] of messages) if (from === node) builder.add(to, bytes);
    builder.endVertex();
  }
  const router = new Router(builder.finish(), network);
  const cost = router.cost(Int32Array.from({ length: network.nodes }, (_, node) => node));
  const loads = [...router.loads.entries()].filter(([, bytes]) => bytes > 0);
  return { ...cost, loads: Object.fromEntries(loads.map(([link, bytes]) => [network.linkName(link), bytes])) };
}

test("a ring takes the short way round, and a line cannot", () => {
  const messages = [
    [0, 4, 10],
    [1, 4, 1],
  ];
  expect(lay(new Torus(torus().parse("5")), messages)).toMatchObject({
    hopBytes: 12,
    maxLinkBytes: 11,
    loads: { "A- from (0)": 11, "A- from (1)": 1 },
  });
  expect(lay(new Torus(mesh().parse("5")), messages)).toMatchObject({ hopBytes: 43, offNodeBytes: 11 });
});

test("a route corrects A before B, and goes up when both ways are as long", () => {
  // From (3,0) to (1,2): A goes 3, 0, 1, and then B goes 0, 2 the short way.
  expect(lay(new Torus(torus().parse("4x3")), [[9, 5, 7]]).loads).toEqual({
    "A+ from (3,0)": 7,
    "A+ from (0,0)": 7,
    "B- from (1,0)": 7,
  });
});

test("on a switch the two directions of a node's cable are loaded apart", () => {
  const messages = [
    [0, 2, 5],
    [1, 2, 6],
    [2, 0, 9],
  ];
  expect(lay(new Switch(3), messages)).toMatchObject({ hopBytes: 20, maxLinkBytes: 11, busiestLink: "into node 2" });
});

test("hops and link loads equal those of walking every message step by step", () => {
  const dimensions = fc.array(fc.record({ size: fc.integer({ min: 1, max: 5 }), wraps: fc.boolean() }), {
    minLength: 1,
    maxLength: 4,
  });
  const messages = fc.array(fc.tuple(fc.nat(), fc.nat(), fc.integer({ min: 1, max: 99 })), { maxLength: 30 });
  const property = fc.property(dimensions, messages, (shape, drawn) => {
    const points = shape.reduce(
      (all, { size }) => all.flatMap((p) => [...Array(size).keys()].map((at) => [...p, at])),
      [[]],
    );
    const sent = drawn.map(([from, to, bytes]) => [from % points.length, to % points.length, bytes]);
    const network = new Torus(shape);
    const loads = {};
    let hopBytes = 0;
    for (const [from, to, bytes] of sent) {
      const at = [...points[from]];
      let hops = 0;
      for (const [axis, { size, wraps }] of shape.entries()) {
        const stepsGoing = (step) => {
          for (let steps = 0, place = at[axis]; steps < size; steps++) {
            if (place === points[to][axis]) return steps;
            place = wraps ? (place + step + size) % size : place + step;
          }
          return Number.POSITIVE_INFINITY;
        };
        const step = stepsGoing(1) <= stepsGoing(-1) ? 1 : -1;
        for (; at[axis] !== points[to][axis]; hops++) {
          const link = `${"ABCD"[axis]}${step > 0 ? "+" : "-"} from (${at})`;
          loads[link] = (loads[link] ?? 0) + bytes;
          at[axis] = (at[axis] + step + size) % size;
        }
      }
      expect(network.hops(from, to)).toBe(hops);
      hopBytes += hops * bytes;
    }
    const found = lay(network, sent);
    expect(found.loads).toEqual(loads);
    expect(found).toMatchObject({ hopBytes, maxLinkBytes: Math.max(0, ...Object.values(loads)) });
  });
  fc.assert(property, { seed: 1, numRuns: 200 });
});

test("in an order of letters the last one changes fastest", () => {
  const network = new Torus(torus().parse("2x3"));
  expect([...letterOrder("ABT", 12, 2, network)]).toEqual([0, 0, 1, 1, 2, 2, 3, 3, 4, 4, 5, 5]);
  expect([...letterOrder("TBA", 11, 2, network)]).toEqual([0, 3, 1, 4, 2, 5, 0, 3, 1, 4, 2]);
  expect(new Set(letterOrders(new Torus(torus().parse("4x4x4x4x2")), 720).orders).size).toBe(720);
});
