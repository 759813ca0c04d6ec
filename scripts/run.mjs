// Installs and builds what is out of date, so that a fresh clone needs only Node.
// usage: run.mjs build | prepare | start [ARGUMENT...]
import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import buildKernels from "./kernels.mjs";

const [mode] = process.argv.splice(2, 1);
const { npm_config_global: isGlobal, ...env } = process.env;
Object.assign(env, {
  CI: "1",
  TURBO_TELEMETRY_DISABLED: "1",
  npm_config_loglevel: "warn",
  PATH: `${path.resolve("node_modules/.bin")}${path.delimiter}${env.PATH}`,
});

/** Stdout belongs to the results, so a step is heard from only when it fails. */
function quietly(command) {
  const step = spawnSync(`${command} 2>&1`, { shell: true, env });
  if (step.status === 0) return;
  console.error(`${step.stdout}`);
  process.exit(1);
}

function install() {
  const stamp = "node_modules/.installed";
  const lock = fs.readFileSync("pnpm-lock.yaml");
  if (fs.existsSync(stamp) && lock.equals(fs.readFileSync(stamp))) return;
  console.error("Installing dependencies and building; later runs skip this.");
  const { packageManager } = JSON.parse(fs.readFileSync("package.json", "utf8"));
  quietly(`npx --yes ${packageManager} install --frozen-lockfile --ignore-scripts`);
  fs.writeFileSync(stamp, lock);
}

/** A global install from git links to a clone that npm then deletes; a real folder makes npm copy instead. */
function repairGlobalLink() {
  if (!isGlobal || !env._PACOTE_NO_PREPARE_) return;
  const link = `${env.npm_config_global_prefix}/lib/node_modules/${env.npm_package_name}`;
  if (!fs.existsSync(link) || fs.realpathSync(link) !== process.cwd()) return;
  fs.unlinkSync(link);
  fs.mkdirSync(link);
}

install();
await buildKernels();
quietly(`turbo run build --output-logs=errors-only ${mode === "build" ? "" : "--filter=rankscope"}`);
repairGlobalLink();

if (mode === "start") {
  if (process.argv.length === 2) {
    console.error("No input given, so this is the sample recording. For your own: npm start -- PATH\n");
    process.argv.push("examples/recordings/poisson-serial-8");
  } else process.chdir(env.INIT_CWD ?? ".");
  await import("../apps/cli/dist/main.js");
}
