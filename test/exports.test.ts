// What the manual shows must stay exported. After a deliberate change: npx vitest run test/exports.test.ts -u
import fs from "node:fs";
import path from "node:path";
import ts from "typescript";
import { expect, test } from "vitest";
import { root } from "./support.js";
import { libraries, subpathsOf } from "./workspace.js";

function namesOf(statement) {
  if (ts.isExportDeclaration(statement)) {
    if (!statement.exportClause?.elements) throw new Error(`Export name by name: ${statement.getText()}`);
    return statement.exportClause.elements;
  }
  if (!statement.modifiers?.some(({ kind }) => kind === ts.SyntaxKind.ExportKeyword)) return [];
  return statement.declarationList?.declarations ?? [statement];
}

function exportsOf(file) {
  const { statements } = ts.createSourceFile(file, fs.readFileSync(file, "utf8"), ts.ScriptTarget.Latest, true);
  return statements.flatMap(namesOf).map(({ name }) => name.text);
}

test.each(libraries)("$name exports what is listed, types included", async (library) => {
  const sections = subpathsOf(library)
    .filter((subpath) => subpath !== "./internal")
    .map((subpath) => {
      const names = exportsOf(path.join(root, library.folder, "src", subpath, "index.ts"));
      return `${[path.join(library.name, subpath), ...names.sort()].join("\n  ")}\n`;
    });
  await expect(sections.sort().join("")).toMatchFileSnapshot(`exports/${path.basename(library.folder)}.txt`);
});

test("core's main entry stays small", async () => {
  expect(Object.keys(await import("@rankscope/core")).length).toBeLessThanOrEqual(60);
});
