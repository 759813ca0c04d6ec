import { spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { root } from "./support.js";

/** Every package of the workspace, with its `folder` relative to the root. */
export const workspace = ["packages", "apps"]
  .flatMap((parent) => fs.readdirSync(path.join(root, parent)).map((name) => `${parent}/${name}`))
  .concat("examples/plugin")
  .map((folder) => ({ folder, ...JSON.parse(fs.readFileSync(path.join(root, folder, "package.json"), "utf8")) }));

export const published = workspace.filter((one) => !one.private);
export const libraries = published.filter(({ exports }) => exports);

/** The subpaths of a library that are modules, as in "." and "./node". */
export const subpathsOf = ({ exports }) => Object.keys(exports).filter((subpath) => exports[subpath].types);

/** Lets Open MPI start as root and on few cores. */
export const MPI_ENV = {
  OMPI_ALLOW_RUN_AS_ROOT: "1",
  OMPI_ALLOW_RUN_AS_ROOT_CONFIRM: "1",
  OMPI_MCA_rmaps_base_oversubscribe: "1",
  OMPI_MCA_mpi_yield_when_idle: "1",
};

/** Runs a program that must succeed, and returns its stdout. */
export function succeed(command, args, options = {}) {
  const { status, stdout, stderr, error } = spawnSync(command, args, { encoding: "utf8", ...options });
  if (status !== 0) throw new Error(`${command} ${args.join(" ")} failed: ${error?.message ?? ""}\n${stdout}${stderr}`);
  return stdout;
}

/** Compiles `app` in a folder: an MPI program that ignores its arguments, and calls MPI_Allreduce five times. */
export function buildApp(folder) {
  succeed("mpicc", ["-g", path.join(root, "test/app.c"), "-o", path.join(folder, "app")]);
}
