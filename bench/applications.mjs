// The production codes of the benchmarks. They need their Debian packages, and ../shared.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { folder } from "./measure.mjs";

export const APPLICATION_ENV = {
  OMP_NUM_THREADS: "1",
  OPENBLAS_NUM_THREADS: "1",
  GMX_MAXBACKUP: "-1",
  WM_PROJECT_DIR: "/usr/share/openfoam",
  CP2K_DATA_DIR: "/usr/share/cp2k",
};

/** Each code's own timer, and a result that must not change. The cases are made by scripts in ../shared/applications. */
const APPLICATIONS = [
  {
    name: "GROMACS",
    script: "gromacs.sh",
    folder: "gmx",
    command:
      "gmx_mpi mdrun -ntomp 1 -dlb no -notunepme -reprod -s rf.tpr -nsteps 500 -dd 1 1 2 2>&1; tail -3 confout.gro",
    timer: /Time: +\S+ +(\S+)/,
    result: /\d+SOL .*/,
  },
  {
    name: "OpenFOAM",
    script: "openfoam.sh",
    folder: "foam",
    command: "icoFoam -case uneven -parallel",
    timer: /.*ExecutionTime = (\S+)/s,
    result: /(?<=Courant Number mean: )\S+(?!.*Courant)/s,
  },
  {
    name: "CP2K",
    script: "cp2k.sh",
    folder: "cp2k",
    command: "cp2k.psmp -i h2o.inp",
    timer: /^ CP2K +1 .* (\S+)$/m,
    result: /(?<=ENERGY\|.* )-\d+\.\d{9}/,
  },
  {
    name: "NWChem",
    script: "nwchem.sh",
    folder: "nw",
    command: "nwchem.openmpi e.nw; rm -f e.db e.movecs",
    timer: /Total times .* wall: +([\d.]+)/,
    result: /(?<=Total DFT energy = +)-\d+\.\d{7}/,
  },
];

/** Those that are installed, each with its case written. */
export function preparedApplications() {
  const scripts = fileURLToPath(new URL("../../shared/applications", import.meta.url));
  const isInstalled = ({ command }) => spawnSync("which", [command.split(" ")[0]]).status === 0;
  const installed = fs.existsSync(scripts) ? APPLICATIONS.filter(isInstalled) : [];
  for (const { script, folder: name } of installed)
    if (!fs.existsSync(path.join(folder, name))) execFileSync("bash", [path.join(scripts, script)], { cwd: folder });
  return installed;
}
