import fs from "node:fs";
import path from "node:path";
import { needs, root, shared, sharedFiles } from "../support.js";

const COMMITTED = ["test/reference/recorded", "examples/recordings"].flatMap((folder) =>
  fs.readdirSync(path.join(root, folder)).map((name) => [`recorded/${name}`, path.join(root, folder, name)]),
);

/** The folder of a reference run, such as "recorded/amr-8": the committed copy, or else the one in ../shared. */
export function reference(name) {
  if (name.startsWith("simulated/network")) return path.join(root, "test/reference", name);
  return new Map(COMMITTED).get(name) ?? shared(name);
}

/** The names of the runs in a part of the reference data that Scalasca has analysed. */
export function analysedByScalasca(part) {
  const committed = COMMITTED.filter(([, folder]) => fs.existsSync(path.join(folder, "expected-waits.json")));
  const others = needs("shared") ? sharedFiles(part, /expected-waits\.json$/).map(path.dirname) : [];
  return [...new Set([...committed.map(([name]) => name), ...others])];
}

export const scalascaMetrics = (name) =>
  JSON.parse(fs.readFileSync(path.join(reference(name), "expected-waits.json"), "utf8")).metrics;
