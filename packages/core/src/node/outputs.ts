import fs from "node:fs";
import path from "node:path";
import type { Outputs, Sink, WriteFile } from "../contracts/host.js";
import { InputError } from "../errors.js";
import { pause } from "../pause.js";
import { onFile } from "./files.js";
import { heedSignals, removeOnExit } from "./temporary.js";

const STREAMS: Readonly<Record<string, number>> = { "/dev/stdout": 1, "/dev/stderr": 2 };
const GROUP_BITS = 0o070;

/** Writes every byte or throws. `process.stdout` does neither when a file reaches its limit. */
export function descriptorSink(descriptor: number, shownAs: string): Sink {
  const writeSome = (bytes: Uint8Array, from: number): number => {
    try {
      return fs.writeSync(descriptor, bytes, from);
    } catch (error) {
      if ((error as NodeJS.ErrnoException).code !== "EAGAIN") throw error;
      // A pipe that does not block is full.
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
      return 0;
    }
  };
  return (data) =>
    onFile(shownAs, () => {
      const bytes = typeof data === "string" ? Buffer.from(data) : data;
      for (let done = 0; done < bytes.length; ) done += writeSome(bytes, done);
    });
}

/** A name for one of this process's open files. Opening it again would empty a log that the shell appends to. */
function descriptorOf(target: string): number | undefined {
  const number = /^\/(?:dev|proc\/self)\/fd\/(\d+)$/.exec(target)?.[1];
  return number ? Number(number) : STREAMS[path.resolve(target)];
}

const statOf = (target: string): fs.Stats | undefined =>
  onFile(target, () => fs.statSync(target, { throwIfNoEntry: false }));

async function writeFile(file: string, shownAs: string, fill: Parameters<WriteFile>[1], mode?: number): Promise<void> {
  const descriptor = onFile(shownAs, () => fs.openSync(file, "w", mode));
  try {
    await fill(descriptorSink(descriptor, shownAs));
  } finally {
    // A network file system reports a full quota only now.
    onFile(shownAs, () => fs.closeSync(descriptor));
  }
}

/** Nobody may read the new file who could not read the one that it replaces. */
function copyAccess({ mode, gid }: fs.Stats, file: string): void {
  let allowed = mode;
  try {
    fs.chownSync(file, -1, gid);
  } catch {
    allowed &= ~GROUP_BITS;
  }
  if (fs.statSync(file).mode !== allowed) fs.chmodSync(file, allowed);
}

/** Refuses a path that holds something of the user's. Call it before long work whose result goes there. */
export function checkOutput(target: string, force: boolean): void {
  const stat = descriptorOf(target) === undefined ? statOf(target) : undefined;
  if (stat?.isDirectory() && onFile(target, () => fs.readdirSync(target)).length > 0) {
    throw new InputError(`${target}: this folder exists and is not empty. Choose another name, or remove it first.`);
  }
  if (stat?.isFile() && stat.size > 0 && !force) {
    throw new InputError(`${target}: this file exists. Choose another name, or replace it with --force.`);
  }
}

/** Writes beside the target and renames. With `force` a file is replaced; a folder with content never is. */
export function diskOutputs(force = false): Outputs {
  const publish = async (target: string, write: (partial: string, mode?: number) => Promise<void>): Promise<void> => {
    checkOutput(target, force);
    const old = statOf(target);
    const real = old ? fs.realpathSync(target) : path.resolve(target);
    onFile(target, () => fs.mkdirSync(path.dirname(real), { recursive: true }));
    const unique = `${path.basename(real).slice(0, 50)}.${Math.random().toString(36).slice(2)}`;
    const partial = path.join(path.dirname(real), `.${unique}.partial`);
    const remove = removeOnExit(partial);
    try {
      await write(partial, old && 0o700);
      await heedSignals();
      checkOutput(target, force);
      onFile(target, () => {
        if (old) copyAccess(old, partial);
        fs.renameSync(partial, real);
      });
    } finally {
      await heedSignals();
      remove();
    }
  };
  return {
    async file(target, fill) {
      const descriptor = descriptorOf(target);
      if (descriptor !== undefined) await fill(descriptorSink(descriptor, target));
      // A device or a pipe cannot be renamed over.
      else if (statOf(target)?.isFile() === false) await writeFile(target, target, fill);
      else await publish(target, (partial, mode) => writeFile(partial, target, fill, mode));
    },
    async folder(target, fill) {
      const stat = statOf(target);
      if (descriptorOf(target) !== undefined || stat?.isDirectory() === false)
        throw new InputError(`${target}: a file, where a folder is to be written. Choose another name.`);
      await publish(target, async (partial, mode) => {
        onFile(target, () => fs.mkdirSync(partial, mode));
        await fill(async (name, fillFile) => {
          onFile(target, () => fs.mkdirSync(path.dirname(path.join(partial, name)), { recursive: true }));
          await writeFile(path.join(partial, name), path.join(target, name), fillFile);
          await pause();
        });
      });
    },
  };
}
