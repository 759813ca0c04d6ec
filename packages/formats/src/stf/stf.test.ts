import { expect, test } from "vitest";
import { openFiles } from "../profiles/testing.js";

const TRACE = { "run/app.stf": "\x01", "run/app.stf.pr.0": "\x01", "run/app.stf.msg.anc": "\x01" };

test.each(["run", "run/app.stf", "run/app.stf.pr.0"])(
  "%s is refused with the way to a readable trace",
  async (path) => {
    await expect(openFiles(TRACE, path)).rejects.toThrow(/^run\/app\.stf: .*Intel's STF.*rankscope record/);
  },
);

test("a profile beside it is opened instead", async () => {
  const run = await openFiles({ ...TRACE, "run/profile.0.0.0": '1 templated_functions\n"main" 1 0 5 5 0\n' }, "run");
  expect(run.format).toBe("tau");
});
