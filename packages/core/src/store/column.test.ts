import fc from "fast-check";
import { expect, test } from "vitest";
import { createTable } from "./row-table.js";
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
    table.append(writer.take().blocks);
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

test("rows that do not fit the budget go to the scratch file, and come back with their changes", () => {
  const file = new Uint8Array(1 << 20);
  let written = 0;
  const scratch = {
    write(bytes, position) {
      written += bytes.length;
      file.set(bytes, position);
    },
    read: (into, position) => into.set(file.subarray(position, position + into.length)),
  };
  const locations = [0, 1, 2].map((location) => Array.from({ length: 10_000 }, (_, row) => location * 1e6 + row));
  const table = tableOf(new Store(40_000, scratch), locations);
  for (const first of table.first) table.value.set(first + 5000, -7);
  for (const [location, values] of locations.entries()) {
    expect(values.map((_, row) => table.value.get(table.first[location] + row))).toEqual(values.with(5000, -7));
  }
  expect(written).toBeGreaterThanOrEqual(120_000 - 40_000);
});
