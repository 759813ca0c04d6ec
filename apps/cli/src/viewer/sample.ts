import type { Exporter, Run, WriteFile } from "@rankscope/core";
import { readRun } from "@rankscope/engine";
import { droppedFiles } from "@rankscope/web/explorer";

/** Makes a trace of its own from a small part of one. It stays in memory, since a wide run has two files for each rank. */
export async function cutOut(part: Run): Promise<Run> {
  const { host, plugins, settings } = part;
  const written: { path: string; file: Uint8Array }[] = [];
  const file: WriteFile = async (path, fill) => {
    const pieces: Buffer[] = [];
    // A writer reuses its buffer, and `Buffer.from` copies it.
    await fill((data) => pieces.push(Buffer.from(data)));
    written.push({ path, file: Buffer.concat(pieces) });
  };
  const otf2 = plugins.flatMap(({ exporters = [] }) => exporters).find(({ name }) => name === "otf2") as Exporter;
  await otf2.write(part, ".", { file, folder: (_, fill) => fill(file) });
  return readRun("traces.otf2", { host: { files: droppedFiles(written), store: host.store }, plugins, settings });
}
