// An input that failed is kept whole, since a seed gives another input once a sample or a mutation changes.
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const FOLDER = fileURLToPath(new URL("kept", import.meta.url));

const convert = (files, change) =>
  Object.fromEntries(Object.entries(files).map(([name, data]) => [name, change(data)]));

/** Returns the file's path. Git ignores those that were made from other people's files. */
export function keep({ target, seed, isReal, files }, fault) {
  const file = path.join(FOLDER, `${isReal ? "real-" : ""}${target.replaceAll(" ", "-")}-${seed}.json`);
  const encoded = convert(files, (bytes) => Buffer.from(bytes).toString("base64"));
  fs.mkdirSync(FOLDER, { recursive: true });
  fs.writeFileSync(file, `${JSON.stringify({ target, seed, fault, files: encoded }, null, 2)}\n`);
  return file;
}

export function keptInputs() {
  return (fs.existsSync(FOLDER) ? fs.readdirSync(FOLDER) : []).map((name) => {
    const { files, ...rest } = JSON.parse(fs.readFileSync(path.join(FOLDER, name), "utf8"));
    return { ...rest, name, files: convert(files, (text) => Buffer.from(text, "base64")) };
  });
}
