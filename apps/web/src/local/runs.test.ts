import fs from "node:fs";
import path from "node:path";
import { Store } from "@rankscope/core/internal";
import { formatsPlugin } from "@rankscope/formats";
import { expect, test } from "vitest";
import { root, sample } from "../../../../test/support.js";
import { openDrop } from "./runs.js";

/** The files under a folder, as if they lay under `prefix` in the drop. */
const filesOf = (folder, prefix = "") =>
  fs
    .readdirSync(folder, { recursive: true })
    .filter((name) => fs.statSync(path.join(folder, name)).isFile() && !name.endsWith(".json"))
    .map((name) => ({ path: prefix + name, file: new Blob([fs.readFileSync(path.join(folder, name))]) }));

const junk = (name) => ({ path: name, file: new Blob(["Dear colleague,"]) });

async function open(...dropped) {
  const { runs, problems } = await openDrop(dropped.flat(), [formatsPlugin], { store: new Store() });
  return { paths: runs.map((run) => run.path), problems };
}

test("runs keep the order of the drop, but one that is called the earlier comes first", async () => {
  expect((await open(filesOf(sample, "z/"), filesOf(sample, "a/"))).paths).toEqual(["z", "a"]);
  expect((await open(filesOf(sample, "after/"), filesOf(sample, "before/"))).paths).toEqual(["before", "after"]);
});

test("the loose files of one run open as that run, under the name of a file", async () => {
  expect(await open(filesOf(sample).reverse())).toEqual({ paths: ["traces.otf2"], problems: [] });
  expect(await open(filesOf(path.join(root, "test/fuzz/samples/tau")))).toEqual({
    paths: ["profile.0.0.0"],
    problems: [],
  });
});

test("a file that is no run is named, beside a run or alone", async () => {
  expect(await open(junk("notes.txt"), filesOf(sample, "run/"))).toEqual({
    paths: ["run"],
    problems: [expect.stringContaining("notes.txt: not a trace or profile")],
  });
  await expect(open(junk("notes.txt"))).rejects.toThrow("notes.txt: not a trace or profile");
});
