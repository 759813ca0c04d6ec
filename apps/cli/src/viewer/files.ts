import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

/** The built viewer, which lies beside the bundled command line, by each file's path inside it. */
export function viewerFiles(): Map<string, Buffer> {
  const folder = fileURLToPath(new URL("viewer", import.meta.url));
  const names = ["index.html", ...fs.readdirSync(path.join(folder, "assets")).map((name) => `assets/${name}`)];
  return new Map(names.map((name) => [name, fs.readFileSync(path.join(folder, name))]));
}
