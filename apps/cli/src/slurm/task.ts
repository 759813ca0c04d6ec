// The entry point of a Slurm task.
// usage: slurm-task.js ROUND_FOLDER [TASK]
import { randomUUID } from "node:crypto";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Files } from "@rankscope/core";
import { loadPortable, messageOf } from "@rankscope/core/internal";
import { diskFiles } from "@rankscope/core/node";
import { receive, type Sent } from "@rankscope/engine/node";
import {
  type Assignment,
  assignmentsFile,
  errorFile,
  inputsFile,
  type Setup,
  type Sources,
  shardFile,
  stampOf,
  type TaskError,
} from "./layout.js";
import { encodeRecord, readRecords, writeAtomically } from "./records.js";

const [round, number = process.env.SLURM_PROCID] = process.argv.slice(2);
const task = Number(number);
// A task that Slurm has requeued may briefly run twice.
const partial = path.join(round, `${randomUUID()}.partial`);

let sources: Sources = {};
/** A file that this node cannot read may be fine on others, so it must never pass for damage to the trace. */
let readFailure: unknown;
let isComputing = false;

function noteFailure(error: unknown): never {
  readFailure = error;
  throw error;
}

const watchedFiles: Files = {
  ...diskFiles,
  async open(file) {
    const opened = await diskFiles.open(file).catch(noteFailure);
    sources[path.resolve(file)] = stampOf(file);
    return { ...opened, read: (into, position) => opened.read(into, position).catch(noteFailure) };
  },
};

async function doShards(): Promise<void> {
  const [setup] = readRecords(inputsFile(round)) as Iterable<Setup>;
  const assignments: Assignment[] = JSON.parse(fs.readFileSync(assignmentsFile(round, task), "utf8"));
  process.chdir(setup.workingFolder);
  const run = await (await loadPortable(setup.task))(receive(setup.shared as Sent), watchedFiles);
  for (const { shard, position } of assignments) {
    const file = shardFile(path.dirname(round), shard);
    if (fs.existsSync(file)) continue;
    const [input] = readRecords(inputsFile(round), position);
    isComputing = true;
    const { value, transfer } = await run(input);
    if (readFailure) throw readFailure;
    const pieces = [...encodeRecord(sources), ...encodeRecord(value, transfer)];
    isComputing = false;
    writeAtomically(file, partial, pieces);
    sources = {};
  }
}

try {
  await doShards();
} catch (error) {
  process.exitCode = 1;
  // A RangeError is how V8 says that this node's memory ran out.
  const isFinal = isComputing && !readFailure && !(error instanceof RangeError);
  const report: TaskError = { node: os.hostname(), message: messageOf(readFailure ?? error), isFinal };
  writeAtomically(errorFile(round, task), partial, [Buffer.from(JSON.stringify(report))]);
}
