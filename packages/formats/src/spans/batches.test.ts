import { Store } from "@rankscope/core/internal";
import { seededRandom } from "@rankscope/core/testing";
import { expect, test } from "vitest";
import { Spool, spoolTable } from "../interleaved/spool.js";
import { batchesByStart } from "./batches.js";
import { Nesting } from "./nesting.js";

test.each([true, false])("calls nest alike in batches and all at once (on a stream: %s)", (isStream) => {
  const random = seededRandom(1);
  const rows = new Spool(spoolTable(new Store()));
  // Long ranges, then short calls that are nearly in order and overlap now and then, as an export's tables give them.
  for (let at = 0; at < 50; at++) for (const value of [at * 2000, 1990, 0, -1]) rows.push(value);
  for (let at = 0; at < 10_000; at++)
    for (const value of [10 * (at + Math.floor(3 * random())), 1 + Math.floor(12 * random()), 1 + (at % 7), -1])
      rows.push(value);
  const nested = (batches) => {
    const nesting = new Nesting(new Store());
    const lanes = nesting.nest({ name: "", kind: "thread", batches, records: 0, isStream, slack: 1 });
    return [lanes.map(({ events }) => events.toArray().join()), nesting.warnings("")];
  };
  expect(Math.max(...Array.from(batchesByStart(rows, 2048), ({ length }) => length / 4))).toBeLessThan(3200);
  expect(nested(batchesByStart(rows, 2048))).toEqual(nested([rows.toArray()]));
});
