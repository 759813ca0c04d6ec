import path from "node:path";
import { InputError, isInputError } from "@rankscope/core";
import { parseOptions, suggestion } from "@rankscope/core/internal";
import { diskFiles } from "@rankscope/core/node";
import { loadMachine } from "@rankscope/core/schema";
import type { ReportOptions } from "@rankscope/report/html";
import { Command } from "commander";
import { addFlags, type Flags } from "../flags.js";
import type { App } from "../session.js";

/** For the commands that run every analysis. */
export function addAnalysisFlags(command: Command): void {
  command.option("--machine <MACHINE>", "bluegene-q or a machine file, for the roofline and the network");
  command.option("--source-dir <DIR>", "where the program's source is, if it has moved");
  command.option(
    "--set <ANALYSIS.FLAG=VALUE>",
    "give one analysis a flag, as in scale.at=256,1024",
    (text, earlier: string[] = []) => [...earlier, text],
  );
}

export function checkAnalysisName(flag: string, name: string, { analyses }: App): void {
  const names = analyses.map((analysis) => analysis.name);
  if (!names.includes(name)) throw new InputError(`${flag}: there is no analysis "${name}".${suggestion(name, names)}`);
}

/** Reads the flags as the analysis' own command does. */
function parseFlags(app: App, name: string, args: readonly string[]): Flags {
  checkAnalysisName("--set", name, app);
  const schema = app.analyses.find((analysis) => analysis.name === name)?.options;
  const command = new Command().exitOverride().configureOutput({ outputError: () => undefined });
  if (schema) addFlags(command, schema);
  try {
    const flags = command.parse(args, { from: "user" }).opts();
    parseOptions(schema, flags);
    return flags;
  } catch (error) {
    const { message } = error as Error;
    const cause = isInputError(error) ? message : `${message.replace(/^error: /, "").replace("\n", " ")}.`;
    throw new InputError(`--set: ${name}: ${cause} See "rankscope ${name} --help".`);
  }
}

/** The analyses' options, from the configuration and the flags. */
export async function analysisSettings(
  app: App,
  flags: { set?: string[]; machine?: string; sourceDir?: string },
): Promise<ReportOptions> {
  const { set = [], machine = app.config.machine } = flags;
  if (flags.machine !== undefined) await loadMachine(flags.machine, diskFiles);
  if (flags.sourceDir !== undefined && !(await diskFiles.stat(flags.sourceDir))?.isFolder)
    throw new InputError(`--source-dir: ${flags.sourceDir} is no folder.`);
  const args = new Map<string, string[]>();
  for (const setting of set) {
    const [, name, flag] = /^([^.=]+)\.([^-=].*)$/s.exec(setting) ?? [];
    if (!name) throw new InputError(`--set: "${setting}" is not an analysis and its flag, such as scale.at=256.`);
    args.set(name, [...(args.get(name) ?? []), `--${flag}`]);
  }
  return {
    cutOut: async (part) => (await import("./sample.js")).cutOut(part),
    sourceFolder: flags.sourceDir,
    resolvePath: (given) => path.resolve(given),
    options: { machine },
    optionsOf: Object.fromEntries([...args].map(([name, flags]) => [name, parseFlags(app, name, flags)])),
  };
}
