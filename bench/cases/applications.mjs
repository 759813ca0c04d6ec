// What a default recording costs production codes, by their own timers. Needs their packages and two idle cores.
import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { APPLICATION_ENV, preparedApplications } from "../applications.mjs";
import { folder, MPI_ENV, printTable } from "../measure.mjs";
import { launcher, recorded, signed } from "../recording.mjs";

const ROUNDS = Number(process.env.RANKSCOPE_BENCH_ROUNDS ?? 10);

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

/** Noise only adds time, but NWChem's timer is too coarse for the quickest round alone. */
function quickerHalf(runs) {
  const kept = runs.toSorted((a, b) => a.seconds - b.seconds).slice(0, Math.ceil(runs.length / 2));
  const mean = (field) => kept.reduce((sum, run) => sum + run[field], 0) / kept.length;
  return { seconds: mean("seconds"), cost: mean("cost") };
}

export default function benchApplications() {
  const installed = preparedApplications();
  if (installed.length === 0) return console.log("Production codes need ../shared, and their packages.\n");
  const rows = installed.map((application) => {
    const rounds = Array.from({ length: ROUNDS }, () =>
      [launcher, recorded()].map((tool) => runApplication(application, tool)),
    );
    const [plain, traced] = [0, 1].map((at) => quickerHalf(rounds.map((round) => round[at])));
    const percent = (seconds) => `${signed((seconds / plain.seconds) * 100, 1)}%`;
    const isSame = rounds.flat().every(({ result }) => result === rounds[0][0].result);
    return [
      application.name,
      `${plain.seconds.toFixed(2)} s`,
      percent(traced.seconds - plain.seconds),
      percent(traced.cost),
      isSame ? "same" : "DIFFERS",
    ];
  });
  printTable(["Code", "Plain", "Default recording", "Its own estimate", "Result"], rows);
}
