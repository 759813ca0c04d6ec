import fs from "node:fs";
import path from "node:path";
import { InputError, readBytes } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import { diskFiles } from "@rankscope/core/node";
import { fields, fraction, loadMachine, machine, ranks } from "@rankscope/core/schema";
import * as z from "zod";
import { warn } from "./terminal.js";

const CONFIG_FILE = "rankscope.config.json";

function configSchema() {
  return fields({
    plugins: z.array(z.string()),
    machine: machine(),
    thresholds: fields({ minShare: fraction(), failAbove: fraction() }),
    groups: z.record(z.string(), ranks()),
  });
}

/** `folder` is where its plugins are looked for. */
export type Config = z.infer<ReturnType<typeof configSchema>> & { readonly folder?: string };

async function readJson(file: string): Promise<unknown> {
  const text = new TextDecoder().decode(await readBytes(diskFiles, file));
  try {
    return JSON.parse(text);
  } catch (error) {
    throw new InputError(`${file}: not valid JSON. ${(error as Error).message}.`);
  }
}

/** The file that `--config` names, or else the one in the working folder, which is not trusted to run code. */
export async function loadConfig(named: string | undefined): Promise<Config> {
  if (named === undefined && !fs.existsSync(CONFIG_FILE)) return {};
  const file = named ?? CONFIG_FILE;
  const parsed = configSchema().safeParse(await readJson(file));
  if (!parsed.success) {
    const [{ path: keys, message }] = parsed.error.issues;
    throw new InputError(`${file}: ${keys.length > 0 ? `${keys.join(".")}: ` : ""}${message}`);
  }
  const config = { ...parsed.data, folder: path.dirname(file) };
  const machineFile = typeof config.machine === "string" ? path.resolve(config.folder, config.machine) : "";
  if (fs.existsSync(machineFile)) config.machine = machineFile;
  if (config.machine) {
    await loadMachine(config.machine, diskFiles).catch((error) => {
      throw new InputError(`${file}: ${messageOf(error)}`);
    });
  }
  if (named !== undefined || !config.plugins?.length) return config;
  warn({
    message: `The plugins in ${file} were not loaded, because they run code. To trust them, add --config ${file}.`,
  });
  return { ...config, plugins: [] };
}
