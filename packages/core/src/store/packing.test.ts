import fc from "fast-check";
import { expect, test } from "vitest";
import { packPage, unpackPage } from "./packing.js";
import { BLOCK_ROWS } from "./page-format.js";

const roundTrip = (page) => unpackPage(packPage(page).slice(), page.constructor, page.length).slice();

/** A motif that repeats and rises, with noise on it and a few values out of line. */
const pageOf = (Type, value) =>
  fc
    .record({
      rows: fc.oneof(
        fc.integer({ min: 250, max: 270 }),
        fc.integer({ min: 1, max: BLOCK_ROWS }),
        fc.constant(BLOCK_ROWS),
      ),
      motif: fc.array(value, { minLength: 1, maxLength: 40 }),
      rise: fc.constantFrom(0, 1, -7, 1e6),
      noise: fc.constantFrom(0, 1, 2, 1000, 2 ** 31, 2 ** 40),
      odd: fc.array(fc.tuple(fc.nat(), value), { maxLength: 3 }),
    })
    .map(({ rows, motif, rise, noise, odd }) => {
      const noiseAt = (row) => Math.floor(noise * (Math.abs(Math.sin(row + 1) * 1e4) % 1));
      const page = Type.from({ length: rows }, (_, row) => motif[row % motif.length] + rise * row + noiseAt(row));
      for (const [row, other] of odd) page[row % rows] = other;
      return page;
    });

test.each([
  ["bytes", Uint8Array, fc.nat(255)],
  ["integers", Int32Array, fc.integer()],
  ["ticks", Float64Array, fc.maxSafeInteger()],
  ["times within a run", Float64Array, fc.nat().map((ticks) => 1000 * ticks)],
  ["any floats", Float64Array, fc.double()],
])("%s come back as they were", (_, Type, value) => {
  fc.assert(
    fc.property(pageOf(Type, value), (page) => roundTrip(page).every((back, row) => Object.is(back, page[row]))),
    { seed: 7, numRuns: 400 },
  );
});

test("a loop's call paths take next to nothing, and its times little more than their noise", () => {
  const rows = { length: BLOCK_ROWS };
  expect(packPage(Int32Array.from(rows, (_, row) => [3, 90, 4, 4, 17][row % 5])).length).toBeLessThan(100);
  // Noise below 256 makes differences of 9 bits.
  const times = Float64Array.from(rows, (_, row) => 5e12 + 30_000 * row + ((row * row * 7919) % 251));
  expect(packPage(times).length).toBeLessThan((BLOCK_ROWS * 10) / 8);
});
