import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import * as core from "@rankscope/core";
import * as schema from "@rankscope/core/schema";
import * as z from "zod";
import { warn } from "./terminal.js";

const aFunction = z.custom((value) => typeof value === "function", "expected a function");
const commandName = z.string().regex(/^[a-z][a-z0-9-]*$/i, "expected letters, digits and hyphens");
const zodObject = z.custom((value) => Object(value)._zod?.def.type === "object", "expected a zod 4 object");

const pluginShape = z.object({
  name: z.string(),
  analyses: z
    .array(z.object({ name: commandName, description: z.string(), options: zodObject.optional(), run: aFunction }))
    .optional(),
  readers: z
    .array(
      z.object({
        name: z.string(),
        kind: z.enum(["trace", "profile", "counters"]),
        recognise: aFunction,
        read: aFunction,
      }),
    )
    .optional(),
  exporters: z.array(z.object({ name: z.string(), write: aFunction })).optional(),
  providers: z.array(z.object({ key: z.object({ name: z.string() }), compute: aFunction })).optional(),
});

function locate(specifier: string, folder: string): string {
  const file = path.resolve(folder, specifier);
  if (fs.statSync(file, { throwIfNoEntry: false })?.isFile()) return file;
  try {
    return createRequire(path.resolve(folder, "index.js")).resolve(fs.existsSync(file) ? file : specifier);
  } catch {
    throw new core.InputError(
      `${specifier}: no such plugin. Give a module's path, or a package that is installed here.`,
    );
  }
}

async function importPlugin(file: string, taken: Set<string>): Promise<core.Plugin> {
  const { default: exported } = await import(pathToFileURL(file).href);
  // A function is handed what it would import, so that a single file works with nothing installed beside it.
  const plugin: core.Plugin = typeof exported === "function" ? await exported({ ...core, ...schema, z }) : exported;
  const [issue] = pluginShape.safeParse(plugin).error?.issues ?? [];
  if (issue) throw new Error(`${issue.path.join(".") || "default export"}: ${issue.message}`);
  for (const { name } of plugin.analyses ?? []) {
    if (taken.has(name)) throw new Error(`there is already a command "${name}"`);
    taken.add(name);
  }
  return plugin;
}

/** Loads users' plugins. One that is invalid or throws is named and left out. */
export async function loadPlugins(
  wanted: readonly { specifier: string; folder: string }[],
  commands: readonly string[],
): Promise<core.Plugin[]> {
  const plugins: core.Plugin[] = [];
  const taken = new Set(commands);
  const files = new Map(wanted.map(({ specifier, folder }) => [locate(specifier, folder), specifier]));
  for (const [file, specifier] of files) {
    try {
      plugins.push(await importPlugin(file, taken));
    } catch (error) {
      warn({ message: `The plugin ${specifier} was left out: ${core.messageOf(error)}` });
    }
  }
  return plugins;
}
