// Stage 2 on several threads, which only the built packages can start.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { writeRingTrace } from "./ring-trace.js";
import { root, temporaryFolder } from "./support.js";
import { succeed } from "./workspace.js";

const built = (file) => JSON.stringify(pathToFileURL(path.join(root, "packages", file)));

// The executor is told that every job is long, so that a small trace is shared out too.
const SCRIPT = `
import { summary } from ${built("diagnose/dist/index.js")};
import { causes } from ${built("imbalance/dist/index.js")};
import { nodeHost } from ${built("engine/dist/node/index.js")};
import { openRun } from ${built("formats/dist/node/index.js")};
const plain = nodeHost({ jobs: Number(process.argv[2]) });
const inputs = {};
const executor = (job) => {
  inputs[job.task.name] = job.inputs.length;
  return plain.executor({ ...job, estimatedSeconds: 60 });
};
const run = await openRun("trace", { host: { ...plain, executor } });
const results = [await run.analyze(summary), await run.analyze(causes)];
console.log(JSON.stringify({ inputs, results }));`;

test("matching, dependences, waits, delay costs and replays give the same on three threads as on one", async () => {
  const cwd = temporaryFolder();
  await writeRingTrace(path.join(cwd, "trace"), { ranks: 6, steps: 45_000, delayedRank: 4 });
  fs.writeFileSync(path.join(cwd, "main.mjs"), SCRIPT);
  const withJobs = (jobs) => JSON.parse(succeed(process.execPath, ["main.mjs", jobs], { cwd, maxBuffer: 1 << 26 }));
  const { inputs, results } = withJobs("3");
  for (const task of ["engine/messages", "engine/dependences", "imbalance/waits", "imbalance/delay-costs"])
    expect(inputs[task], task).toBeGreaterThan(1);
  expect(inputs["ideal/replay"]).toBe(1);
  expect(results[0].findings[0]).toMatchObject({ id: "load-imbalance", ranks: [4] });
  expect(results).toEqual(withJobs("1").results);
});
