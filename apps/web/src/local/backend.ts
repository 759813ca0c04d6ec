import { type Host, type Run, Store } from "@rankscope/core";
import { diagnosisPlugins } from "@rankscope/diagnose";
import { findRuns, readRun } from "@rankscope/engine";
import { formatsPlugin } from "@rankscope/formats";
import { scalingPlugin } from "@rankscope/scaling";
import { Explorer, type Progress } from "../explorer/index.js";
import { withArchivesUnpacked } from "./archives.js";
import { droppedFiles } from "./files.js";
import type { Dropped } from "./protocol.js";

const plugins = [formatsPlugin, ...diagnosisPlugins, scalingPlugin];

let progress: Progress | null = null;
let explorer = new Explorer([], () => progress);

async function open(given: readonly Dropped[]): Promise<void> {
  const dropped = await withArchivesUnpacked(given);
  if (dropped.length === 0)
    throw new Error("There is no file in that. Drop a trace, a profile or the folder that holds one.");
  const host: Host = {
    files: droppedFiles(dropped),
    store: new Store(),
    onProgress(label, fraction) {
      progress = fraction < 1 ? { label, fraction } : null;
    },
  };
  const tops = new Set(dropped.map(({ path }) => path.split("/")[0]));
  const top = tops.size === 1 ? [...tops][0] : ".";
  const found = await findRuns(top, host.files, plugins);
  const runs: Run[] = [];
  // Where none is found, opening the whole drop says why.
  for (const { path } of found.length > 1 ? found : [{ path: top }]) runs.push(await readRun(path, { host, plugins }));
  explorer = new Explorer(runs, () => progress);
}

/** Does a server's job for dropped files. */
export function answer(method: string, request: unknown): Promise<unknown> {
  return method === "open" ? open(request as Dropped[]) : explorer.answer(method, request);
}
