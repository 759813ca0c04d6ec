import type { Run } from "@rankscope/core";
import { findRuns } from "@rankscope/engine";
import type { App, Session } from "../session.js";

/** Opens every input. A folder of several runs stands for all of them. */
export async function openInputs(app: App, { host, open }: Session, inputs: readonly string[]): Promise<Run[]> {
  const runs: Run[] = [];
  for (const input of inputs) {
    const found = (await host.files.stat(input))?.isFolder ? await findRuns(input, host.files, app.plugins) : [];
    for (const { path } of found.length > 1 ? found : [{ path: input }]) runs.push(await open(path));
  }
  return runs;
}
