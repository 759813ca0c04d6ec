import { availableParallelism } from "node:os";
import { fileURLToPath } from "node:url";
import { defaultExclude, defineConfig } from "vitest/config";

const packages = fileURLToPath(new URL("./packages", import.meta.url));

/** These time real MPI programs, or start them on every core, so nothing else may run beside them. */
const TIMED = ["test/record/*.test.ts", "test/slurm.test.ts"];
/** Each of these takes more than about twenty seconds. */
const LONG = [
  "packages/formats/src/chrome/chrome.test.ts",
  "packages/record/src/raw/raw.test.ts",
  "test/{browser,panels,install,packages,plugins,replay,report,threads}.test.ts",
  "test/manual/examples.test.ts",
  "test/twins/*.test.ts",
];

/** Projects run one after the other, in this order. `npm test` runs the first, and `npm run test:long` the others. */
const projects = [
  {
    name: "quick",
    include: ["{apps,packages,examples,test}/**/*.test.ts"],
    exclude: [...defaultExclude, ...TIMED, ...LONG],
  },
  { name: "long", include: LONG },
  { name: "timed", include: TIMED, fileParallelism: false },
];

export default defineConfig({
  test: {
    globalSetup: "scripts/kernels.mjs",
    maxWorkers: Math.min(8, availableParallelism()),
    projects: projects.map((test, groupOrder) => ({
      // Tests run on the sources; only those of the command line need a build.
      resolve: { alias: [{ find: /^@rankscope\/([^/]+)(\/.+)?$/, replacement: `${packages}/$1/src$2/index.ts` }] },
      test: { ...test, sequence: { groupOrder }, testTimeout: 120_000, hookTimeout: 120_000 },
    })),
  },
});
