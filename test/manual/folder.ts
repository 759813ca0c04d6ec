// The folder in which a page's examples run, as a user would have it.
import fs from "node:fs";
import path from "node:path";
import { main, root, temporaryFolder } from "../support.js";
import { libraries, MPI_ENV } from "../workspace.js";

/** Shell scripts that go first on the PATH. No example may reach a cluster or another host. */
const PROGRAMS = {
  // The viewer runs until it is stopped, which is done once it has printed its address.
  rankscope: `
    if [ "$1" != view ] || [[ "$*" = *--export* ]]; then exec "$NODE" "$MAIN" "$@"; fi
    exec 3< <(exec "$NODE" "$MAIN" "$@")
    read -r _ <&3 && kill $!`,
  npx: 'exec "$@"',
  // test/install.test.ts runs the real "npm start". Other scripts take minutes, so they only have to exist.
  npm: `
    case $1 in
      start) shift; exec rankscope "\${2:-examples/recordings/poisson-serial-8}" "\${@:3}" ;;
      test | run) grep -q "^    \\"\${2:-test}\\":" "$CHECKOUT/package.json" ;;
      *) exit 1 ;;
    esac`,
  srun: 'exec mpirun -n 2 "$@"',
  ssh: "true",
};

/** Options for `spawnSync`: a new folder with the examples and our packages, and `rankscope` on the PATH. */
export function userFolder(programs = {}) {
  const [cwd, bin] = [temporaryFolder(), temporaryFolder()];
  for (const name of ["examples/programs", "examples/recordings", "test/reference"]) {
    fs.cpSync(path.join(root, name), path.join(cwd, name), { recursive: true });
  }
  fs.mkdirSync(path.join(cwd, "node_modules/@rankscope"), { recursive: true });
  for (const { folder, name } of libraries)
    fs.symlinkSync(path.join(root, folder), path.join(cwd, "node_modules", name));
  for (const [name, script] of Object.entries({ ...PROGRAMS, ...programs })) {
    fs.writeFileSync(path.join(bin, name), `#!/usr/bin/env bash\n${script}\n`, { mode: 0o755 });
  }
  const ours = { NODE: process.execPath, MAIN: main, CHECKOUT: root, PATH: `${bin}:${process.env.PATH}` };
  return { cwd, env: { ...process.env, ...MPI_ENV, ...ours, RUN: "RUN" }, maxBuffer: 1 << 28 };
}
