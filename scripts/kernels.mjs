// Compiles each package's `assembly` folder to WebAssembly, as a module that bundlers and browsers can take as it is.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const packages = fileURLToPath(new URL("../packages", import.meta.url));
// A kernel frees all its memory at once, so it needs no collector.
const FLAGS = ["-O3", "--noAssert", "--uncheckedBehavior", "always", "--runtime", "stub", "--use", "abort="];

async function compile(folder, target) {
  const hash = createHash("sha256").update(FLAGS.join(" "));
  for (const name of fs.readdirSync(folder).sort()) hash.update(fs.readFileSync(path.join(folder, name)));
  const heading = `// Built by scripts/kernels.mjs from the sources ${hash.digest("hex")}.\n`;
  if (fs.existsSync(target) && fs.readFileSync(target, "utf8").startsWith(heading)) return;
  const { main } = await import("assemblyscript/asc");
  const writeFile = (_, bytes) =>
    fs.writeFileSync(target, `${heading}export const kernel: string = "${Buffer.from(bytes).toString("base64")}";\n`);
  const { error, stderr } = await main([path.join(folder, "index.ts"), "--outFile", "kernel.wasm", ...FLAGS], {
    writeFile,
  });
  if (error) throw new Error(`${folder} does not compile:\n${stderr}`);
}

export default async function buildKernels() {
  for (const name of fs.readdirSync(packages)) {
    const folder = path.join(packages, name, "assembly");
    if (fs.existsSync(folder)) await compile(folder, path.join(packages, name, "src/kernel.generated.ts"));
  }
}
