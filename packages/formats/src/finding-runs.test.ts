import fs from "node:fs";
import { gzipSync } from "node:zlib";
import { InputError } from "@rankscope/core";
import { memoryHost } from "@rankscope/core/testing";
import { readRun } from "@rankscope/engine";
import { packTar } from "modern-tar";
import { expect, test } from "vitest";
import { temporaryFolder } from "../../../test/support.js";
import { archive, members } from "./cube/test-sample.js";
import { openRun } from "./node/index.js";
import { enter, sampleArchive } from "./otf2/test-sample.js";
import { formatsPlugin } from "./plugin.js";
import { openFiles, regionTotals } from "./profiles/testing.js";

const TAU = '1 templated_functions\n"main" 1 0 5e6 5e6 0\n';
const CHROME = '[{"name":"main","ph":"X","ts":0,"dur":8}]';
const PERF = "Performance counter stats for 'a':\n\n 5 cycles\n\n 1.0 seconds time elapsed\n";

test("several runs are listed in their order, by paths that open", async () => {
  const files = { "s/n16/profile.0.0.0": TAU, "s/n2/t_rank0.json": CHROME, "s/n4/profile.0.0.0": TAU };
  await expect(openFiles(files, "s")).rejects.toThrow(
    "s holds 3 runs. Give the one you mean:\n  s/n2/t_rank0.json (chrome)\n  s/n4 (tau)\n  s/n16 (tau)",
  );
});

test("a profile beside a trace is another run, unless the trace's tool writes such profiles", async () => {
  expect((await openFiles({ "t.json": CHROME, "profile.0.0.0": TAU })).format).toBe("chrome");
  await expect(openFiles({ "s/t.json": CHROME, "s/a.mpiP": "@ mpiP\n" }, "s")).rejects.toThrow(
    "s holds 2 runs. Give the one you mean:\n  s/t.json (chrome)\n  s/a.mpiP (mpip)",
  );
});

test.each(["s", "."])("the folder %s is a run, and opens as that whatever lies below it", async (folder) => {
  const inside = folder === "." ? "" : "s/";
  const files = {
    [`${inside}MULTI__TIME/profile.0.0.0`]: TAU,
    [`${inside}old/profile.0.0.0`]: TAU.replace("main", "old"),
  };
  expect(await regionTotals(await openFiles(files, folder))).toEqual({ main: [1, 5, 5] });
});

test("a run that shares its folder is listed by a file that opens it", async () => {
  const files = { "s/profile.0.0.0": TAU, "s/profile.cubex": await archive(members()) };
  await expect(openFiles(files, "s")).rejects.toThrow(":\n  s/profile.0.0.0 (tau)\n  s/profile.cubex (cube)");
  expect((await openFiles(files, "s/profile.0.0.0")).format).toBe("tau");
});

test.each([/traces\//, /\.evt$/, /traces\.def/])("a trace without %s names the profile that opens", async (lost) => {
  const trace = Object.entries(sampleArchive({ regions: ["main"], locations: [{ events: [[0, enter(0)]] }] }));
  const profile = await archive(members());
  const files = { "run/profile.cubex": profile, "run/cut.cubex": profile.subarray(0, 600) };
  const kept = Object.fromEntries(trace.filter(([name]) => !lost.test(name)));
  await expect(openFiles({ ...files, ...kept }, "run")).rejects.toThrow(
    /missing.* can be opened:\n {2}run\/profile\.cubex$/,
  );
});

test("links to folders are followed, and broken ones passed over", async () => {
  const [folder, elsewhere] = [temporaryFolder(), temporaryFolder()];
  fs.writeFileSync(`${elsewhere}/t.json`, CHROME);
  for (const [name, target] of Object.entries({ loop: "loop", dangling: "gone", run: elsewhere })) {
    fs.symlinkSync(target, `${folder}/${name}`);
  }
  expect((await openRun(folder, { jobs: 1 })).format).toBe("chrome");
});

test("counters in a job's output do not hide the profile below", async () => {
  expect((await openFiles({ "slurm-1.out": PERF, "tau/profile.0.0.0": TAU })).format).toBe("tau");
});

test("a gzipped copy or an archive beside a run is no second run", async () => {
  const body = Buffer.from(TAU);
  const run = await openFiles({
    "profile.0.0.0": TAU,
    "profile.0.0.0.gz": gzipSync(TAU),
    "profile.1.0.0.gz": gzipSync(TAU),
    "all.tar": await packTar([{ header: { name: "log", size: body.length + 1 }, body: `\n${TAU}` }]),
  });
  expect([await regionTotals(run), run.warnings]).toEqual([{ main: [2, 10, 10] }, []]);
});

test("a file that may not be read is passed over, and named if there is nothing else", async () => {
  const open = (files) => {
    const host = memoryHost({ "a.log": "private", ...files });
    const refuse = (path) => Promise.reject(new InputError(`${path}: permission denied.`));
    const guarded = { ...host.files, open: (path) => (path === "a.log" ? refuse(path) : host.files.open(path)) };
    return readRun(".", { host: { ...host, files: guarded }, plugins: [formatsPlugin] });
  };
  expect((await open({ "t.json": CHROME })).format).toBe("chrome");
  await expect(open({})).rejects.toThrow("a.log: permission denied.");
});

test("a gzipped file that unpacks to a thousand times its size is refused", async () => {
  const blanks = gzipSync(Buffer.alloc(16 << 20, " "));
  const bomb = Buffer.concat([gzipSync(TAU), ...Array(17).fill(blanks)]);
  await expect(openFiles({ "profile.0.0.0.gz": bomb })).rejects.toThrow("the limit for a file of its size");
});
