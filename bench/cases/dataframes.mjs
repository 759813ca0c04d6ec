// A million messages as an Arquero table, and all tables as Parquet files.
import fs from "node:fs";
import path from "node:path";
import { COMMUNICATION } from "../../packages/core/dist/index.js";
import { openRun } from "../../packages/formats/dist/node/index.js";
import { imbalancePlugin } from "../../packages/imbalance/dist/index.js";
import { callTable, messageTable, waitTable } from "../../packages/metrics/dist/arquero/index.js";
import { cProfile, folder, printRatios, printTable, rankscope, runOnce, trace } from "../measure.mjs";

async function timed(name, make) {
  const [start, cpu] = [performance.now(), process.cpuUsage()];
  const rows = await make();
  const { user, system } = process.cpuUsage(cpu);
  const seconds = [(performance.now() - start) / 1e3, (user + system) / 1e6].map((time) => `${time.toFixed(2)} s`);
  return [name, rows.toLocaleString("en"), ...seconds];
}

export default async function dataframes() {
  const anchor = trace("million");
  const run = await openRun(anchor, { plugins: [imbalancePlugin] });
  const rows = [await timed("Reading and matching", async () => (await run.get(COMMUNICATION)).sends.length)];
  for (const [name, tableOf] of Object.entries({ messageTable, callTable, waitTable }))
    rows.push(await timed(`\`${name}\``, async () => (await tableOf(run)).numRows()));
  printTable(["One after the other", "Rows", "Time", "Processor time"], rows);

  const output = path.join(folder, "parquet");
  fs.rmSync(output, { recursive: true, force: true });
  const commands = [cProfile(anchor), rankscope("convert", anchor, "--to", "parquet", "--output", output)];
  printRatios("A million messages", ["convert --to parquet"], commands.map(runOnce));
}
