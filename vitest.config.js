import { fileURLToPath } from "node:url";
import { defineConfig } from "vitest/config";

const packages = fileURLToPath(new URL("./packages", import.meta.url));

export default defineConfig({
  // Tests run on the sources; only those of the command line need a build.
  resolve: { alias: [{ find: /^@rankscope\/([^/]+)(\/.+)?$/, replacement: `${packages}/$1/src$2/index.ts` }] },
  test: {
    globalSetup: "scripts/kernels.mjs",
    include: ["{apps,packages,examples,test}/**/*.test.ts"],
    testTimeout: 120_000,
    hookTimeout: 120_000,
  },
});
