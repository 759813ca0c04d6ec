import * as core from "@rankscope/core";
import * as schema from "@rankscope/core/schema";

// A second copy, from the CommonJS build. Handing out ours would keep all of zod in the bundle that every start loads.
const z: typeof import("zod") = require("zod");

/**
 * A module's default export. If that is a function, it is handed what it would otherwise import, so that a single
 * file works with nothing installed beside it.
 */
export async function importPlugin(url: string): Promise<unknown> {
  const { default: exported } = await import(url);
  if (typeof exported !== "function") return exported;
  // Importing the file alone would not call the function, so other threads load it through this module.
  const loader = `${new URL("./plugin-module.js", import.meta.url)}#${url}`;
  const portable: typeof core.portable = (_, name, value) => core.portable(loader, name, value);
  return exported({ ...core, ...schema, z, portable, loadArquero: () => import("@rankscope/metrics/arquero") });
}
