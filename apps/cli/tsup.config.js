import fs from "node:fs";
import { createRequire } from "node:module";

import { bundledLicenses } from "../../scripts/licenses.mjs";

export default {
  entry: {
    start: "src/start.ts",
    worker: "../../packages/engine/src/node/worker.ts",
    "slurm-task": "src/slurm/task.ts",
    "plugin-module": "src/plugins/module.ts",
  },
  publicDir: "static",
  esbuildPlugins: [bundledLicenses],
  format: "esm",
  target: "node20",
  tsconfig: "../../tsconfig.json",
  // An install from git ships only dist/, so everything is bundled; CommonJS dependencies then need `require`.
  noExternal: [/./],
  banner: {
    js: 'import { createRequire as requireFrom } from "node:module"; const require = requireFrom(import.meta.url);',
  },
  removeNodeProtocol: false,
  // Writes constants into the hot loops; V8 cannot fold those that it must load from another chunk.
  minifySyntax: true,
  clean: true,
  async onSuccess() {
    // The recorder is compiled on the machine of its user.
    fs.cpSync("../../packages/record/src/native", "dist/native", { recursive: true });
    // SQLite looks for this beside its own code.
    const fromFormats = createRequire(new URL("../../packages/formats/", import.meta.url));
    fs.copyFileSync(fromFormats.resolve("@sqlite.org/sqlite-wasm/sqlite3.wasm"), "dist/sqlite3.wasm");
  },
};
