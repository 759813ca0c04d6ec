import fs from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import ts from "typescript";
import { describe, expect, test } from "vitest";
import { root } from "./support.js";
import { libraries, subpathsOf, workspace } from "./workspace.js";

const ALL = libraries.map(({ folder }) => path.basename(folder));

/** Which of our packages each may import. */
const MAY_IMPORT = {
  "packages/core": [],
  "packages/engine": ["core"],
  "packages/formats": ["core", "engine"],
  "packages/metrics": ["core", "engine"],
  "packages/imbalance": ["core", "engine"],
  "packages/ideal": ["core", "engine"],
  "packages/diagnose": ["core", "engine", "formats", "metrics", "imbalance", "ideal"],
  "packages/scaling": ["core", "engine", "metrics", "imbalance", "ideal"],
  "packages/timeline": ["core", "engine"],
  "packages/report": ["core", "timeline"],
  "packages/record": ["core", "formats"],
  "apps/cli": ALL,
  "apps/web": ALL.filter((name) => name !== "record"),
  "examples/plugin": ["core"],
};

/** Bundled into the apps, and not published. */
const INTERNAL = [
  "@rankscope/formats/browser",
  "@rankscope/report/display",
  "@rankscope/report/session",
  "@rankscope/web/explorer",
];

/** Built into the importing file, so that a plugin's tests need only core. */
const isBundled = ({ file, specifier }) =>
  file.startsWith("packages/core/src/testing/") && specifier === "@rankscope/engine";

/** Needed without an import in the sources: what JSX compiles to. */
const IMPLIED = { "apps/web": ["preact"] };

const sourceOf = (file) => [".ts", ".tsx"].map((end) => file.replace(/\.js$/, end)).find(fs.existsSync);
const packageOf = (specifier) => /^(@[^/]+\/)?[^/]+/.exec(specifier)[0];
const importsOf = (file) => ts.preProcessFile(fs.readFileSync(file, "utf8")).importedFiles.map((one) => one.fileName);

/** The source files that ship: all but tests, and the helpers that only tests import. */
function shippedFiles({ folder, exports }) {
  const src = path.join(root, folder, "src");
  if (libraries.some((library) => library.folder === folder)) {
    return [...reachable(subpathsOf({ exports }).map((subpath) => path.join(src, subpath, "index.ts")))];
  }
  const names = fs.readdirSync(src, { recursive: true }).filter((name) => /(?<!\.test)\.tsx?$/.test(name));
  return names.map((name) => path.join(src, name));
}

const localImports = new Map();
function localImportsOf(file) {
  if (!localImports.has(file)) {
    const targets = importsOf(file)
      .filter((name) => name.startsWith("."))
      .map((name) => sourceOf(path.resolve(file, "..", name)));
    localImports.set(
      file,
      targets.filter((target) => /\.tsx?$/.test(target)),
    );
  }
  return localImports.get(file);
}

function reachable(entries) {
  const files = new Set(entries);
  for (const file of files) for (const target of localImportsOf(file)) files.add(target);
  return files;
}

describe.each(workspace)("$folder", (manifest) => {
  const { folder, dependencies, devDependencies, bin } = manifest;
  const files = shippedFiles(manifest);
  const imports = files
    .flatMap((file) => importsOf(file).map((specifier) => ({ file: path.relative(root, file), specifier })))
    .filter((one) => !isBundled(one));

  test("has no files that import each other in a circle", () => {
    const inCircles = files.filter((file) => reachable(localImportsOf(file)).has(file));
    expect(inCircles.map((file) => path.relative(root, file))).toEqual([]);
  });

  test("imports only the packages that it may, and only through their exports", () => {
    const isAllowed = ({ file, specifier }) => {
      if (specifier.startsWith(".")) return path.join(file, "..", specifier).startsWith(`${folder}/`);
      const [scope, name, ...rest] = specifier.split("/");
      if (scope !== "@rankscope" || (folder.startsWith("apps/") && INTERNAL.includes(specifier))) return true;
      const target = libraries.find((library) => library.name === packageOf(specifier));
      return MAY_IMPORT[folder].includes(name) && [".", ...rest].join("/") in target.exports;
    };
    expect(imports.filter((one) => !isAllowed(one))).toEqual([]);
  });

  test("depends on what it imports, and on nothing else", () => {
    const external = imports.filter(({ specifier }) => !specifier.startsWith(".") && !isBuiltin(specifier));
    const used = new Set([...external.map(({ specifier }) => packageOf(specifier)), ...(IMPLIED[folder] ?? [])]);
    // The command line is bundled, so nothing is installed with it.
    const declared = Object.keys((bin ? devDependencies : dependencies) ?? {});
    expect(declared.filter((name) => !name.startsWith("@types/")).sort()).toEqual([...used].sort());
  });
});

test.each(libraries)("$name needs Node only behind /node", (library) => {
  const entries = subpathsOf(library).filter((subpath) => subpath !== "./node");
  const files = reachable(entries.map((subpath) => path.join(root, library.folder, "src", subpath, "index.ts")));
  const needsNode = (specifier) => isBuiltin(specifier) || /^@rankscope\/\w+\/node$/.test(specifier);
  expect([...files].filter((file) => importsOf(file).some(needsNode))).toEqual([]);
});
