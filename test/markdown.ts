import fs from "node:fs";
import path from "node:path";
import { root } from "./support.js";

export const MANUAL = ["README.md", ...fs.readdirSync(path.join(root, "docs")).map((name) => `docs/${name}`)].filter(
  (page) => page.endsWith(".md"),
);

export const textOf = (page) => fs.readFileSync(path.resolve(root, page), "utf8");

const FENCED = /^```(\w*) ?(.*?)\n(.*?)^```$/gms;

/** The fenced blocks of a page. A block is a `file` if its fence or a comment in its first line names one. */
export function blocksOf(page) {
  return [...textOf(page).matchAll(FENCED)].map(([, language, named, code]) => {
    const file = named || /^\/\/ (\S+\.\w+)\n/.exec(code)?.[1];
    return { language, file, code };
  });
}

export const proseOf = (page) => textOf(page).replace(FENCED, "");

/** The code of a page's blocks in one of the given languages. */
export function codeBlocks(page, ...languages) {
  return blocksOf(page).flatMap(({ language, code }) => (languages.includes(language) ? code : []));
}
