import { afterEach, expect, test, vi } from "vitest";
import { withRecorder } from "./preload.js";

const LIBRARY = "/run/raw/lib/librankscope.so";
const NAMES = "RANKSCOPE_RECORDING,LD_PRELOAD,PYTHONPATH,ASAN_OPTIONS";

afterEach(() => vi.unstubAllEnvs());

test.each([
  ["env LD_PRELOAD=a.so app", `env LD_PRELOAD=${LIBRARY}:a.so app`],
  ["env LD_PRELOAD= app", `env LD_PRELOAD=${LIBRARY} app`],
  ["env OLD_PRELOAD=a.so app", "env OLD_PRELOAD=a.so app"],
  ["srun --export=ALL,LD_PRELOAD=a.so,B=1 app", `srun --export=ALL,LD_PRELOAD=${LIBRARY}:a.so,B=1 app`],
  ["srun --export=NONE app", `srun --export=${NAMES} app`],
  ["srun --export A=1 app", `srun --export A=1,${NAMES} app`],
])("%s keeps the recorder", async (given, started) => {
  expect((await withRecorder(given.split(" "), "/run/raw")).command.join(" ")).toBe(started);
});

test("a job that was submitted with --export=NONE passes on the recorder, and nothing else", async () => {
  vi.stubEnv("SLURM_EXPORT_ENV", "NONE");
  expect((await withRecorder(["./job.sh"], "/run/raw")).env.SLURM_EXPORT_ENV).toBe(NAMES);
});
