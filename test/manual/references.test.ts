// What the manual's prose points to must exist.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { blocksOf, MANUAL, proseOf, textOf } from "../markdown.js";
import { cli, root } from "../support.js";
import { libraries, published } from "../workspace.js";

const PAGES = [...MANUAL, "CONTRIBUTING.md", ...published.map(({ folder }) => `${folder}/README.md`)].filter((page) =>
  fs.existsSync(path.join(root, page)),
);

const anchorsOf = (page) =>
  (proseOf(page).match(/(?<=^#+ ).*/gm) ?? []).map((heading) =>
    heading
      .toLowerCase()
      .replace(/[^\p{L}\d _-]/gu, "")
      .replaceAll(" ", "-"),
  );

test.each(PAGES)("the links of %s lead somewhere", (page) => {
  const isBroken = (link) => {
    const [file, anchor] = link.split("#");
    const target = file ? path.join(root, page, "..", file) : path.join(root, page);
    return !fs.existsSync(target) || (anchor !== undefined && !anchorsOf(target).includes(anchor));
  };
  expect((proseOf(page).match(/(?<=\]\()(?!https?:)[^)]+/g) ?? []).filter(isBroken)).toEqual([]);
});

test("the README lists every page", () => {
  expect(MANUAL.slice(1).filter((page) => !proseOf("README.md").includes(`(${page})`))).toEqual([]);
});

test("the task pages have at most 12,000 words together", () => {
  const [table] = /^\| Task page .*?\n\n/ms.exec(proseOf("README.md"));
  const pages = table.match(/docs\/[\w-]+\.md/g);
  expect(pages).toContain("docs/findings.md");
  // As `wc -w` counts them, with code, output and the bars of tables.
  expect(pages.map(textOf).join("").match(/\S+/g).length).toBeLessThanOrEqual(12_000);
});

/** Entries that serve only our own packages. */
const INTERNAL = /\/(internal|topology)$/;

/** The code in a page, or all of another file. */
const codeOf = (file) =>
  file.endsWith(".md")
    ? [...blocksOf(file).map(({ code }) => code), ...(proseOf(file).match(/`[^`]+`/g) ?? [])].join("\n")
    : textOf(file);

test.each(libraries)("the README of $name shows all that it exports, or links to where that is shown", ({ folder }) => {
  const readme = `${folder}/README.md`;
  const linked = (proseOf(readme).match(/(?<=\]\()[^)#]+\.(md|txt)/g) ?? []).map((link) => path.join(folder, link));
  const shown = new Set([readme, ...linked].flatMap((file) => codeOf(file).match(/\w+/g)));
  const entries = textOf(`test/exports/${path.basename(folder)}.txt`)
    .trim()
    .split(/\n(?=@)/);
  const names = entries
    .map((entry) => entry.split(/\s+/))
    .flatMap(([entry, ...all]) => (INTERNAL.test(entry) ? [] : all));
  expect(names).not.toEqual([]);
  expect(names.filter((name) => !shown.has(name))).toEqual([]);
});

test("every flag that the manual gives to a command is in that command's help", { timeout: 300_000 }, () => {
  const commands = cli(["--help"])
    .stdout.split("Commands:")[1]
    .split("\n\n")[0]
    .match(/(?<=^ {2})[a-z]+/gm);
  const help = new Map(commands.map((command) => [command, cli([command, "--help"]).stdout.match(/--[\w-]+/g)]));
  const unknown = PAGES.flatMap((page) =>
    [...proseOf(page).matchAll(/`(?:rankscope )?([a-z]+)( [^`]+)`/g)].flatMap(([span, command, rest]) => {
      const flags = rest.split(" -- ")[0].match(/(?<= )--[\w-]+/g) ?? [];
      return help.has(command) && flags.some((flag) => !help.get(command).includes(flag)) ? `${page}: ${span}` : [];
    }),
  );
  expect(help.get("summary")).toContain("--format");
  expect(unknown).toEqual([]);
});
