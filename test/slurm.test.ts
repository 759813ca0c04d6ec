// Run it as root with: scripts/with-slurm.sh npx vitest run test/slurm.test.ts
import { execFileSync, spawn } from "node:child_process";
import { once } from "node:events";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { afterAll, beforeAll, describe, expect, test, vi } from "vitest";
import { codeBlocks, MANUAL } from "./markdown.js";
import { WIDE, writeRingTrace } from "./ring-trace.js";
import { cli, main, optedIn, root, sample, temporaryFolder } from "./support.js";

const DELAYED_RANK = 5;
const PATIENCE = { timeout: 100_000, interval: 200 };
vi.setConfig({ testTimeout: 600_000 });

// Quotes, spaces and Slurm's own "%j" must all stay text.
const home = fs.mkdtempSync(path.join(os.tmpdir(), `rankscope it's "$HOME" %j `));
const trace = path.join(home, "trace");
const summary = [trace, "--format", "json", "--plugin", path.join(home, "trap.mjs")];
let expected = "";

beforeAll(async () => {
  await writeRingTrace(trace, { ranks: 12, steps: 22_000, delayedRank: DELAYED_RANK });
  fs.copyFileSync(path.join(root, "test/trap-plugin.mjs"), path.join(home, "trap.mjs"));
  expected = cli([...summary, "--jobs", "1"], { cwd: home }).stdout;
}, 600_000);
afterAll(() => fs.rmSync(home, { recursive: true, force: true }));

/** A working folder, with what the tests look at in it. */
function workplace(trap) {
  const cwd = path.join(temporaryFolder(), path.basename(home));
  fs.mkdirSync(cwd);
  const file = (name) => path.join(cwd, name);
  if (trap) fs.writeFileSync(file("trap"), JSON.stringify(trap));
  const visits = () => fs.readFileSync(file("visits"), "utf8").trim().split("\n");
  return {
    cwd,
    file,
    visits,
    readers: () => new Set(visits().map((visit) => visit.split(" ")[1])),
    leftovers: () => fs.readdirSync(cwd).filter((name) => name.startsWith(".rankscope")),
  };
}

test("the answer is the same with one job and with several", async () => {
  const place = workplace({ action: "await a worker" });
  await writeRingTrace(place.file("wide"), WIDE);
  const withJobs = (jobs) => cli([...summary.with(0, "wide"), "--jobs", jobs], { cwd: place.cwd }).stdout;
  const shared = withJobs("2");
  expect(place.readers()).toEqual(new Set(["main", "worker"]));
  expect(JSON.parse(shared).findings[0].ranks).toEqual([WIDE.delayedRank]);
  expect(withJobs("1")).toBe(shared);
});

test("the answer is the same with spilling", () => {
  expect(JSON.parse(expected).findings[0].ranks).toEqual([DELAYED_RANK]);
  const { cwd } = workplace();
  expect(cli([...summary, "--memory", "8MiB"], { cwd }).stdout).toBe(expected);
  // That budget does spill: without a place for it, the command fails.
  expect(cli([...summary, "--memory", "8MiB", "--scratch", "absent"], { cwd }).stderr).toContain("absent");
});

test("--slurm without Slurm says what to do", () => {
  const { status, stderr } = cli([sample, "--slurm"], { env: { PATH: temporaryFolder() } });
  expect([status, stderr]).toEqual([2, expect.stringContaining("is not on the PATH")]);
});

// Never on a cluster that the developer happens to have.
describe.runIf(optedIn("RANKSCOPE_TEST_SLURM", "scripts/with-slurm.sh"))("on a real Slurm", () => {
  const queue = () => execFileSync("squeue", ["--noheader"], { encoding: "utf8" });
  const idle = () => vi.waitFor(() => expect(queue()).toBe(""), PATIENCE);

  function start(command, cwd) {
    const child = spawn(command[0], command.slice(1), { cwd });
    const output = { stdout: "", stderr: "" };
    for (const name in output) child[name].on("data", (text) => (output[name] += text));
    return { child, output, ended: once(child, "close").then(([status]) => ({ status, ...output })) };
  }
  const rankscope = (...flags) => [process.execPath, main, ...summary, ...flags];
  const sprung = (place) =>
    vi.waitFor(() => {
      const job = fs.readFileSync(place.file("sprung"), "utf8");
      expect(job).toMatch(/\d/);
      return job;
    }, PATIENCE);

  test("a job array keeps to MaxArraySize, and the coordinator reads no events", async () => {
    const place = workplace();
    fs.writeFileSync(
      place.file("spy.cjs"),
      `const fs = require("node:fs"), { readSync } = fs;
       fs.readSync = (file, into, ...rest) => {
         // The first timestamp is looked up when the definitions give no start time.
         if (into.length > 32 && fs.readlinkSync("/proc/self/fd/" + file).endsWith(".evt")) console.error("events read");
         return readSync(file, into, ...rest);
       };`,
    );
    const spied = (...flags) => start(rankscope(...flags).toSpliced(1, 0, "-r", "./spy.cjs"), place.cwd).ended;
    const { stdout, stderr } = await spied("--slurm-tasks=9", "--slurm-partition=batch", "--slurm-time=5");
    expect(stdout).toBe(expected);
    expect(stderr).toMatch(/in 4 tasks of Slurm job/);
    expect(stderr).not.toContain("events read");
    expect(place.readers()).toEqual(new Set(["n1", "n2"]));
    expect(place.leftovers()).toEqual([]);
    expect((await spied("--jobs=1")).stderr).toContain("events read");
  });

  test("matching, wait states and delay costs run in tasks too, with the same answer", async () => {
    const place = workplace();
    const command = ["salloc", "--quiet", "--nodes=2", "--ntasks=2", ...rankscope("--slurm-all", "--memory=8MiB")];
    const { stdout, stderr } = await start(command, place.cwd).ended;
    expect(stdout).toBe(expected);
    // Two steps of matching, the dependences, the wait states, their sums and the delay costs.
    expect(stderr.match(/Analysing \d+ shards in 2 tasks/g)).toHaveLength(6);
    expect(place.leftovers()).toEqual([]);
  });

  test("the networks of a prediction run in tasks, with the same answer", async () => {
    const { cwd } = workplace();
    const predict = ["predict", trace, "--latency=1us,2us,3us,4us,5us", "--recorded-on=2us,10Gb/s", "--format=json"];
    const command = ["salloc", "--quiet", "--nodes=2", "--ntasks=2", process.execPath, main, ...predict, "--slurm-all"];
    const { stdout, stderr } = await start(command, cwd).ended;
    expect(JSON.parse(stdout)).toEqual(JSON.parse(cli(predict).stdout));
    expect(stderr).toContain("Analysing 5 shards in 2 tasks");
  });

  test("a task that is killed halfway is tried again, from the shard that it was at", async () => {
    const place = workplace({ at: 7, action: "kill", once: true });
    const { stdout, stderr } = await start(rankscope("--slurm-tasks=2"), place.cwd).ended;
    expect(stdout).toBe(expected);
    expect(stderr).toMatch(/Trying \d+ shards? again/);
    const visitsOf = (location) => place.visits().filter((visit) => visit.startsWith(`${location} `)).length;
    expect([0, 1, 2, 3, 7].map(visitsOf)).toEqual([1, 1, 1, 1, 2]);
  });

  test("a task that Slurm takes away is tried again", async () => {
    const place = workplace({ at: 7, action: "hang", once: true });
    const { ended } = start(rankscope("--slurm"), place.cwd);
    execFileSync("scancel", [await sprung(place)]);
    expect(await ended).toMatchObject({ stdout: expected, stderr: expect.stringContaining("CANCELLED") });
  });

  test("inside an allocation it uses srun, also when a task is killed", async () => {
    const place = workplace({ at: 7, action: "kill", once: true });
    const { stdout, stderr } = await start(["salloc", "--ntasks=3", ...rankscope("--slurm")], place.cwd).ended;
    expect(stdout).toBe(expected);
    expect(stderr).toMatch(/in 3 tasks of Slurm allocation.*again/s);
  });

  test("an allocation with several CPUs for each task gets a task on every CPU", async () => {
    const allocation = ["salloc", "--nodes=2", "--cpus-per-task=2"];
    const { stdout, stderr } = await start([...allocation, ...rankscope("--slurm")], workplace().cwd).ended;
    expect(stdout).toBe(expected);
    expect(stderr).toMatch(/in 4 tasks of Slurm allocation/);
  });

  test("Ctrl-C cancels the job, and a second attempt reuses what was finished", async () => {
    const place = workplace({ at: 7, action: "hang", once: true });
    const { child, ended } = start(rankscope("--slurm"), place.cwd);
    await sprung(place);
    child.kill("SIGINT");
    expect(await ended).toMatchObject({ status: 130, stdout: "", stderr: expect.stringContaining("Kept") });
    await vi.waitFor(() => expect(queue()).toBe(""), { timeout: 30_000 });

    fs.rmSync(place.file("visits"));
    const second = await start(rankscope("--slurm-tasks=3"), place.cwd).ended;
    expect(second).toMatchObject({ stdout: expected, stderr: expect.stringContaining("Reusing") });
    expect(place.visits().filter((visit) => /^[0-5] /.test(visit))).toEqual([]);
    expect(place.leftovers()).toEqual([]);
  });

  test("the shards of a coordinator that was killed are reused, unless the trace has changed", async () => {
    for (const hasChanged of [false, true]) {
      const place = workplace({ at: 7, action: "hang", once: true });
      const { child, ended } = start(rankscope("--slurm"), place.cwd);
      const job = await sprung(place);
      child.kill("SIGKILL");
      await ended;
      execFileSync("scancel", [job]);
      if (hasChanged) fs.utimesSync(path.join(trace, "traces/1.evt"), 1000, 1000);
      const { stdout, stderr } = await start(rankscope("--slurm"), place.cwd).ended;
      expect([stdout, stderr.includes("Reusing"), place.leftovers()]).toEqual([expected, !hasChanged, []]);
    }
  });

  test("a job that cannot start says why, and is cancelled with the command", async () => {
    const place = workplace();
    const { child, output, ended } = start(rankscope("--slurm-partition=closed"), place.cwd);
    await vi.waitFor(() => expect(output.stderr).toContain("is waiting: PartitionDown"), PATIENCE);
    child.kill("SIGTERM");
    await ended;
    await idle();
    expect(place.leftovers()).toEqual([]);
  });

  test.each([
    ["a task that always dies", { at: 0, action: "kill" }, [], /gave up after 3 tries/],
    ["an error in a collector", { at: 0, action: "throw" }, [], /^Reading[^\n]*\nrankscope: a faulty collector\n$/],
    ["a wrong partition", undefined, ["--slurm-partition=nope"], /invalid partition/],
  ])("%s ends with a message and no result", async (_, trap, flags, message) => {
    const place = workplace(trap);
    const { status, stdout, stderr } = await start(rankscope("--slurm", ...flags), place.cwd).ended;
    expect(stderr).toMatch(message);
    expect([status, stdout, place.leftovers()]).toEqual([2, "", []]);
  });

  test("the manual's commands run", async () => {
    const place = workplace();
    fs.symlinkSync(sample, place.file("RUN"));
    fs.symlinkSync(main, place.file("rankscope"));
    const blocks = MANUAL.flatMap((page) => codeBlocks(page, "sh")).filter((code) => code.includes(" --slurm"));
    const { status, stderr } = await start(
      ["bash", "--norc", "-ec", `PATH=$PWD:$PATH RUN=RUN\n${blocks.join("")}`],
      place.cwd,
    ).ended;
    expect([status, stderr]).toEqual([0, expect.stringMatching(/Slurm job.*Slurm allocation/s)]);
  });

  test("a second pass, on the replayed timeline, gives the same too", async () => {
    const ideal = ["ideal", sample, "--format", "json"];
    const { cwd } = workplace();
    expect((await start([process.execPath, main, ...ideal, "--slurm"], cwd).ended).stdout).toBe(cli(ideal).stdout);
  });
});
