import fs from "node:fs";
import path from "node:path";
import type { Outputs, WriteFile } from "../contracts/host.js";
import { InputError } from "../errors.js";
import { onFile } from "./files.js";
import { removeOnExit } from "./temporary.js";

async function writeFile(file: string, shownAs: string, fill: Parameters<WriteFile>[1]): Promise<void> {
  const descriptor = onFile(shownAs, () => fs.openSync(file, "w"));
  try {
    await fill((data) => onFile(shownAs, () => fs.writeFileSync(descriptor, data)));
  } finally {
    fs.closeSync(descriptor);
  }
}

/** Refuses a path that holds something of the user's. Call it before long work whose result goes there. */
export function checkOutput(target: string, force: boolean): void {
  const stat = onFile(target, () => fs.statSync(target, { throwIfNoEntry: false }));
  if (stat?.isDirectory() && fs.readdirSync(target).length > 0) {
    throw new InputError(`${target}: this folder exists and is not empty. Choose another name, or remove it first.`);
  }
  if (stat?.isFile() && stat.size > 0 && !force) {
    throw new InputError(`${target}: this file exists. Choose another name, or replace it with --force.`);
  }
}

/** Writes beside the target and renames. With `force` a file is replaced; a folder with content never is. */
export function diskOutputs(force = false): Outputs {
  const publish = async (target: string, write: (partial: string) => Promise<void>): Promise<void> => {
    checkOutput(target, force);
    const real = fs.existsSync(target) ? fs.realpathSync(target) : path.resolve(target);
    onFile(target, () => fs.mkdirSync(path.dirname(real), { recursive: true }));
    const partial = path.join(path.dirname(real), `.${path.basename(real)}.${process.pid}.partial`);
    const remove = removeOnExit(partial);
    try {
      await write(partial);
      // A pending Ctrl-C is handled only between turns of the event loop.
      await new Promise((resolve) => setImmediate(resolve));
      checkOutput(target, force);
      onFile(target, () => fs.renameSync(partial, real));
    } finally {
      remove();
    }
  };
  return {
    async file(target, fill) {
      const stat = onFile(target, () => fs.statSync(target, { throwIfNoEntry: false }));
      // A device or a pipe, such as /dev/stdout, cannot be renamed over.
      if (stat && !stat.isFile()) await writeFile(target, target, fill);
      else await publish(target, (partial) => writeFile(partial, target, fill));
    },
    folder: (target, fill) =>
      publish(target, async (partial) => {
        onFile(target, () => fs.mkdirSync(partial));
        await fill(async (name, fillFile) => {
          onFile(target, () => fs.mkdirSync(path.dirname(path.join(partial, name)), { recursive: true }));
          await writeFile(path.join(partial, name), path.join(target, name), fillFile);
          await new Promise((resolve) => setImmediate(resolve));
        });
      }),
  };
}
