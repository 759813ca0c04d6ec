import { type Files, type RunData, readBytes, streamBytes } from "@rankscope/core";
import { unzipped } from "../profiles/bytes.js";
import { isGzip, unzippedHead } from "../profiles/head.js";
import { readFolder, readLoneFile } from "./folder.js";
import { wrappedFormat } from "./layout.js";
import { readMergedXml } from "./merged-xml.js";
import { readPacked } from "./packed.js";
import { runOfTrial } from "./run-data.js";
import { Trial } from "./trial.js";

async function readFile(trial: Trial, files: Files): Promise<void> {
  const head = await readBytes(files, trial.path, 64 << 10);
  const format = wrappedFormat(isGzip(head) ? await unzippedHead(head) : head);
  if (!format) return readLoneFile(trial, files);
  const bytes = unzipped(streamBytes(files, trial.path), trial.path);
  try {
    await (format === "xml" ? readMergedXml(trial, bytes) : readPacked(trial, bytes));
  } finally {
    await bytes.return(undefined);
  }
}

export async function readTau(path: string, files: Files): Promise<RunData> {
  const trial = new Trial(path);
  await ((await files.stat(path))?.isFolder ? readFolder(trial, files) : readFile(trial, files));
  return runOfTrial(trial);
}
