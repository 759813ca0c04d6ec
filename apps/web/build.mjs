// Builds the viewer's static files from the packages' sources.
// usage: build.mjs FOLDER
import path from "node:path";
import { fileURLToPath } from "node:url";
import { build } from "vite";

const root = fileURLToPath(new URL(".", import.meta.url));
const rolldownOptions = { checks: { pluginTimings: false } };
/** SQLite's package also loads a second copy of itself for a worker of its own, which we never start. */
const withoutSqliteWorker = {
  name: "without-sqlite-worker",
  enforce: "pre",
  load: (id) => (id.endsWith("/sqlite3-worker1-promiser.mjs") ? "" : null),
};

await build({
  root,
  configFile: false,
  logLevel: "warn",
  base: "./",
  resolve: {
    alias: [{ find: /^@rankscope\/([^/]+)(\/.+)?$/, replacement: `${root}../../packages/$1/src$2/index.ts` }],
  },
  worker: { format: "es", plugins: () => [withoutSqliteWorker], rolldownOptions },
  build: {
    outDir: path.resolve(process.argv[2]),
    emptyOutDir: true,
    rolldownOptions,
    modulePreload: false,
    chunkSizeWarningLimit: 1000,
    reportCompressedSize: false,
  },
});
