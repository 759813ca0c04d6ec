import { spawnSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { onTestFinished } from "vitest";

export const root = fileURLToPath(new URL("..", import.meta.url));
export const main = path.join(root, "apps/cli/dist/main.js");
/** A Score-P recording of our own serialized Poisson solver. */
export const sample = path.join(root, "examples/recordings/poisson-serial-8");

/** A path in the reference data that lies beside the checkout. */
export const shared = (name = "") => path.join(root, "../shared", name);

const isInstalled = (program) =>
  (process.env.PATH ?? "").split(":").some((folder) => fs.existsSync(path.join(folder, program)));

/**
 * For `describe.runIf(needs("shared", "otf2-print"))`. Without one of them it says why the tests are skipped;
 * with CI=true a missing program is a failure.
 */
export function needs(...things) {
  const missing = things.filter((thing) => !(thing === "shared" ? fs.existsSync(shared()) : isInstalled(thing)));
  const programs = missing.filter((thing) => thing !== "shared");
  if (programs.length > 0 && process.env.CI === "true") throw new Error(`CI must install ${programs.join(" and ")}.`);
  for (const thing of missing)
    console.warn(`Skipping tests that need ${thing === "shared" ? "../shared" : thing}, which is not here.`);
  return missing.length === 0;
}

/** For tests that run only when `script` has prepared for them and set `variable`. */
export function optedIn(variable, script) {
  if (!process.env[variable]) console.warn(`Skipping tests that need ${variable}, which ${script} sets.`);
  return Boolean(process.env[variable]);
}

/** Files below a folder of the reference data, by a pattern of their path. Empty without that data. */
export function sharedFiles(folder, pattern) {
  const names = fs.existsSync(shared(folder)) ? fs.readdirSync(shared(folder), { recursive: true }) : [];
  return names
    .map((name) => path.join(folder, name))
    .filter((name) => pattern.test(name))
    .sort();
}

/** Runs the built command line. `options` are those of `spawnSync`. */
export function cli(args, options = {}) {
  const { status, stdout, stderr } = spawnSync(process.execPath, [main, ...args], {
    encoding: "utf8",
    maxBuffer: 1 << 28,
    ...options,
  });
  return { status, stdout, stderr };
}

/** The JSON result of a command that must succeed. */
export function cliJson(args, options = {}) {
  const { status, stdout, stderr } = cli([...args, "--format", "json"], options);
  if (status !== 0) throw new Error(`rankscope ${args.join(" ")} exited with ${status}: ${stderr}`);
  return JSON.parse(stdout);
}

/** A folder that is removed when the present test ends. */
export function temporaryFolder() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), "rankscope-test-"));
  onTestFinished(() => fs.rmSync(folder, { recursive: true, force: true }));
  return folder;
}
