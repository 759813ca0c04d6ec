import fc from "fast-check";
import { expect, test } from "vitest";
import { RequestTable } from "./request-table.js";

test("it behaves as a Map, for counters and for addresses that share their low bits", () => {
  const id = fc.oneof(
    fc.nat(200),
    fc.nat(40).map((high) => high * 2 ** 32 + 8),
  );
  fc.assert(
    fc.property(fc.array(fc.tuple(id, fc.boolean()), { maxLength: 600, size: "max" }), (operations) => {
      const [table, map] = [new RequestTable(), new Map()];
      for (const [value, [key, isPut]] of operations.entries()) {
        expect(isPut ? table.put(key, value) : table.take(key)).toBe(map.get(key) ?? -1);
        if (isPut) map.set(key, value);
        else map.delete(key);
      }
      const left = new Map();
      table.drain((key, value) => left.set(key, value));
      expect(left).toEqual(map);
    }),
    { seed: 5, numRuns: 40 },
  );
});
