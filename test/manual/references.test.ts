// What the manual's prose points to must exist.
import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { MANUAL, proseOf, textOf } from "../markdown.js";
import { cli, root } from "../support.js";
import { published } from "../workspace.js";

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
