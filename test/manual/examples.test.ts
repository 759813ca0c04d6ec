// Runs the examples of the manual and of the packages' READMEs, page by page and in their order.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { blocksOf, MANUAL, proseOf } from "../markdown.js";
import { needs, root } from "../support.js";
import { buildApp, published, succeed } from "../workspace.js";
import { userFolder } from "./folder.js";
import { addRuns, STAND_INS } from "./stand-ins.js";

/** Their own tests look at the results too. */
const RUN_ELSEWHERE = {
  "docs/tutorial.md": "test/record/tutorial.test.ts",
  "docs/plugins.md": "test/plugins.test.ts",
  "docs/clusters.md": "test/install.test.ts and test/slurm.test.ts",
};
const READMES = published.map(({ folder }) => `${folder}/README.md`);
const PAGES = [...MANUAL, ...READMES, "examples/programs/README.md"].filter(
  (page) => !RUN_ELSEWHERE[page] && fs.existsSync(path.join(root, page)),
);

const isCode = ({ language }) => language === "sh" || language === "js";
const words = (text) => text.replace(/\s+/g, " ").trim();

/** The README gives most of its commands in a table. */
function examplesOf(page) {
  const rows = page === "README.md" ? (proseOf(page).match(/(?<=^\|.*`)rankscope [^`]+/gm) ?? []) : [];
  const commands = rows.map((row) => ({ language: "sh", code: `${row.replace("RUN…", "RUN-4 RUN-8 RUN-16")}\n` }));
  // test/slurm.test.ts runs those that need Slurm.
  return [...blocksOf(page), ...commands].filter(({ code }) => !code.includes(" --slurm"));
}

test.each(READMES)("%s has an example", (page) => {
  expect(blocksOf(page).some(isCode)).toBe(true);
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

  let printed = "";
  for (const { language, file, code } of examples) {
    // Text right after a command on a committed recording is what that command prints. "…" leaves some out.
    if (language === "text" && printed) {
      for (const part of code.split(/…|\n\n/)) expect(printed).toContain(words(part));
    }
    printed = "";
    if (language === "js" && !file) {
      write("example.mjs", code);
      const stdout = succeed(process.execPath, ["example.mjs"], options);
      for (const [, promised] of code.matchAll(/^console\.log.*; \/\/ (.*)/gm)) expect(stdout).toContain(promised);
    } else if (language === "sh" && !file) {
      const stdout = succeed("bash", ["--norc", "-exo", "pipefail", "-c", code], options);
      if (/examples\/recordings|npm start/.test(code)) printed = words(stdout);
    }
  }
});
