import fs from "node:fs";
import path from "node:path";
import { root } from "./support.js";

/** The fenced code blocks of a page, in one of the given languages. */
export function codeBlocks(page, ...languages) {
  const blocks = fs.readFileSync(path.resolve(root, page), "utf8").matchAll(/^```(\w*)\n(.*?)^```$/gms);
  return [...blocks].filter(([, language]) => languages.includes(language)).map(([, , code]) => code);
}
