import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import type { Scratch } from "../store/store.js";
import { onFile } from "./files.js";

const leftovers = new Set<string>();

function removeLeftovers(): void {
  for (const leftover of leftovers) fs.rmSync(leftover, { recursive: true, force: true });
}

function onSignal(signal: NodeJS.Signals): void {
  // A program that handles the signal itself decides when to exit.
  if (process.listenerCount(signal) === 1) process.exit(128 + os.constants.signals[signal]);
}

const SIGNALS = ["SIGINT", "SIGTERM", "SIGHUP"] as const;

/** Removes `target` when the process ends, by a signal too. The returned function removes it now. */
export function removeOnExit(target: string): () => void {
  const listen = (method: "on" | "off"): void => {
    process[method]("exit", removeLeftovers);
    for (const signal of SIGNALS) process[method](signal, onSignal);
  };
  if (leftovers.size === 0) listen("on");
  leftovers.add(target);
  return () => {
    fs.rmSync(target, { recursive: true, force: true });
    if (leftovers.delete(target) && leftovers.size === 0) listen("off");
  };
}

/** A new private folder that is gone when the process ends. */
export function scratchFolder(parent: string = os.tmpdir()): string {
  const folder = onFile(parent, () => fs.mkdtempSync(path.join(parent, "rankscope-")));
  removeOnExit(folder);
  return folder;
}

/** The file loses its name as soon as it is open, so not even SIGKILL leaves it behind. */
export function scratchFile(parent: string = os.tmpdir()): Scratch {
  let descriptor: number | undefined;
  const open = (): number => {
    const file = path.join(parent, `rankscope-${process.pid}-${Math.random().toString(36).slice(2)}`);
    const opened = fs.openSync(file, "wx+", 0o600);
    fs.unlinkSync(file);
    return opened;
  };
  return {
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
}
