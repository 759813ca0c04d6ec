// What recording costs a program, beside EZTrace. Needs Open MPI, lammps, lammps-examples, eztrace and two idle cores.
import { execFileSync, spawnSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { fileURLToPath } from "node:url";
import { folder, MPI_ENV, meltInput, printTable, rankscope } from "../measure.mjs";

const MELT_STEPS = 2000;
const ROUNDS = Number(process.env.RANKSCOPE_BENCH_ROUNDS ?? 5);
const APPLICATION_ENV = {
  OMP_NUM_THREADS: "1",
  OPENBLAS_NUM_THREADS: "1",
  GMX_MAXBACKUP: "-1",
  WM_PROJECT_DIR: "/usr/share/openfoam",
  CP2K_DATA_DIR: "/usr/share/cp2k",
};
const signed = (value, digits) => `${value < 0 ? "" : "+"}${value.toFixed(digits)}`;
const launcher = (ranks) => ["mpirun.openmpi", "-n", `${ranks}`];

/** The wrapper of a batch job spares the conversion, which is not timed anyway. */
const recorded =
  (...flags) =>
  (ranks, cwd) => {
    const [node, ...args] = rankscope("record", "--prepare", "run", "--mpicc", "mpicc.openmpi", ...flags);
    return [...launcher(ranks), execFileSync(node, args, { cwd, encoding: "utf8", stdio: "pipe" }).trim()];
  };

const TOOLS = {
  plain: launcher,
  profile: recorded("--level", "profile"),
  trace: recorded("--level", "trace"),
  callpath: recorded("--level", "callpath"),
  default: recorded(),
  EZTrace: (ranks) => [...launcher(ranks), "eztrace", "-t", "openmpi"],
};

/** The seconds that the program itself reports, so that the launch does not count. */
function timeOnce(tool, ranks, program) {
  const cwd = fs.mkdtempSync(path.join(folder, "record-"));
  try {
    const words = [...tool(ranks, cwd), ...program];
    const printed = execFileSync(words[0], words.slice(1), { cwd, env: MPI_ENV, encoding: "utf8", stdio: "pipe" });
    return Number(/^(?:seconds|Loop time of) ([\d.]+)/m.exec(printed)[1]);
  } finally {
    fs.rmSync(cwd, { recursive: true });
  }
}

/** The quickest round of each tool: noise only adds time, and it is larger than the 2% that are to be told. */
function quickest(ranks, program) {
  const rounds = Array.from({ length: ROUNDS }, () =>
    Object.values(TOOLS).map((tool) => timeOnce(tool, ranks, program)),
  );
  return Object.keys(TOOLS).map((_, index) => Math.min(...rounds.map((round) => round[index])));
}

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

function runApplication({ folder: name, command, timer, result }, tool) {
  const cwd = path.join(folder, name);
  const env = { ...MPI_ENV, ...APPLICATION_ENV };
  fs.rmSync(path.join(cwd, "run"), { recursive: true, force: true });
  const printed = execFileSync("sh", ["-c", `"$@" ${command}`, "sh", ...tool(2, cwd)], {
    cwd,
    env,
    encoding: "utf8",
    stdio: "pipe",
  });
  const status = tool === launcher ? "" : fs.readFileSync(path.join(cwd, "run/raw/ranks/0.status"), "utf8");
  const [, own = 0, background = 0] = (/^cost (\d+) (\d+)/m.exec(status) ?? []).map(Number);
  return { seconds: Number(timer.exec(printed)[1]), result: result.exec(printed)[0], cost: (own + background) / 1e9 };
}

function benchApplications() {
  const scripts = fileURLToPath(new URL("../../../shared/applications", import.meta.url));
  const installed = APPLICATIONS.filter(({ command }) => spawnSync("which", [command.split(" ")[0]]).status === 0);
  if (!fs.existsSync(scripts) || installed.length === 0)
    return console.log("Production codes need ../shared, and their packages.\n");
  const rows = installed.map((application) => {
    if (!fs.existsSync(path.join(folder, application.folder)))
      execFileSync("bash", [path.join(scripts, application.script)], { cwd: folder });
    const rounds = Array.from({ length: ROUNDS }, () =>
      [launcher, TOOLS.default].map((tool) => runApplication(application, tool)),
    );
    const [plain, recorded] = [0, 1].map(
      (at) => rounds.map((round) => round[at]).sort((a, b) => a.seconds - b.seconds)[0],
    );
    const percent = (seconds) => `${signed((seconds / plain.seconds) * 100, 1)}%`;
    const isSame = rounds.flat().every(({ result }) => result === plain.result);
    return [
      application.name,
      `${plain.seconds.toFixed(2)} s`,
      percent(recorded.seconds - plain.seconds),
      percent(recorded.cost),
      isSame ? "same" : "DIFFERS",
    ];
  });
  printTable(["Code", "Plain", "Default recording", "Its own estimate", "Result"], rows);
}

export default async function benchRecord() {
  const [pingPong, melt] = [path.join(folder, "ping-pong"), meltInput(MELT_STEPS)];
  execFileSync("mpicc.openmpi", ["-O2", fileURLToPath(new URL("../ping-pong.c", import.meta.url)), "-o", pingPong]);

  const calls = [2, 1].map((ranks) => quickest(ranks, [pingPong]));
  const lammps = quickest(2, ["lmp", "-in", melt, "-log", "none"]);
  printTable(
    ["Recording", "Ping-pong, per call", "On one rank, per call", `lmp melt, 2 ranks, ${MELT_STEPS} steps`],
    Object.keys(TOOLS).map((name, at) => [
      name,
      ...calls.map((each) => `${at === 0 ? (each[0] * 1e9).toFixed(0) : signed((each[at] - each[0]) * 1e9, 0)} ns`),
      at === 0 ? `${lammps[0].toFixed(2)} s` : `${signed((lammps[at] / lammps[0] - 1) * 100, 1)}%`,
    ]),
  );
  benchApplications();
}
