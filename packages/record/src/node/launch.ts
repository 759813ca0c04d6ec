import { type StdioOptions, spawn } from "node:child_process";
import os from "node:os";
import path from "node:path";
import { isatty } from "node:tty";
import { InputError } from "@rankscope/core";
import { environmentOf } from "./folder.js";
import { findProgram, neededLibraries, runTool } from "./programs.js";

export interface Launch {
  readonly command: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"] as const;
const ENV_LIST = "OMPI_MCA_mca_base_env_list";

export function checkCommand([program = ""]: readonly string[]): void {
  if (!findProgram(program)) throw new InputError(`${program}: no such program, or it is not executable.`);
}

/** The programs on a command line that no library can be preloaded into. */
export async function staticPrograms(command: readonly string[]): Promise<string[]> {
  const found: string[] = [];
  for (const word of new Set(command)) {
    const file = findProgram(word) ?? findProgram(`./${word}`);
    if (file && (await neededLibraries(file))?.length === 0) found.push(word);
  }
  return found;
}

async function isOpenMpiLauncher(word: string): Promise<boolean> {
  if (!/^(mpirun|mpiexec|orterun|prterun)(\.\w+)?$/.test(path.basename(word))) return false;
  return /Open MPI|OpenRTE|PRRTE/.test((await runTool(word, ["--version"])).stdout);
}

/** The command with the recorder in its environment. Open MPI has to be told which variables go to other nodes. */
export async function withRecorder(command: readonly string[], raw: string): Promise<Launch> {
  const { recording, prefixes } = environmentOf(raw);
  const env: NodeJS.ProcessEnv = { ...process.env, RANKSCOPE_RECORDING: recording };
  for (const [name, value] of Object.entries(prefixes)) env[name] = [value, env[name]].filter(Boolean).join(":");
  const names = ["RANKSCOPE_RECORDING", ...Object.keys(prefixes)];
  let launcher = -1;
  for (let at = 0; at < command.length && launcher < 0; at++) if (await isOpenMpiLauncher(command[at])) launcher = at;
  if (launcher < 0) return { command, env };

  // It refuses -x beside a list.
  const listAt = command.indexOf("mca_base_env_list") + 1;
  if (listAt > 0) return { command: command.with(listAt, [command[listAt], ...names].join(";")), env };
  if (env[ENV_LIST]) return { command, env: { ...env, [ENV_LIST]: [env[ENV_LIST], ...names].join(";") } };
  const exports = names.flatMap((name) => ["-x", name]);
  const startsProgram = (word: string, at: number): boolean => at === launcher || (at > launcher && word === ":");
  return { command: command.flatMap((word, at) => (startsProgram(word, at) ? [word, ...exports] : word)), env };
}

/** Runs a command to its end, passing signals on to it, and returns its exit code as a shell would. */
export function runToEnd({ command, env }: Launch, stdio: StdioOptions): Promise<number> {
  return new Promise((resolve, reject) => {
    const child = spawn(command[0], command.slice(1), { env, stdio });
    const forward = (signal: NodeJS.Signals): void => {
      // A terminal sends Ctrl-C to the launcher too, which takes a second one as an order to stop at once.
      if (signal !== "SIGINT" || !(isatty(0) || isatty(2))) child.kill(signal);
    };
    const listen = (method: "on" | "off"): void => {
      for (const signal of FORWARDED) process[method](signal, forward);
    };
    listen("on");
    child.on("error", (error) => {
      listen("off");
      reject(new InputError(`${command[0]} could not be started: ${error.message}.`));
    });
    child.on("exit", (code, signal) => {
      listen("off");
      resolve(code ?? 128 + os.constants.signals[signal as NodeJS.Signals]);
    });
  });
}
