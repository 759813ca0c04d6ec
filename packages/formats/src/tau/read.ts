import { type Files, type RunData, readBytes } from "@rankscope/core";
import { HEAD_BYTES, streamContent } from "../bytes/content.js";
import { headText } from "../bytes/text.js";
import { readFolder, readLoneFile } from "./folder.js";
import { wrappedFormat } from "./layout.js";
import { readMergedXml } from "./merged-xml.js";
import { readPacked } from "./packed.js";
import { runOfTrial } from "./run-data.js";
import { Trial } from "./trial.js";

async function readFile(trial: Trial, files: Files): Promise<void> {
  const format = wrappedFormat(await headText(await readBytes(files, trial.path, HEAD_BYTES)));
  if (!format) return readLoneFile(trial, files);
  const bytes = streamContent(files, trial.path);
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
