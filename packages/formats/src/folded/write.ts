import { InputError, type Outputs, PROFILE, type Run } from "@rankscope/core";
import { pause } from "@rankscope/core/internal";
import { writeNamedFile } from "../export/named-file.js";

/** A semicolon would start another frame, and a line end another stack. */
const frameOf = (name: string): string => name.replaceAll(";", ",").replace(/\p{Cc}/gu, " ");

/** Writes each call path with its exclusive microseconds, summed over the selected threads and streams. */
export async function writeFolded(run: Run, path: string, outputs: Outputs): Promise<void> {
  const { first, id, seconds } = (await run.get(PROFILE)).callPaths;
  if (!seconds) throw new InputError(`${run.path}: it has no times by call path, which a flame graph needs.`);
  const { locations, regions } = run.definitions;
  const totals = new Float64Array(run.callTree.length);
  for (const [location, { kind }] of locations.entries()) {
    if (kind === "metric") continue;
    for (let row = first[location]; row < first[location + 1]; row++) totals[id[row]] += seconds.exclusive[row];
  }
  await writeNamedFile(outputs, path, async (write) => {
    for (const [callPath, total] of totals.entries()) {
      await pause();
      const microseconds = Math.round(total * 1e6);
      if (microseconds > 0) write(`${run.callTree.names(callPath, regions).map(frameOf).join(";")} ${microseconds}\n`);
    }
  });
}
