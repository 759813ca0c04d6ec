// Compiles each package's `assembly` folder to WebAssembly, as a module that bundlers and browsers can take as it is.
import { createHash } from "node:crypto";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";

const packages = fileURLToPath(new URL("../packages", import.meta.url));
// A kernel frees all its memory at once, so it needs no collector.
const FLAGS = ["-O3", "--noAssert", "--uncheckedBehavior", "always", "--runtime", "stub", "--use", "abort="].concat([
  "--importMemory",
  "--zeroFilledMemory",
  "--noExportMemory",
  "--enable",
  "simd",
]);

function headingOf(sources) {
  const hash = createHash("sha256").update(fs.readFileSync(fileURLToPath(import.meta.url)));
  for (const file of sources.map((source) => path.join(packages, source)))
    hash.update(fs.existsSync(file) ? fs.readFileSync(file) : "");
  return `// Built by scripts/kernels.mjs as ${hash.digest("hex")} from: ${sources.join(" ")}\n`;
}

/** V8 swaps in optimised code only between calls, so a loop must not be merged into a function that runs for long. */
const keepLoopsApart = (binaryen) => ({
  afterCompile(module) {
    for (let index = 0; index < module.getNumFunctions(); index++) {
      const { name, body } = binaryen.getFunctionInfo(module.getFunctionByIndex(index));
      if (!body || !binaryen.emitText(body).includes("(loop")) continue;
      binaryen.setPassArgument("no-inline", name);
      module.runPasses(["no-inline"]);
    }
  },
});

async function compile(folder, target) {
  const built = fs.existsSync(target) ? fs.readFileSync(target, "utf8") : "";
  if (built.startsWith(headingOf(/from: (.*)/.exec(built)?.[1].split(" ") ?? []))) return;
  const { main } = await import("assemblyscript/asc");
  const sources = [];
  const readFile = (name, base) => {
    const file = path.resolve(base, name);
    if (!fs.existsSync(file)) return null;
    sources.push(path.relative(packages, file));
    return fs.readFileSync(file, "utf8");
  };
  const writeFile = (_, bytes) => {
    const base64 = Buffer.from(bytes).toString("base64");
    fs.writeFileSync(target, `${headingOf(sources)}export const kernel: string = "${base64}";\n`);
  };
  const entry = path.relative(packages, path.join(folder, "index.ts"));
  const { error, stderr } = await main([entry, "--baseDir", packages, "--outFile", "kernel.wasm", ...FLAGS], {
    readFile,
    writeFile,
    transforms: [keepLoopsApart((await import("assemblyscript/binaryen")).default)],
  });
  if (error) throw new Error(`${folder} does not compile:\n${stderr}`);
}

export default async function buildKernels() {
  for (const name of fs.readdirSync(packages)) {
    const folder = path.join(packages, name, "assembly");
    if (fs.existsSync(folder)) await compile(folder, path.join(packages, name, "src/kernel.generated.ts"));
  }
}
