import fs from "node:fs";
import { createRequire } from "node:module";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { InputError, type Plugin } from "@rankscope/core";
import { messageOf } from "@rankscope/core/internal";
import { moduleResolve } from "import-meta-resolve";
import { warn } from "../terminal.js";
import { guardPlugin } from "./guard.js";
import { importPlugin } from "./import.js";
import { checkPlugin } from "./shape.js";

/** The entry point of the package in a folder. Only by its own name can a package's exports map be used. */
function entryOf(folder: string): URL {
  const manifest = path.join(folder, "package.json");
  const { name, exports } = fs.existsSync(manifest) ? JSON.parse(fs.readFileSync(manifest, "utf8")) : ({} as never);
  if (name && exports) return moduleResolve(name, pathToFileURL(manifest));
  return pathToFileURL(createRequire(manifest).resolve("./"));
}

/** The URL of a file, of a package's folder, or of a package that is installed in `folder` or beside rankscope. */
function locate(specifier: string, folder: string): string {
  const target = path.resolve(folder, specifier);
  const ways = [
    () => moduleResolve(pathToFileURL(target).href, new URL(import.meta.url)),
    () => entryOf(target),
    () => moduleResolve(specifier, pathToFileURL(path.resolve(folder, "package.json"))),
    ...(specifier.startsWith(".") ? [] : [() => moduleResolve(specifier, new URL(import.meta.url))]),
  ];
  for (const way of ways) {
    try {
      const url = way();
      if (url.protocol === "file:") return url.href;
    } catch {}
  }
  throw new InputError(`${specifier}: no such plugin. Give a module's path, or a package that is installed here.`);
}

function whyLeftOut(error: unknown): string {
  const missing = /^Cannot find (?:package|module) '(zod|@rankscope\/[^/']+)/.exec(messageOf(error))?.[1];
  if (!missing) return messageOf(error);
  return `it imports ${missing}, which is not installed beside it. Install that, or export a function, which is handed these imports.`;
}

/** Loads users' plugins. One that is invalid or throws is named and left out. */
export async function loadPlugins(
  wanted: readonly { specifier: string; folder: string }[],
  commands: readonly string[],
): Promise<Plugin[]> {
  const plugins: Plugin[] = [];
  let taken = ["help", ...commands];
  const modules = new Map(wanted.map(({ specifier, folder }) => [locate(specifier, folder), specifier]));
  for (const [url, specifier] of modules) {
    try {
      const plugin = await importPlugin(url);
      checkPlugin(plugin);
      const names = [...taken, ...(plugin.analyses ?? []).map(({ name }) => name)];
      const twice = names.find((name, at) => names.indexOf(name) < at);
      if (twice) throw new Error(`there is already a command "${twice}".`);
      plugins.push(guardPlugin(plugin));
      taken = names;
    } catch (error) {
      warn({ message: `The plugin ${specifier} was left out: ${whyLeftOut(error)}` });
    }
  }
  return plugins;
}
