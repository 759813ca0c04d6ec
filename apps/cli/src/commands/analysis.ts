import { type Analysis, analyze, InputError, type Run } from "@rankscope/core";
import { checkInputCount, flagOf, parseOptions } from "@rankscope/core/internal";
import { findRuns } from "@rankscope/engine";
import { isArchive } from "@rankscope/formats/node";
import { addExamples, addFlags, type Flags, flagsFor } from "../flags.js";
import { addOutputFlags, outputOptions, showResult } from "../output.js";
import { type App, addRunFlags, startSession } from "../session.js";
import type { CommandDefinition } from "./command.js";

const TRACE_FLAGS = ["from", "to", "ranks", "within", "steps", "loop", "productionSteps"];

async function runAnalysis(analysis: Analysis, app: App, inputs: readonly string[], flags: Flags): Promise<void> {
  const { machine, thresholds } = app.config;
  const options = flagsFor(analysis.options, { machine, failAbove: thresholds?.failAbove, ...flags });
  checkInputCount(analysis, inputs.length);
  parseOptions(analysis.options, options);
  const output = outputOptions(flags);
  const { host, open, list } = startSession(app, flags);
  const runs: Run[] = [];
  const tables: string[] = [];
  const runsIn = async (input: string): Promise<string[]> => {
    const found = analysis.inputs?.series ? await list(input) : [];
    return found.length > 1 ? found : [input];
  };
  for (const input of (await Promise.all(inputs.map(runsIn))).flat()) {
    const mayBeTable =
      analysis.inputs?.tables && !(await isArchive(input, host.files)) && !(await host.files.stat(input))?.isFolder;
    if (mayBeTable && (await findRuns(input, host.files, app.plugins)).length === 0) tables.push(input);
    else runs.push(await open(input));
  }
  const idle = runs.length === 0 && TRACE_FLAGS.find((name) => flags[name] !== undefined);
  if (idle)
    throw new InputError(`${flagOf(idle)} is for runs, and ${tables[0]} is a table. Put the wanted times in it.`);
  await showResult(await analyze(analysis, { runs, tables, options, host }), output, host.outputs);
}

/** The command of an analysis, with flags from its schema. */
export function analysisCommand(analysis: Analysis): CommandDefinition {
  const { name, description, inputs, examples = ["RUN"] } = analysis;
  return {
    name,
    description,
    setUp(command, app) {
      const run = analysis.requires === "trace" ? "a trace" : "a trace or profile";
      const what = inputs?.tables ? "traces or profiles, or a table of times" : `${run}, or the folder that holds it`;
      command.argument("[INPUT...]", what).usage(`[options] ${(inputs?.max ?? 1) > 1 ? "INPUT..." : "INPUT"}`);
      if (analysis.options) addFlags(command, analysis.options);
      addOutputFlags(command);
      addRunFlags(command);
      addExamples(command, examples);
      command.action((paths: string[], flags: Flags) => runAnalysis(analysis, app, paths, flags));
    },
  };
}
