import { execFileSync } from "node:child_process";
import { readFileSync } from "node:fs";

/** tsup's own `dts` takes three times as long, because it checks the sources of every dependency again. */
function emitTypes(files) {
  const flags = "--ignoreConfig --declaration --emitDeclarationOnly --noCheck --strict --types node";
  const output = "--module esnext --moduleResolution bundler --target es2023 --rootDir src --outDir dist";
  const jsx = "--jsx react-jsx --jsxImportSource preact";
  execFileSync("tsc", [...files, ...`${flags} ${jsx} ${output}`.split(" ")], { stdio: "inherit" });
}

/** The tsup options of a library package: `./NAME` in its exports map is built from `src/NAME/index.ts`. */
export function library(extraEntries = {}) {
  const { exports } = JSON.parse(readFileSync("package.json", "utf8"));
  const entry = Object.fromEntries(
    Object.keys(exports)
      .filter((subpath) => exports[subpath].types)
      .map((subpath) => [`${subpath}/index`.slice(2), `src${subpath.slice(1)}/index.ts`]),
  );
  return {
    entry: { ...entry, ...extraEntries },
    plugins: [{ name: "types", buildEnd: () => emitTypes(Object.values(entry)) }],
    format: "esm",
    target: "es2023",
    tsconfig: "../../tsconfig.json",
    external: [/^@rankscope\//],
    removeNodeProtocol: false,
    clean: true,
  };
}
