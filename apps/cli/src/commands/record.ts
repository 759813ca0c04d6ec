import fs from "node:fs";
import { type Analysis, formatPercent, InputError, isInputError, type Run } from "@rankscope/core";
import { parseOptions } from "@rankscope/core/internal";
import { count } from "@rankscope/core/schema";
import { measureOverhead, prepare, record, recordOptions, writeArchive } from "@rankscope/record/node";
import { renderText } from "@rankscope/report";
import * as z from "zod";
import { addExamples, addFlags, type Flags } from "../flags.js";
import { outputOptions, showResult } from "../output.js";
import { type App, startSession } from "../session.js";
import { clearProgress, hasColor, print, tell, warn, widthOf } from "../terminal.js";
import type { CommandDefinition } from "./command.js";

/** In a shorter run, the recorder's start outweighs the rest. */
const SHORT_RUN_SECONDS = 0.2;

const folder = z.string().min(1, "expected a folder.").meta({ placeholder: "DIR" }).optional();

const modes = z.object({
  output: folder.describe("a new folder (default: rankscope-DATE-TIME)"),
  summary: z.boolean().default(true).describe("only record; print no diagnosis"),
  prepare: folder.describe("run nothing, but write a wrapper for a batch job"),
  overhead: z.boolean().optional().describe("time the command plain and at each level"),
  rounds: count().optional().describe("how often --overhead runs each (default: 5)"),
  format: z.string().meta({ placeholder: "NAME" }).optional().describe("of the --overhead table: text, json or csv"),
});

const onBuild = (compiler: string): void => tell(`Building the recorder with ${compiler}; this happens once.`);
const onWarning = (message: string): void => warn({ message });

function newFolderName(): string {
  const local = new Date(Date.now() - new Date().getTimezoneOffset() * 60_000);
  const name = `rankscope-${local.toISOString().slice(0, 19).replace(/[-:]/g, "").replace("T", "-")}`;
  return fs.existsSync(name) ? `${name}-${process.pid}` : name;
}

/** On the rank where it was greatest, since the others wait for that. */
function costOf({ definitions: { rankProperties: { recorderSeconds = [], mainWallSeconds = [] } = {} } }: Run): string {
  const shares = recorderSeconds.map((seconds, rank) => Number(seconds) / Number(mainWallSeconds[rank]) || 0);
  const largest = shares.reduce((most, share) => Math.max(most, share), 0);
  const isTelling = largest > 0 && mainWallSeconds.some((seconds) => Number(seconds) > SHORT_RUN_SECONDS);
  return isTelling ? ` By its own measure, recording took ${formatPercent(largest, 1)} of the time.` : "";
}

/** The diagnosis goes to stderr, since stdout is the program's. */
async function diagnose(app: App, raw: string, output: string, wantsSummary: boolean): Promise<void> {
  const run = await startSession(app, {}).open(raw);
  try {
    if (run.trace) await writeArchive(run, output);
  } catch (error) {
    if (!isInputError(error)) throw error;
    warn({ message: `No OTF2 archive was written: ${error.message} Every command opens the raw recording instead.` });
  }
  const summary = app.analyses.find(({ name }) => name === "summary") as Analysis;
  const result = wantsSummary ? await run.analyze(summary) : undefined;
  clearProgress();
  const terminal = { width: widthOf(process.stderr), color: hasColor(process.stderr) };
  if (result) process.stderr.write(`\n${renderText(result, terminal)}\n`);
  for (const warning of result?.warnings ?? run.warnings) warn(warning);
  const size = run.metadata["estimated trace size"];
  const estimate = size ? ` A trace of this run would take about ${size}.` : "";
  tell(`Recorded in ${output}.${costOf(run)}${estimate}`);
}

async function recordAndDiagnose(app: App, command: string[], flags: Flags): Promise<void> {
  const { output = newFolderName(), summary } = parseOptions(modes, flags);
  const { exitCode, raw, cause } = await record(command, { output, options: flags, onBuild, onWarning });
  process.exitCode = exitCode;
  if (raw === undefined) {
    const unseen =
      exitCode === 0
        ? "No process reached MPI_Init with the recorder loaded. If the launcher drops LD_PRELOAD, use --prepare."
        : `The command ended with exit code ${exitCode} before any rank got through MPI_Init with the recorder loaded.`;
    return warn({ message: `Nothing was recorded. ${cause ?? unseen}` });
  }
  try {
    await diagnose(app, raw, output, summary);
  } catch (error) {
    // The exit code stays the program's.
    if (!isInputError(error)) throw error;
    warn(error);
  }
}

async function run(app: App, command: string[], flags: Flags): Promise<void> {
  const { prepare: batchFolder, overhead, rounds, output, format } = parseOptions(modes, flags);
  if (!overhead && (rounds ?? format) !== undefined)
    throw new InputError("--rounds and --format belong to --overhead.");
  if ([batchFolder, overhead, output].filter((mode) => mode !== undefined).length > 1) {
    throw new InputError("Give only one of --output, --prepare and --overhead.");
  }
  if (batchFolder !== undefined) {
    if (command.length > 0) throw new InputError("--prepare runs nothing. Put the command into your job script.");
    const wrapper = await prepare({ output: batchFolder, options: flags, onBuild });
    print(`${wrapper}\n`);
    return tell(
      `Put this wrapper before the program in your job: srun WRAPPER ./app. Then run: rankscope ${batchFolder}`,
    );
  }
  if (command.length === 0)
    throw new InputError("record needs a command, as in: rankscope record -- mpirun -n 8 ./app");
  if (!overhead) return recordAndDiagnose(app, command, flags);
  const shown = outputOptions({ format });
  const onRun = (name: string, round: number): void => tell(round === 0 ? "Warming up." : `Round ${round}: ${name}`);
  await showResult(await measureOverhead(command, { rounds: rounds ?? 5, options: flags, onBuild, onRun }), shown);
}

export const recordCommand: CommandDefinition = {
  name: "record",
  description: "run an MPI program, record it and diagnose it",
  setUp(command, app) {
    command.argument("[COMMAND...]", "the launcher, the program and its arguments").usage("[options] -- COMMAND...");
    command.showHelpAfterError('Put "--" between the flags of record and the command: rankscope record -- mpirun …');
    addFlags(command, modes);
    addFlags(command, recordOptions, "Recording:");
    addExamples(command, [
      "-- mpirun -n 8 ./app",
      "--output run -- ./job.sh",
      "--prepare run --start-after 60s --duration 10s",
      "--overhead -- mpirun -n 8 ./app",
    ]);
    command.action((words: string[], flags: Flags) => run(app, words, flags));
  },
};
