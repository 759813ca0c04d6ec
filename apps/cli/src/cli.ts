import fs from "node:fs";
import { parseArgs } from "node:util";
import { InputError, isInputError } from "@rankscope/core";
import { messageOf, suggestion } from "@rankscope/core/internal";
import { Command, CommanderError } from "commander";
import { version } from "../package.json";
import { BUILT_IN } from "./built-in.js";
import { analysisCommand } from "./commands/analysis.js";
import { OTHER_COMMANDS } from "./commands/index.js";
import { loadConfig } from "./config.js";
import { PluginError } from "./plugins/error.js";
import type { App } from "./session.js";
import { print, tell, widthOf } from "./terminal.js";

const DEFAULT_COMMAND = "summary";
const BAD_USAGE = 2;
const INTERNAL_ERROR = 70;
const EXAMPLES = `
Without a command it is ${DEFAULT_COMMAND}. "rankscope COMMAND --help" lists its flags.

Examples:
  rankscope record -- mpirun -n 8 ./app
  rankscope scorep-run/
  rankscope waits traces.otf2 --ranks 0-3 --format json`;

/** Plugins add commands, so these two flags are read before the others. */
async function loadApp(args: string[]): Promise<App> {
  const options = { plugin: { type: "string", multiple: true }, config: { type: "string" } } as const;
  const { values } = parseArgs({ args, options, strict: false });
  const config = await loadConfig(typeof values.config === "string" ? values.config : undefined);
  const wanted = [
    ...(config.plugins ?? []).map((specifier) => ({ specifier, folder: config.folder ?? "." })),
    ...(values.plugin ?? []).flatMap((specifier) => (typeof specifier === "string" ? { specifier, folder: "." } : [])),
  ];
  const taken = [...BUILT_IN.flatMap(({ analyses = [] }) => analyses), ...OTHER_COMMANDS].map(({ name }) => name);
  const plugins = [
    ...BUILT_IN,
    ...(wanted.length > 0 ? await (await import("./plugins/load.js")).loadPlugins(wanted, taken) : []),
  ];
  return { plugins, analyses: plugins.flatMap(({ analyses = [] }) => analyses), config };
}

/** The arguments with the command in front, or null if they name no input and no command. */
function commandFirst(args: readonly string[], commands: readonly string[]): string[] | null {
  if (args[0] === "help" && /^\w/.test(args[1] ?? "") && !commands.includes(args[1])) {
    throw new InputError(`${args[1]}: no such command.${suggestion(args[1], commands)}`);
  }
  // Only flags may come before the command, and the word after one may be its value.
  for (let at = 0; at < args.length && args[at] !== "--"; at++) {
    if (commands.includes(args[at])) return [args[at], ...args.toSpliced(at, 1)];
    if (args[at].startsWith("-") || /^--[^=]+$/.test(args[at - 1] ?? "")) continue;
    const advice = fs.existsSync(args[at]) ? "" : suggestion(args[at], commands);
    if (advice) throw new InputError(`${args[at]}: no such command, file or folder.${advice}`);
    break;
  }
  const isOwn = (arg: string, at: number): boolean =>
    /^(-h|--help|-V|--version|--plugin|--config)(=|$)/.test(arg) || /^--(plugin|config)$/.test(args[at - 1] ?? "");
  return args.every(isOwn) ? null : [DEFAULT_COMMAND, ...args];
}

async function dispatch(given: string[]): Promise<void> {
  const app = await loadApp(given);
  const definitions = [...app.analyses.map(analysisCommand), ...OTHER_COMMANDS];
  const args = commandFirst(given, [...definitions.map(({ name }) => name), "help"]);
  const program = new Command("rankscope")
    .description("Tells you why your MPI program is slow, and what fixing it would gain.")
    .usage("[COMMAND] INPUT... [options]")
    .version(version, "-V, --version", "print the version")
    .helpOption("-h, --help", "print this help")
    .helpCommand("help [COMMAND]", "print the flags and examples of a command")
    .option("--plugin <MODULE>", "load a plugin, by its path or package name")
    .option("--config <FILE>", "use a rankscope.config.json, with its plugins")
    .configureHelp({
      helpWidth: widthOf(process.stdout),
      minWidthToWrap: 30,
      showGlobalOptions: true,
      subcommandTerm: (command) => command.name(),
    })
    .configureOutput({
      writeOut: print,
      outputError: (message) =>
        tell(
          message
            .trim()
            .replace(/^error: /, "")
            .replace("\n", " "),
          "rankscope: ",
        ),
    })
    .addHelpText("after", EXAMPLES)
    .exitOverride();
  for (const { name, description, setUp } of definitions) {
    const command = program.command(name).description(description);
    if (name === args?.[args[0] === "help" ? 1 : 0]) setUp(command, app);
  }
  await program.parseAsync(args ?? given, { from: "user" });
}

export async function main(args: string[]): Promise<void> {
  // Only messages and plugins write to these streams.
  for (const stream of [process.stdout, process.stderr]) stream.on("error", () => undefined);
  try {
    await dispatch(args);
  } catch (error) {
    // A reader such as `head` has seen enough.
    if (Object(error instanceof PluginError ? error.cause : error).code === "EPIPE") process.exit();
    if (error instanceof CommanderError) process.exitCode = error.exitCode === 0 ? 0 : BAD_USAGE;
    else if (isInputError(error)) {
      tell(error.message, "rankscope: ");
      process.exitCode = BAD_USAGE;
    } else {
      const isPlugin = error instanceof PluginError;
      const { stack } = Object(isPlugin ? error.cause : error);
      const subject = isPlugin ? `the plugin ${error.plugin} failed` : "internal error";
      const detail = process.env.RANKSCOPE_DEBUG ? (stack ?? "") : "RANKSCOPE_DEBUG=1 shows where.";
      tell(`${subject}: ${messageOf(error)}\n${detail}`, "rankscope: ");
      process.exitCode = isPlugin ? BAD_USAGE : INTERNAL_ERROR;
    }
  }
}
