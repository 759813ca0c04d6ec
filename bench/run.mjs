// Runs the benchmarks in cases/, or only the named ones, and prints their tables as Markdown.
// usage: npm run bench -- [CASE...]
import fs from "node:fs";
import os from "node:os";

/** One takes 14 GB of disk, and the other needs root. */
const ON_REQUEST = ["billion", "links"];

const cases = fs.readdirSync(new URL("cases", import.meta.url)).map((file) => file.replace(/\.mjs$/, ""));
const named = process.argv.slice(2);
const unknown = named.find((name) => !cases.includes(name));
if (unknown) {
  console.error(`There is no benchmark "${unknown}". They are: ${cases.join(", ")}.`);
  process.exit(2);
}

console.log(`${os.availableParallelism()} cores of ${os.cpus()[0].model}, Node ${process.version}\n`);
for (const name of named.length > 0 ? named : cases.filter((name) => !ON_REQUEST.includes(name))) {
  console.log(`## ${name}\n`);
  await (await import(`./cases/${name}.mjs`)).default();
}
