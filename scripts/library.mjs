import { readFileSync } from "node:fs";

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
    dts: { entry },
    format: "esm",
    target: "es2023",
    tsconfig: "../../tsconfig.json",
    external: [/^@rankscope\//],
    removeNodeProtocol: false,
    clean: true,
  };
}
