// Login nodes often set `ulimit -v`, and a thread that finds no address space aborts the process.
import fs from "node:fs";
import path from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test } from "vitest";
import { cli, main, root, sample, temporaryFolder } from "./support.js";
import { succeed } from "./workspace.js";

const built = (file) => JSON.stringify(pathToFileURL(path.join(root, "packages", file)));

test.runIf(process.platform === "linux")("a job for 16 threads is done within 4 GiB of address space", () => {
  const folder = temporaryFolder();
  fs.writeFileSync(
    path.join(folder, "task.mjs"),
    `import { portable } from ${built("core/dist/index.js")};
    const square = async (n) => new Promise((done) => setTimeout(done, 100, { value: n * n }));
    export const task = portable(import.meta.url, "test/square", async () => square);`,
  );
  fs.writeFileSync(
    path.join(folder, "main.mjs"),
    `import { nodeHost } from ${built("engine/dist/node/index.js")};
    import { task } from "./task.mjs";
    let sum = 0;
    const inputs = [...Array(41).keys()];
    await nodeHost({ jobs: 16 }).executor({ task, inputs, estimatedSeconds: 60, onOutput: (n) => (sum += n) });
    console.log(sum);`,
  );
  const script = 'ulimit -v 4194304 && exec "$0" main.mjs';
  expect(succeed("sh", ["-c", script, process.execPath], { cwd: folder })).toBe(`${(40 * 41 * 81) / 6}\n`);
});

test.runIf(process.platform === "linux")("a summary is the same within 4 GiB of address space", () => {
  const script = 'ulimit -v 4194304 && exec "$0" "$@"';
  expect(succeed("sh", ["-c", script, process.execPath, main, sample])).toBe(cli([sample]).stdout);
});
