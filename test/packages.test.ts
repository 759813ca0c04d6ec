// The packages as they are built. `npm run test:long` builds them first.
import fs from "node:fs";
import path from "node:path";
import vm from "node:vm";
import { Ajv2020 } from "ajv/dist/2020.js";
import { publint } from "publint";
import { formatMessage } from "publint/utils";
import { describe, expect, test } from "vitest";
import { cli, cliJson, main, root, sample, temporaryFolder } from "./support.js";
import { published } from "./workspace.js";

test.each(published)("$name passes publint", async ({ folder }) => {
  const { messages, pkg } = await publint({ pkgDir: path.join(root, folder), pack: "pnpm", strict: true });
  expect(messages.map((message) => formatMessage(message, pkg))).toEqual([]);
});

// Changesets raises all packages from the highest version among them, so a new one must not bring its own.
test("all packages have one version", () => {
  expect(new Set(published.map(({ version }) => version)).size).toBe(1);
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
