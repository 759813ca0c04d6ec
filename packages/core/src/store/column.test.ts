import fc from "fast-check";
import { expect, test } from "vitest";
import { memoryScratch } from "../../../../test/scratch.js";
import { PageCache } from "./page-cache.js";
import { createTable, PagedTable } from "./row-table.js";
import { RowWriter } from "./row-writer.js";
import { Store } from "./store.js";

function tableOf(store, locations) {
  const layout = { value: "int32" };
  const [table, writer] = [createTable(store, layout), new RowWriter(layout)];
  for (const values of locations) {
    for (const value of values) {
      const at = writer.add();
      writer.last.value[at] = value;
    }
    table.append(writer.take());
  }
  return table;
}

test("a search finds the first row with at least a value, whatever its hint", () => {
  const values = Array.from({ length: 9000 }, (_, row) => 2 * Math.floor(row / 3));
  const { value } = tableOf(new Store(), [values]);
  const near = (centre) => fc.integer({ min: centre - 20, max: centre + 20 });
  const row = fc.oneof(near(20), near(4096), near(8980), fc.nat(9000));
  fc.assert(
    fc.property(row, row, row, row, fc.nat(1), (a, b, target, hint, odd) => {
      const [low, high, wanted] = [Math.min(a, b), Math.max(a, b), 2 * Math.floor(target / 3) - odd];
      let expected = low;
      while (expected < high && values[expected] < wanted) expected++;
      expect(value.search(low, high, wanted, hint)).toBe(expected);
    }),
    { seed: 3, numRuns: 3000 },
  );
});

/** Values that do not pack. */
const noise = (seed, length) => Array.from({ length }, (_, row) => Math.imul((seed * length + row) ** 2, 0x9e3779b1));
const valuesOf = (table, location) =>
  Array.from({ length: table.end[location] - table.first[location] }, (_, row) =>
    table.value.get(table.first[location] + row),
  );

test("rows that do not fit the budget go to the scratch file, and come back with their changes, on any thread", () => {
  const scratch = memoryScratch();
  const store = new Store(1 << 20, scratch);
  const locations = [0, 1, 2].map((location) => noise(location, 200_000));
  const table = tableOf(store, locations);
  expect(scratch.bytes()).toBeGreaterThan(2_400_000 - 2 ** 20);
  for (const first of table.first) table.value.set(first + 5000, -7);
  const shared = table.toShared();
  const copy = PagedTable.fromShared(Store.fromShared(store.toShared(), scratch.read, new PageCache(0)), shared);
  for (const [location, values] of locations.entries()) {
    expect(valuesOf(table, location).join()).toBe(values.with(5000, -7).join());
    expect(valuesOf(copy, location).join()).toBe(values.with(5000, -7).join());
  }
});

test("a page that is being read outlasts any number of other reads", () => {
  const values = noise(0, 300_000);
  const table = tableOf(new Store(0), [values]);
  const [first, second] = [table.value.page(0), table.value.page(4096)];
  valuesOf(table, 0);
  expect([...first, ...second]).toEqual(values.slice(0, 8192));
});

test("a released table's place is used again, and so is that of a page which keeps changing", () => {
  const scratch = memoryScratch();
  const store = new Store(0, scratch);
  for (let round = 0; round < 8; round++) tableOf(store, [noise(round, 200_000)]).release();
  expect(scratch.bytes()).toBeLessThan(2 << 20);
  const table = tableOf(store, [Array(4096).fill(0)]);
  for (const [row, value] of noise(1, 4096).entries()) {
    table.value.set(row, value);
    table.toShared();
  }
  expect(scratch.bytes()).toBeLessThan(2 << 20);
});

test("the cache grows to hold what a sweep in time order needs, and not for one in the order of locations", () => {
  const store = new Store();
  const table = tableOf(store, Array(600).fill(Array(8192).fill(1)));
  const pagesRead = (sweep) => {
    const before = store.cache.clock;
    sweep();
    return store.cache.clock - before;
  };
  const held = () => table.value.pages.filter(Boolean).length;
  expect(pagesRead(() => table.first.map((first) => table.value.get(first) + table.value.get(first + 4096)))).toBe(
    1200,
  );
  // Both rings together begin with 6 MiB.
  expect(held() * 4 * 4096).toBeLessThanOrEqual(6 << 20);
  const inTimeOrder = () => {
    for (let row = 0; row < 100; row++) for (const first of table.first) table.value.get(first + row);
  };
  expect(pagesRead(inTimeOrder)).toBeLessThan(3 * 600);
});
