import { type StdioOptions, spawn } from "node:child_process";
import os from "node:os";
import { isatty } from "node:tty";
import { InputError } from "@rankscope/core";
import { findProgram } from "./programs.js";

export interface Launch {
  readonly command: readonly string[];
  readonly env: NodeJS.ProcessEnv;
}

const FORWARDED = ["SIGINT", "SIGTERM", "SIGHUP", "SIGUSR1", "SIGUSR2"] as const;

export function checkCommand([program = ""]: readonly string[]): void {
  if (!findProgram(program)) throw new InputError(`${program}: no such program, or it is not executable.`);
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
