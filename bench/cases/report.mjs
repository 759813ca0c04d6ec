// The HTML report of the long and the wide trace: its size, and what writing it takes.
import fs from "node:fs";
import path from "node:path";
import { folder, printTable, rankscope, runOnce, trace } from "../measure.mjs";

export default async function report() {
  const rows = ["long", "wide"].map((name) => {
    const file = path.join(folder, `${name}.html`);
    const { seconds, mebibytes } = runOnce(rankscope("report", trace(name), "--output", file, "--force"));
    const megabytes = fs.statSync(file).size / 1e6;
    return [name, `${megabytes.toFixed(2)} MB`, `${seconds.toFixed(1)} s`, `${mebibytes.toFixed(0)} MiB`];
  });
  printTable(["Trace", "Report", "Time", "Memory"], rows);
}
