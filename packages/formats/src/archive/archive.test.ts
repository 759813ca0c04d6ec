import fs from "node:fs";
import path from "node:path";
import { gzipSync } from "node:zlib";
import { nodeHost } from "@rankscope/engine/node";
import { zipSync } from "fflate";
import { packTar } from "modern-tar";
import { expect, test } from "vitest";
import { sample, temporaryFolder } from "../../../../test/support.js";
import { profileOf } from "../export/test-views.js";
import { listRuns, openRun } from "../node/index.js";
import { formatsPlugin } from "../plugin.js";
import { readRunOrArchive } from "./index.js";

const open = (input, scratch?) =>
  readRunOrArchive(input, { host: nodeHost({ jobs: 1 }), plugins: [formatsPlugin] }, scratch);

function sampleUnder(prefix) {
  const names = fs
    .readdirSync(sample, { recursive: true })
    .filter((name) => fs.statSync(path.join(sample, name)).isFile());
  return Object.fromEntries(names.map((name) => [prefix + name, fs.readFileSync(path.join(sample, name))]));
}

const tar = (files, ...more) =>
  packTar([
    ...more,
    ...Object.entries(files).map(([name, body]) => ({ header: { name, size: body.length, mode: 0o444 }, body })),
  ]);
const tgz = async (files) => gzipSync(await tar(files));

function saved(bytes, name = "résultat 1.bin") {
  const file = path.join(temporaryFolder(), name);
  fs.writeFileSync(file, bytes);
  return file;
}

test.each([
  ["tar", () => tar(sampleUnder("./"))],
  ["tar.gz", () => tgz(sampleUnder("/home/me/a/b/c/scorep run/"))],
  ["zip", () => zipSync({ ...sampleUnder("run/"), "__MACOSX/run/._traces.otf2": new Uint8Array(4) })],
])("a %s opens like its folder, whatever its name", async (_, pack) => {
  const file = saved(await pack());
  const run = await open(file);
  expect([run.path, run.format]).toEqual([file, "otf2"]);
  expect(await profileOf(run)).toEqual(await profileOf(await open(sample)));
});

test("several runs are listed by paths that open", async () => {
  const file = saved(await tgz({ ...sampleUnder("a/"), ...sampleUnder("b/") }));
  await expect(open(file)).rejects.toThrow(`${file}/b/traces.otf2`);
  expect((await open(`${file}/b/traces.otf2`)).definitions.ranks).toBe(8);
});

test("a series is listed, and unpacked once for all its runs", async () => {
  const file = saved(await tgz({ ...sampleUnder("s/n10/"), ...sampleUnder("s/n8/") }));
  const options = { host: nodeHost({ jobs: 1 }), scratch: temporaryFolder() };
  const paths = await listRuns(file, options);
  expect(paths).toEqual([`${file}/s/n8/traces.otf2`, `${file}/s/n10/traces.otf2`]);
  for (const each of paths) expect((await openRun(each, options)).path).toBe(each);
  const copies = fs.readdirSync(options.scratch, { recursive: true }).filter((name) => name.endsWith(".otf2"));
  expect(copies).toHaveLength(2);
});

test("a CUBE profile is no archive of ours", async () => {
  expect((await open(path.join(sample, "profile.cubex"))).format).toMatch(/^cube/);
});

test("nothing is written outside the scratch folder", async () => {
  const outer = temporaryFolder();
  const scratch = path.join(outer, "scratch");
  fs.mkdirSync(scratch);
  fs.writeFileSync(path.join(outer, "kept"), "mine");
  const body = new Uint8Array(4);
  const link = (type, linkname) => ({ header: { name: "link", type, linkname, size: 0 } });
  for (const bytes of [
    await tar({ "../../../escaped": body }),
    zipSync({ "../../../escaped": body }),
    await tar({ [path.join(outer, "escaped")]: body }),
    zipSync({ [path.join(outer, "escaped")]: body }),
    await tar({ "link/escaped": body }, link("symlink", outer)),
    await tar({ link: body }, link("link", "../../../kept")),
  ]) {
    await expect(open(saved(bytes), scratch)).rejects.toMatchObject({ name: "InputError" });
    expect(fs.readdirSync(outer)).toEqual(["kept", "scratch"]);
    expect(fs.readFileSync(path.join(outer, "kept"), "utf8")).toBe("mine");
  }
});

test("a size past the limit is refused from the header alone", async () => {
  const header = Buffer.from(await tar({ big: new Uint8Array(1) })).subarray(0, 512);
  header.write((2 ** 32).toString(8).padStart(11, "0"), 124);
  header.fill(" ", 148, 156).write(
    `${header
      .reduce((sum, byte) => sum + byte)
      .toString(8)
      .padStart(6, "0")}\0`,
    148,
  );
  await expect(open(saved(gzipSync(header)))).rejects.toThrow("the limit for a file of its size");

  const zip = Buffer.from(zipSync({ big: new Uint8Array(1) }));
  zip.writeUInt32LE(2 ** 31, zip.indexOf("PK\x01\x02") + 24);
  await expect(open(saved(zip))).rejects.toThrow("the limit for a file of its size");
});

test("a damaged archive is refused", async () => {
  const files = sampleUnder("run/");
  const stored = zipSync(files, { level: 0 });
  stored[2000] ^= 1;
  for (const bytes of [
    (await tgz(files)).subarray(0, 40_000),
    (await tar(files)).subarray(0, 40_000),
    zipSync(files).subarray(0, 40_000),
    stored,
  ]) {
    await expect(open(saved(bytes))).rejects.toThrow("cannot be unpacked");
  }
});

test("a folder that holds only an archive opens it, and lists several", async () => {
  const file = saved(await tgz(sampleUnder("run/")), "run.tar.gz");
  expect((await open(path.dirname(file))).definitions.ranks).toBe(8);
  fs.copyFileSync(file, file.replace("run.tar.gz", "again.tgz"));
  await expect(open(path.dirname(file))).rejects.toThrow(/holds 2 archives.*again\.tgz.*run\.tar\.gz/s);
});
