// The packages as they are built. `npm test` builds them first.
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";
import { Ajv2020 } from "ajv/dist/2020.js";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { describe, expect, test } from "vitest";
import { codeBlocks } from "./markdown.js";
import { cli, cliJson, main, needs, root, sample, temporaryFolder } from "./support.js";
import { buildApp, libraries, MPI_ENV, published, succeed } from "./workspace.js";

test.each(published)("$name passes publint", async ({ folder }) => {
  const { messages, pkg } = await publint({ pkgDir: path.join(root, folder), pack: "pnpm", strict: true });
  expect(messages.map((message) => formatMessage(message, pkg))).toEqual([]);
});

describe("a README's examples run", () => {
  const hasMpi = needs("mpicc", "mpirun");

  test.for(published)("$name", ({ folder, bin }, { skip }) => {
    const examples = codeBlocks(`${folder}/README.md`, bin ? "sh" : "js");
    expect(examples).not.toEqual([]);
    const cwd = temporaryFolder();
    if (examples.some((code) => code.includes("mpirun"))) {
      skip(!hasMpi);
      buildApp(cwd);
    }
    fs.symlinkSync(path.join(root, "examples"), path.join(cwd, "examples"));
    fs.mkdirSync(path.join(cwd, "node_modules/@rankscope"), { recursive: true });
    for (const one of libraries) fs.symlinkSync(path.join(root, one.folder), path.join(cwd, "node_modules", one.name));
    const env = { ...process.env, ...MPI_ENV, XDG_CACHE_HOME: cwd, NODE: process.execPath, MAIN: main };
    for (const code of examples) {
      fs.writeFileSync(path.join(cwd, "example.mjs"), code);
      const script = bin ? code.replaceAll("npx rankscope", '"$NODE" "$MAIN"') : '"$NODE" example.mjs';
      succeed("sh", ["-ec", script], { cwd, env });
    }
  });
});

describe("the JSON Schema", () => {
  const schema = JSON.parse(fs.readFileSync(path.join(root, "packages/core/result.schema.json"), "utf8"));
  const validate = new Ajv2020().compile(schema);

  test.each(["summary", "profile", "messages", "waits", "causes", "ideal", "graph"])("fits %s", (command) => {
    validate(cliJson([command, sample]));
    expect(validate.errors).toBeNull();
  });

  test("does not fit a finding without its seconds", () => {
    const result = cliJson([sample]);
    delete result.findings[0].seconds;
    expect(validate(result)).toBe(false);
  });
});

test("a Node that is too old gets one message", () => {
  const older = path.join(temporaryFolder(), "older.cjs");
  fs.writeFileSync(older, 'Object.defineProperty(process.versions, "node", { value: "18.20.5" });');
  const { status, stdout, stderr } = cli([sample], { env: { ...process.env, NODE_OPTIONS: `--require "${older}"` } });
  expect([status, stdout, stderr]).toEqual([2, "", expect.stringMatching(/^rankscope needs Node 20 or later.*\n$/)]);
  // Before version 12, Node reads every file as a script.
  expect(() => new vm.Script(fs.readFileSync(main, "utf8"))).not.toThrow();
});
