// Runs the examples of the manual and of the packages' READMEs, page by page and in their order.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { blocksOf, MANUAL, proseOf } from "../markdown.js";
import { needs, root } from "../support.js";
import { buildApp, published, succeed } from "../workspace.js";
import { userFolder } from "./folder.js";
import { missingFrom } from "./shown.js";
import { addRuns, STAND_INS } from "./stand-ins.js";

/** Their own tests look at the results too, so only the commands whose output they show are run here. */
const RUN_ELSEWHERE = {
  "docs/tutorial.md": "test/record/tutorial.test.ts",
  "docs/plugins.md": "test/plugins.test.ts",
  "docs/plugin-api.md": "test/plugins.test.ts",
  "docs/clusters.md": "test/install.test.ts and test/slurm.test.ts",
};
const READMES = published.map(({ folder }) => `${folder}/README.md`);
const PAGES = [...MANUAL, ...READMES, "examples/programs/README.md"].filter((page) =>
  fs.existsSync(path.join(root, page)),
);

const isCode = ({ language, file }) => (language === "sh" || language === "js") && !file;

/** A page's blocks. Code has the `shown` output of the text block after it. */
function examplesOf(page) {
  const blocks = blocksOf(page).map((block, at, all) => ({
    ...block,
    shown: all[at + 1]?.language === "text" ? all[at + 1].code : undefined,
  }));
  // The README gives most of its commands in a table.
  const rows = page === "README.md" ? (proseOf(page).match(/(?<=^\|.*`)rankscope [^`]+/gm) ?? []) : [];
  const commands = rows.map((row) => ({ language: "sh", code: `${row.replace("RUN…", "RUN-4 RUN-8 RUN-16")}\n` }));
  return [...blocks, ...commands].filter(({ file, shown }) => !RUN_ELSEWHERE[page] || file || shown);
}

test.each(READMES)("%s has an example", (page) => {
  expect(blocksOf(page).some(isCode)).toBe(true);
});

// The architecture's text block is a diagram.
test.each(PAGES.filter((page) => page !== "docs/architecture.md"))(
  "all output in %s follows the code that prints it",
  (page) => {
    const orphans = blocksOf(page).filter(({ language }, at, all) => language === "text" && !isCode(all[at - 1] ?? {}));
    expect(orphans).toEqual([]);
  },
);

test("shown output must be there whole and in order", () => {
  const printed = "Time  Share\n 1 s    10%\n 2 s    20%\n 3 s    30%\n";
  expect(missingFrom(printed, "Time Share\n…\n3 s 30%\n")).toEqual([]);
  expect(missingFrom(printed, "1 s 10%\n3 s 30%\n")).toEqual(["1 s 10% 3 s 30%"]);
  expect(missingFrom(printed, "3 s 30%\n\n1 s 10%\n")).toEqual(["1 s 10%"]);
  expect(missingFrom(printed, "2 s 2\n")).toEqual(["2 s 2"]);
});

test.for(PAGES.filter((page) => examplesOf(page).some(isCode)))("%s", { timeout: 600_000 }, async (page, { skip }) => {
  const examples = examplesOf(page);
  const { needs: needed = [], files = {}, copies = {}, programs } = STAND_INS[page] ?? {};
  const usesMpi = examples.some((block) => isCode(block) && /mpirun|srun/.test(block.code));
  skip(!needs(...needed, ...(usesMpi ? ["mpicc", "mpirun"] : [])));

  const options = userFolder(programs);
  const write = (name, text) => fs.writeFileSync(path.join(options.cwd, name), text);
  if (usesMpi) buildApp(options.cwd);
  await addRuns(options.cwd, examples.flatMap(({ language, code }) => (language === "sh" ? code : [])).join(""));
  for (const [name, source] of Object.entries(copies))
    fs.cpSync(source, path.join(options.cwd, name), { recursive: true });
  for (const [name, text] of Object.entries(files)) write(name, text);
  for (const { file, code } of examples) if (file) write(file, code);

  for (const { language, code, shown = "" } of examples.filter(isCode)) {
    if (language === "js") write("example.mjs", code);
    const printed =
      language === "js"
        ? succeed(process.execPath, ["example.mjs"], options)
        : succeed("bash", ["--norc", "-exo", "pipefail", "-c", code], options);
    for (const [, promised] of code.matchAll(/^console\.log.*; \/\/ (.*)/gm)) expect(printed).toContain(promised);
    expect.soft(missingFrom(printed, shown), `${code}\nnow prints\n\n${printed}`).toEqual([]);
  }
});
