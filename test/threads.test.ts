// Stage 2 on several threads, which only the built packages can start.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { SMALL_MEMORY_FLAGS } from "@rankscope/engine/node";
import { expect, test } from "vitest";
import { writeRingTrace } from "./ring-trace.js";
import { root, temporaryFolder } from "./support.js";
import { succeed } from "./workspace.js";

const built = (file) => JSON.stringify(pathToFileURL(path.join(root, "packages", file)));

// The executor is told that every job is long, so that a small trace is shared out too.
const SCRIPT = `
import { summary } from ${built("diagnose/dist/index.js")};
import { PageCache, Store } from ${built("core/dist/internal/index.js")};
import { scratchFile } from ${built("core/dist/node/index.js")};
import { causes } from ${built("imbalance/dist/index.js")};
import { nodeHost } from ${built("engine/dist/node/index.js")};
import { openRun } from ${built("formats/dist/node/index.js")};
const plain = nodeHost({ jobs: Number(process.argv[2]) });
const inputs = {};
const executor = (job) => {
  inputs[job.task.name] = job.inputs.length;
  return plain.executor({ ...job, estimatedSeconds: 60 });
};
const inFile = process.argv[3] === "file" && new Store(0, scratchFile(), plain.store.threads, new PageCache(1e9));
const run = await openRun("trace", { host: { ...plain, executor, store: inFile || plain.store } });
const results = [await run.analyze(summary), await run.analyze(causes)];
console.log(JSON.stringify({ inputs, results }));`;

test("matching, dependences, waits, delay costs and replays give the same on any number of threads, from memory or from disk", async () => {
  const cwd = temporaryFolder();
  await writeRingTrace(path.join(cwd, "trace"), { ranks: 6, steps: 90_000, delayedRank: 4 });
  fs.writeFileSync(path.join(cwd, "main.mjs"), SCRIPT);
  const withJobs = (jobs, { from = "memory", limit = "unlimited" } = {}) => {
    const command = [process.execPath, ...SMALL_MEMORY_FLAGS, "main.mjs", jobs, from];
    return JSON.parse(
      succeed("sh", ["-c", `ulimit -v ${limit} && exec "$@"`, "sh", ...command], { cwd, maxBuffer: 1 << 26 }),
    );
  };
  const { inputs, results } = withJobs("3");
  for (const task of ["engine/pairing", "engine/dependences", "imbalance/waits", "imbalance/delay-costs"])
    expect(inputs[task], task).toBeGreaterThan(1);
  expect(inputs["ideal/replay"]).toBe(1);
  expect(results[0].findings[0]).toMatchObject({ id: "load-imbalance", ranks: [4] });
  expect(results).toEqual(withJobs("1").results);
  const spilled = withJobs("3", { from: "file" });
  expect(spilled.inputs["imbalance/delay-costs"]).toBeGreaterThan(1);
  expect(spilled.results).toEqual(results);
  if (process.platform === "linux") expect(withJobs("8", { limit: 4194304 }).results).toEqual(results);
});
