// What must not outlive the process. Node runs a signal's handler only between turns of the event loop, so a handler
// would make Ctrl-C wait for a long computation. Signals are therefore caught only around work that pauses. At any
// other time they end the process at once, as SIGKILL does, and a shell that has waited for that removes what is left.
import { type ChildProcess, spawn } from "node:child_process";
import fs from "node:fs";
import type { Socket } from "node:net";
import os from "node:os";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { shellWord } from "../format.js";
import type { Scratch } from "../store/store.js";
import { onFile } from "./files.js";

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;
/** Runs its input once that has ended, which is when this process has. */
const SWEEP = 'trap "" INT TERM HUP; eval "$(cat)"';

const leftovers = new Set<string>();
let sweeper: ChildProcess | undefined;
let catchers = 0;

function startSweeper(): ChildProcess {
  // It shares stderr, so whoever reads that to its end has waited for the sweep too.
  const shell = spawn("/bin/sh", ["-c", SWEEP], { detached: true, stdio: ["pipe", "ignore", "inherit"] });
  // Where no process may be started, an orderly exit still cleans up.
  shell.on("error", () => undefined).unref();
  (shell.stdin as Socket | null)?.on("error", () => undefined).unref();
  process.on("exit", removeLeftovers);
  return shell;
}

function removeLeftovers(): void {
  for (const leftover of leftovers) fs.rmSync(leftover, { recursive: true, force: true, maxRetries: 3 });
  process.off("exit", removeLeftovers);
  sweeper?.kill("SIGKILL");
  sweeper = undefined;
}

/** Removes `target`, whose name must never be used again, however the process ends. The result removes it now. */
function removeAtEnd(target: string): () => void {
  sweeper ??= startSweeper();
  // In braces, a line that is cut short is no command.
  sweeper.stdin?.write(`{ rm -rf ${shellWord(path.resolve(target))}; }\n`);
  leftovers.add(target);
  return () => {
    fs.rmSync(target, { recursive: true, force: true });
    if (leftovers.delete(target) && leftovers.size === 0) removeLeftovers();
  };
}

function onSignal(signal: NodeJS.Signals): void {
  // A program that handles the signal itself decides when to exit.
  if (process.listenerCount(signal) === 1) process.exit(128 + os.constants.signals[signal]);
}

/**
 * Removes `target` when the process ends, or when the result is called. Until then a signal is an orderly exit, so the
 * work in between must `pause`.
 */
export function removeOnExit(target: string): () => void {
  if (catchers++ === 0) for (const signal of SIGNALS) process.on(signal, onSignal);
  const remove = removeAtEnd(target);
  let isCatching = true;
  return () => {
    remove();
    if (isCatching && --catchers === 0) for (const signal of SIGNALS) process.off(signal, onSignal);
    isCatching = false;
  };
}

/** Lets a caught signal take effect. One turn of the loop may start after the phase that looks for signals. */
export async function heedSignals(): Promise<void> {
  await setImmediate();
  await setImmediate();
}

/** A new private folder that is gone when the process ends. */
export function scratchFolder(parent: string = os.tmpdir()): string {
  const folder = onFile(parent, () => fs.mkdtempSync(path.join(parent, "rankscope-")));
  removeAtEnd(folder);
  return folder;
}

/** A program that opens one run after another gets the disk space of those back that it has let go. */
const openScratch = new FinalizationRegistry((descriptor: number) => fs.closeSync(descriptor));

/** The file loses its name as soon as it is open, so not even SIGKILL leaves it behind. */
export function scratchFile(parent: string = os.tmpdir()): Scratch {
  let descriptor: number | undefined;
  const open = (): number => {
    const file = path.join(parent, `rankscope-${process.pid}-${Math.random().toString(36).slice(2)}`);
    const opened = fs.openSync(file, "wx+", 0o600);
    fs.unlinkSync(file);
    openScratch.register(scratch, opened);
    return opened;
  };
  const scratch: Scratch = {
    get descriptor() {
      return descriptor;
    },
    write(bytes, position) {
      onFile(`${parent} (scratch space; --scratch chooses another)`, () => {
        descriptor ??= open();
        for (let done = 0; done < bytes.length; ) {
          done += fs.writeSync(descriptor, bytes, done, bytes.length - done, position + done);
        }
      });
    },
    read(into, position) {
      onFile(parent, () => fs.readSync(descriptor as number, into, 0, into.length, position));
    },
  };
  return scratch;
}
