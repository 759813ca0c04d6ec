import fs from "node:fs";
import path from "node:path";
import { COMMUNICATION, PROFILE } from "@rankscope/core";
import { EXTENTS } from "@rankscope/core/internal";
import { describe, expect, test } from "vitest";
import { needs, shared, sharedFiles } from "../../../../test/support.js";
import { openRun } from "../node/index.js";

describe.runIf(needs("shared"))("OTF2 archives agree with the reference library", () => {
  test.each(sharedFiles(".", /expected-events\.json$/))("%s", async (file) => {
    const expected = JSON.parse(fs.readFileSync(shared(file), "utf8"));
    const run = await openRun(path.dirname(shared(file)), { jobs: 1, settings: { correctClocks: false } });
    const [{ events }, { regions }, { sends }] = await Promise.all([
      run.get(EXTENTS),
      run.get(PROFILE),
      run.get(COMMUNICATION),
    ]);
    let bytesSent = 0;
    for (const [location, first] of sends.first.entries()) {
      for (let row = first; row < sends.end[location]; row++) bytesSent += sends.bytes.get(row);
    }
    const { ranks, locations } = run.definitions;
    const { regions: expectedRegions, ...counts } = expected;
    expect({ locations: locations.length, ranks, events, sends: sends.length, bytesSent }).toEqual(counts);

    const totals = {};
    for (const [row, region] of regions.id.entries()) {
      const { name } = run.definitions.regions[region];
      totals[name] ??= { calls: 0, inclusiveSeconds: 0, exclusiveSeconds: 0 };
      totals[name].calls += regions.calls[row];
      totals[name].inclusiveSeconds += regions.seconds.inclusive[row];
      totals[name].exclusiveSeconds += regions.seconds.exclusive[row];
    }
    expect(Object.keys(totals).sort()).toEqual(Object.keys(expectedRegions).sort());
    for (const [name, { calls, ...times }] of Object.entries(expectedRegions)) {
      expect(totals[name].calls, name).toBe(calls);
      for (const [column, seconds] of Object.entries(times)) {
        expect(Math.abs(totals[name][column] - seconds), `${name} ${column}`).toBeLessThanOrEqual(
          seconds * 1e-6 + 1e-9,
        );
      }
    }
  });
});
