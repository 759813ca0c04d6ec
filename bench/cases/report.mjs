// The HTML report of three traces: its size, and what writing it takes beside the C library reading the trace.
import fs from "node:fs";
import path from "node:path";
import { cProfile, folder, printTable, rankscope, runOnce, trace } from "../measure.mjs";

export default async function report() {
  const rows = ["usual", "long", "wide"].map((name) => {
    const file = path.join(folder, `${name}.html`);
    const { seconds, mebibytes } = runOnce(rankscope("report", trace(name), "--output", file, "--force"));
    const ratio = seconds / runOnce(cProfile(trace(name))).seconds;
    const megabytes = fs.statSync(file).size / 1e6;
    return [
      name,
      `${megabytes.toFixed(2)} MB`,
      `${seconds.toFixed(1)} s`,
      ratio.toFixed(1),
      `${mebibytes.toFixed(0)} MiB`,
    ];
  });
  printTable(["Trace", "Report", "Time", "Over C", "Memory"], rows);
}
