// Packs the built command line, the Node that runs this script and a modulefile into a relocatable Linux tarball.
// usage: tarball.mjs [FOLDER]    Prints the tarball's path.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import os from "node:os";
import path from "node:path";
import { fileURLToPath } from "node:url";

const root = fileURLToPath(new URL("..", import.meta.url));
const { version } = JSON.parse(fs.readFileSync(path.join(root, "apps/cli/package.json"), "utf8"));
const name = `rankscope-${version}-linux-${process.arch}`;
const tarball = path.resolve(process.argv[2] ?? "release", `${name}.tar.gz`);

function refuse(message) {
  console.error(message);
  process.exit(1);
}

if (process.platform !== "linux") refuse("The tarball includes this Node, so it must be made on Linux.");
const shared = Object.keys(process.config.variables).filter(
  (option) => option.startsWith("node_shared") && process.config.variables[option] === true,
);
if (shared.length > 0) refuse("This Node needs shared libraries that a cluster may lack. Use an official build.");
const nodeLicense = ["../LICENSE", "../share/doc/nodejs/LICENSE"]
  .map((file) => path.join(path.dirname(process.execPath), file))
  .find((file) => fs.existsSync(file));
if (!nodeLicense) refuse("This Node's LICENSE was not found, and must ship with it. Use an official build.");

const contents = {
  "bin/rankscope": "scripts/tarball/rankscope",
  "libexec/node": process.execPath,
  "libexec/LICENSE": nodeLicense,
  "lib/dist": "apps/cli/dist",
  [`modulefiles/rankscope/${version}`]: "scripts/tarball/modulefile",
  "README.md": "README.md",
  docs: "docs",
  "examples/programs": "examples/programs",
  "examples/recordings": "examples/recordings",
  "result.schema.json": "packages/core/result.schema.json",
  LICENSE: "LICENSE",
};

const staging = fs.mkdtempSync(path.join(os.tmpdir(), "rankscope-tarball-"));
try {
  for (const [target, source] of Object.entries(contents)) {
    fs.cpSync(path.resolve(root, source), path.join(staging, name, target), { recursive: true, dereference: true });
  }
  fs.writeFileSync(path.join(staging, name, "lib/package.json"), '{ "type": "module" }\n');
  fs.mkdirSync(path.dirname(tarball), { recursive: true });
  execFileSync("tar", ["--owner=0", "--group=0", "--mode=a+rX,go-w", "-czf", tarball, "-C", staging, name]);
} finally {
  fs.rmSync(staging, { recursive: true, force: true });
}
console.log(tarball);
